#include "worker/channel.h"

#include <kwarden/io.h>

#include <errno.h>
#include <unistd.h>

#define TYPE_FINISHED UINT32_MAX
#define FLUSH_BYTES 16384
#define READ_BYTES 65536

struct header {
    uint32_t type, size;
};

/* Most facts go at once, in case the next call hangs. */
static bool can_wait(const struct channel_writer *writer, uint32_t type)
{
    const struct fact_row *row = fact_table_find(writer->table, type);
    return row && row->can_wait;
}

static void put(struct channel_writer *writer, uint32_t type, const void *data, size_t size)
{
    pthread_mutex_lock(&writer->mutex);
    buffer_append(&writer->pending, &(struct header){type, (uint32_t)size}, sizeof(struct header));
    buffer_append(&writer->pending, data, size);

    if (!can_wait(writer, type) || writer->pending.size >= FLUSH_BYTES) {
        if (write_all(writer->fd, writer->pending.data, writer->pending.size) < 0)
            _exit(1);
        buffer_clear(&writer->pending);
    }
    pthread_mutex_unlock(&writer->mutex);
}

static void send_fact(struct fact_sink *sink, unsigned type, const void *data, size_t size)
{
    put((struct channel_writer *)sink, type, data, size);
}

void channel_writer_init(struct channel_writer *writer, int fd, const struct fact_table *table)
{
    *writer =
        (struct channel_writer){.sink = {send_fact}, .table = table, .fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void channel_writer_finish(struct channel_writer *writer)
{
    put(writer, TYPE_FINISHED, "", 0);
    buffer_done(&writer->pending);
}

static int dispatch(struct channel_reader *reader, channel_handler handle, void *context)
{
    struct buffer *unread = &reader->unread;
    struct header header;
    size_t at = 0;
    for (; unread->size - at >= sizeof(header); at += sizeof(header) + header.size) {
        memcpy(&header, unread->data + at, sizeof(header));
        if (header.size > FACT_MAX_BYTES)
            return -EPROTO;
        if (unread->size - at - sizeof(header) < header.size)
            break;

        if (header.type == TYPE_FINISHED)
            reader->finished = true;
        else if (!handle(context, header.type, unread->data + at + sizeof(header), header.size))
            return -EPROTO;
    }
    unread->size -= at;
    memmove(unread->data, unread->data + at, unread->size);
    return 1;
}

int channel_read(struct channel_reader *reader, int fd, channel_handler handle, void *context)
{
    /* One buffer serves all workers, so that 256 of them do not each keep a large one. */
    static char chunk[READ_BYTES];
    ssize_t n = read(fd, chunk, sizeof(chunk));
    if (n <= 0)
        return n < 0 && (errno == EAGAIN || errno == EINTR);

    buffer_append(&reader->unread, chunk, (size_t)n);
    return dispatch(reader, handle, context);
}
