/* A window on a file that leaves the page cache as it is: what is cached is copied, and the rest is read past it. */
#pragma once

#include <kwarden/verify.h>

struct reader_counts {
    _Atomic uint64_t bytes, steps;
};

struct reader {
    struct read_budget *budget;
    struct reader_counts *counts;
    char *window;

    int fd;
    bool is_direct, has_no_direct, sees_cache;
    uint64_t size;
    uint64_t start, end; /* Of the window, in the file. */
    uint64_t counted, cached_to;
    int error;
};

/* Returns false without memory. One reader serves one file after another. */
bool reader_init(struct reader *reader, struct read_budget *budget, struct reader_counts *counts);
void reader_done(struct reader *reader);

/* The descriptor stays the caller's. */
void reader_start(struct reader *reader, int fd, uint64_t size);

/* Returns false, with `error` set, if that fails. A file that has shrunk gives ESTALE. */
bool reader_fill(struct reader *reader, uint64_t position, size_t wanted);

/* Where there is data again from the window's end on. Holes are zeros, and are counted as read. */
uint64_t reader_skip_hole(struct reader *reader);

/* The bytes at `position`, of which at least `wanted`, up to a page, lie in the window and in the file. Or NULL. */
static inline const char *reader_at(struct reader *reader, uint64_t position, size_t wanted)
{
    bool is_there = position >= reader->start && position + wanted <= reader->end;
    return is_there || reader_fill(reader, position, wanted) ? reader->window + (position - reader->start) : NULL;
}
