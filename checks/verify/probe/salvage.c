#include "base/crc32c.h"
#include "format/batch.h"
#include "verify/probe/walk.h"

#include <kwarden/probe.h>
#include <kwarden/salvage.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#define READS_TO_A_STEP 16

static void add_batch(struct reader *reader, const struct batch_mark *batch, struct salvage *salvage)
{
    size_t size = MIN(batch->size, BATCH_HEADER_BYTES), count = salvage->ranges.count;
    const char *header = reader_at(reader, batch->byte, size);
    if (header)
        salvage->digest = crc32c(salvage->digest, header, size);

    if (count == 0)
        salvage->records.first_offset = batch->base_offset;
    salvage->records.last_offset = batch->last_offset;
    salvage->records.bytes += batch->size;
    if (count > 0 && salvage->ranges.items[count - 1].to == batch->byte)
        salvage->ranges.items[count - 1].to += batch->size;
    else
        ARRAY_PUSH(salvage->ranges, (struct byte_range){batch->byte, batch->byte + batch->size});
}

int salvage_find(int fd, int64_t base_offset, uint64_t byte, uint64_t until_ms, struct fact_sink *sink,
                 struct salvage *out)
{
    struct stat status;
    struct reader_counts counts = {0};
    struct read_budget budget = {.until_ms = until_ms, .fills_cache = true};
    if (fstat(fd, &status) < 0)
        return -errno;

    cleanup(reader_done) struct reader reader;
    if (!reader_init(&reader, &budget, &counts))
        return -ENOMEM;

    reader_start(&reader, fd, (uint64_t)status.st_size);
    struct search search = walk_search_from(&reader, base_offset, byte, base_offset - 1);
    for (bool is_found = search.is_at_sound_batch || walk_next_sound(&reader, &search); is_found;
         is_found = walk_next_sound(&reader, &search)) {
        add_batch(&reader, &search.batch, out);
        if (counts.steps >= READS_TO_A_STEP) {
            probe_step(sink, "looking for sound records");
            counts.steps = 0;
        }
    }
    return -reader.error;
}

void salvage_done(struct salvage *salvage)
{
    free(salvage->ranges.items);
}
