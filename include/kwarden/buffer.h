/* Bytes that grow. All zeros is an empty buffer. Once written to, `data` is followed by a NUL. */
#pragma once

#include <kwarden/memory.h>

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes and returns where they go. buffer_commit() then counts those that were written. */
__attribute__((returns_nonnull)) char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char c);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* Empties the buffer and keeps its memory. */
void buffer_clear(struct buffer *buffer);

/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
__attribute__((returns_nonnull)) char *buffer_take(struct buffer *buffer);
void buffer_done(struct buffer *buffer);
