/* Whether one copy of a partition has every record of another. */
#include "node/logs/batches.h"

#include <errno.h>

/* Its checksum covers all of a batch but its place, so two sound ones that agree in both are the same. */
static int is_same(struct batches *kept, const struct batch *ours, const struct batch *theirs)
{
    if (ours->base_offset != theirs->base_offset || ours->last_offset != theirs->last_offset ||
        ours->size != theirs->size || ours->crc != theirs->crc)
        return 0;
    return batch_file_checksum_matches(&kept->file, ours);
}

static int find_lacking(struct batches *kept, struct batches *other, int64_t *lacking)
{
    struct batch ours = {.last_offset = INT64_MIN}, theirs;
    int r, has_ours = 1;
    while ((r = batches_next(other, &theirs)) > 0) {
        if (theirs.magic < 2)
            return -ENOTSUP;
        r = batch_file_checksum_matches(&other->file, &theirs);
        if (r < 0)
            return r;
        if (r == 0)
            continue;

        while (has_ours > 0 && ours.last_offset < theirs.last_offset)
            has_ours = batches_next(kept, &ours);
        r = has_ours > 0 ? is_same(kept, &ours, &theirs) : has_ours;
        if (r <= 0) {
            *lacking = theirs.base_offset;
            return r;
        }
    }
    return r;
}

int log_find_lacking(int kept_fd, int other_fd, struct fact_sink *sink, int64_t *lacking)
{
    cleanup(batches_free) struct batches *kept = NULL;
    cleanup(batches_free) struct batches *other = NULL;
    *lacking = -1;
    int r = batches_open(kept_fd, sink, &kept);
    if (r == 0)
        r = batches_open(other_fd, sink, &other);
    if (r != 0)
        return r;

    other->must_see_all = true;
    return find_lacking(kept, other, lacking);
}

int log_find_lacking_in_file(int partition_fd, const char *name, struct fact_sink *sink, int64_t *lacking)
{
    cleanup(batches_free) struct batches *kept = NULL;
    cleanup(batches_free) struct batches *other = xcalloc(1, sizeof(*other));
    *lacking = -1;
    other->sink = sink;
    other->fd = batch_file_open(&other->file, partition_fd, name, &other->reads);
    int r = other->fd < 0 ? other->fd : batches_open(partition_fd, sink, &kept);
    return r < 0 ? r : find_lacking(kept, other, lacking);
}
