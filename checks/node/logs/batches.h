/* Walks the batches of a whole partition, from one segment to the next. */
#pragma once

#include "node/probe/batch_file.h"

#include <kwarden/log_files.h>
#include <kwarden/names.h>

struct batches {
    int partition_fd, fd;
    struct fact_sink *sink;
    struct segment_list segments;
    size_t next_segment;
    bool must_see_all; /* Sound batches behind a broken frame are -EBADMSG. */
    atomic_ulong reads;
    struct batch_file file;
};

/* Sets `*out` in any case. Returns 0 or a negative errno. */
int batches_open(int partition_fd, struct fact_sink *sink, struct batches **out);

/* Returns 1 for a batch, 0 at the end, or a negative errno. A broken frame ends its segment. No checksum is read. */
int batches_next(struct batches *batches, struct batch *out);

/* Goes on at the start of that segment of the list. */
void batches_seek(struct batches *batches, size_t segment);
void batches_free(struct batches **batches);
