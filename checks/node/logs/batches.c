#include "node/logs/batches.h"

#include <kwarden/io.h>
#include <kwarden/salvage.h>

#include <errno.h>
#include <stdlib.h>

#define READS_TO_A_STEP 64

int batches_open(int partition_fd, struct fact_sink *sink, struct batches **out)
{
    struct batches *batches = *out = xcalloc(1, sizeof(*batches));
    batches->partition_fd = partition_fd;
    batches->fd = -1;
    batches->sink = sink;
    return segments_list(partition_fd, &batches->segments);
}

static int require_nothing_behind(const struct batches *batches)
{
    cleanup(salvage_done) struct salvage sound = {0};
    int64_t base_offset = batches->segments.all.items[batches->next_segment - 1].offset;
    int r = salvage_find(batches->fd, base_offset, batches->file.position, 0, batches->sink, &sound);
    return r == 0 && sound.ranges.count > 0 ? -EBADMSG : r;
}

int batches_next(struct batches *batches, struct batch *out)
{
    for (;;) {
        if (batches->reads >= READS_TO_A_STEP) {
            probe_step(batches->sink, "reading a partition");
            batches->reads = 0;
        }

        int status = batches->fd < 0 ? BATCH_END : batch_file_next(&batches->file, out);
        if (status <= BATCH_COMPLETE)
            return status < 0 ? status : 1;

        if (status != BATCH_END && batches->must_see_all && (status = require_nothing_behind(batches)) < 0)
            return status;

        close_fd(&batches->fd);
        if (batches->next_segment >= batches->segments.all.count)
            return 0;

        int64_t offset = batches->segments.all.items[batches->next_segment++].offset;
        batches->fd = batch_file_open(&batches->file, batches->partition_fd, file_name_format(FILE_LOG, offset).text,
                                      &batches->reads);
        if (batches->fd < 0)
            return batches->fd;
    }
}

void batches_seek(struct batches *batches, size_t segment)
{
    close_fd(&batches->fd);
    batches->next_segment = segment;
}

void batches_free(struct batches **batches)
{
    if (!*batches)
        return;

    close_fd(&(*batches)->fd);
    segment_list_done(&(*batches)->segments);
    free(*batches);
}
