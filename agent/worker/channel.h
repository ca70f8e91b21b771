/* The pipe between a worker and its parent: each message is a type, a size, and that many bytes. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/facts.h>

#include <pthread.h>

struct channel_writer {
    struct fact_sink sink;
    const struct fact_table *table;
    int fd;
    pthread_mutex_t mutex;
    struct buffer pending;
};

/* The table, which may be NULL, says which facts can wait. */
void channel_writer_init(struct channel_writer *writer, int fd, const struct fact_table *table);

/* Tells the parent that all has been sent. */
void channel_writer_finish(struct channel_writer *writer);

typedef bool (*channel_handler)(void *context, unsigned type, const void *data, size_t size);

struct channel_reader {
    struct buffer unread;
    bool finished;
};

/*
 * Hands every whole message that has arrived to `handle`. Returns 1 if more may come, 0 at the end of the pipe, and
 * -EPROTO for a message that is too large or that `handle` refuses.
 */
int channel_read(struct channel_reader *reader, int fd, channel_handler handle, void *context);
