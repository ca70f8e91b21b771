/* A partition's leader epochs: making them anew from its batches, and what they tell of where the log starts. */
#include "format/checkpoint.h"
#include "node/logs/batches.h"

#include <kwarden/io.h>

#include <inttypes.h>
#include <stdlib.h>

struct epoch_list {
    ARRAY(struct batch) firsts; /* The first batch of each epoch. */
};

/* As Kafka does it: an epoch that is lower than the one before takes its place. No checksum covers that field. */
static void assign(struct epoch_list *list, const struct batch *batch)
{
    if (batch->leader_epoch < 0 || batch->base_offset < 0)
        return;

    while (list->firsts.count > 0 && list->firsts.items[list->firsts.count - 1].leader_epoch > batch->leader_epoch)
        list->firsts.count--;
    if (list->firsts.count == 0 || list->firsts.items[list->firsts.count - 1].leader_epoch < batch->leader_epoch)
        ARRAY_PUSH(list->firsts, *batch);
}

/* Epochs only rise, so a segment need not be read on if the next one starts with the epoch that it starts with. */
static int list_epochs(struct batches *batches, struct epoch_list *list)
{
    struct batch batch, next;
    for (size_t i = 0; i < batches->segments.all.count; i++) {
        batches_seek(batches, i + 1);
        int has_next = batches_next(batches, &next);
        if (has_next < 0)
            return has_next;

        int r;
        batches_seek(batches, i);
        while ((r = batches_next(batches, &batch)) > 0 && batches->next_segment == i + 1) {
            assign(list, &batch);
            if (has_next && batch.leader_epoch == next.leader_epoch)
                break;
        }
        if (r < 0)
            return r;
    }
    return 0;
}

int epochs_from_segments(int partition_fd, struct fact_sink *sink, struct buffer *out)
{
    cleanup(batches_free) struct batches *batches = NULL;
    struct epoch_list list = {0};
    int r = batches_open(partition_fd, sink, &batches);
    if (r == 0)
        r = list_epochs(batches, &list);

    buffer_printf(out, "0\n%zu\n", list.firsts.count);
    for (size_t i = 0; i < list.firsts.count; i++)
        buffer_printf(out, "%" PRId32 " %" PRId64 "\n", list.firsts.items[i].leader_epoch,
                      list.firsts.items[i].base_offset);
    free(list.firsts.items);
    return r;
}

static struct epoch_range read_epochs(int partition_fd)
{
    cleanup(buffer_done) struct buffer text = {0};
    struct epoch_range range = {-1, -1, -1, -1};
    if (read_bounded(partition_fd, EPOCHS_FILE, EPOCHS_MAX_BYTES, &text) == 0)
        checkpoint_parse_epochs((struct span){text.data, text.size}, &range);
    return range;
}

int64_t epochs_first_offset(int partition_fd)
{
    struct epoch_range range = read_epochs(partition_fd);
    return range.first < 0 ? -1 : range.first_offset;
}

/*
 * Kafka cuts the first entry to the log's start. But a file that was once lost also begins late: at a segment that was
 * recovered, at a new leader's first batch, or at the first that a follower fetched. None of those lies within a batch,
 * and only the last follows a batch of its own epoch in the same segment.
 */
int64_t log_start_from_epochs(int partition_fd, bool is_only_replica, struct fact_sink *sink)
{
    cleanup(batches_free) struct batches *batches = NULL;
    struct epoch_range epochs = read_epochs(partition_fd);
    int64_t start = epochs.first_offset;
    if (epochs.first < 0 || batches_open(partition_fd, sink, &batches) < 0)
        return 0;

    size_t count = 0;
    while (count < batches->segments.all.count && batches->segments.all.items[count].offset <= start)
        count++;
    if (count == 0 || batches->segments.all.items[count - 1].offset == start)
        return 0;

    struct batch batch;
    batches_seek(batches, count - 1);
    while (batches_next(batches, &batch) > 0 && batch.base_offset < start)
        if (batch.leader_epoch == epochs.first && batch.last_offset >= start - is_only_replica)
            return start;
    return 0;
}
