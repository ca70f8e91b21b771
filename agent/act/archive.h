/* Writes a .tar.gz with libarchive, which only the worker loads. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

#include <time.h>

struct member {
    const char *name;
    struct buffer text;
};

struct archive_file {
    const char *path;   /* Absolute. */
    bool replaces;      /* A regular file that is there already. */
    const char *folder; /* All members lie in it. */
    time_t time;
    const struct member *members;
    size_t count;
};

/* These run a job, and return NULL or what went wrong. The first only tells whether the second is worth trying. */
const char *archive_check(struct pool *pool, const struct archive_file *file);

/* The file is whole or is not there, and only its owner may read it. */
const char *archive_write(struct pool *pool, const struct archive_file *file);
