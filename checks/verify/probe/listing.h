/* Which files of a log dir are to be read. */
#pragma once

#include "verify/log.h"
#include "verify/probe/reader.h"

struct listing {
    ARRAY(struct log) logs;
    ARRAY(struct damage_fact) failures; /* Partitions that could not be listed, and the dir's own files. */
    bool is_live;
};

/* Returns 0, or a negative errno for the dir itself. A file that is to be read has `was_read` set. */
int listing_make(const struct verify_job *job, int dir_fd, struct reader_counts *counts, struct listing *out);
void listing_done(struct listing *listing);

bool dir_is_live(int dir_fd);

/* Tells a file that was deleted from a link to nothing, which gives ENOENT too. */
bool name_is_gone(int dir_fd, const char *path);
