/* A log as a list of entries, in any layout that has a level near the start of each. No I/O. */
#pragma once

#include <kwarden/death.h>

enum level {
    LEVEL_NONE, /* Lines that Kafka's logging did not write. */
    LEVEL_INFO, /* Or lower. */
    LEVEL_WARN,
    LEVEL_ERROR,
    LEVEL_JVM, /* The JVM or the start script gives up, on stderr. */
};

struct entry {
    enum level level;
    const char *text; /* From the level on, with its stack trace. */
    int64_t time_ms;  /* Since 1970, or 0. */
};

struct entries {
    ARRAY(struct entry) all;
    int64_t zone_ms; /* What was added to each stamp. */
};

/* Cuts the text into one string for each entry. `written_ms` tells the time zone of its stamps. */
void entries_split(struct buffer *text, int64_t written_ms, struct entries *out);
void entries_done(struct entries *entries);

/* Quotes the line that `at` is in, or for a frame the exception that this is of. `known` may be NULL. */
void entry_quote(const struct entry *entry, const char *at, const char *known, char to[static QUOTE_SIZE]);

/* Its innermost exception, or the file in which a JVM has described its crash. Returns false if it has neither. */
bool entry_quote_deepest(const struct entry *entry, char to[static QUOTE_SIZE]);
