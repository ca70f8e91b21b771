/* Why a connector or a task failed, from its stack trace. No I/O. */
#pragma once

#include <kwarden/environment.h>

enum cause_kind {
    CAUSE_UNKNOWN,
    CAUSE_TRANSIENT, /* It can pass by itself, and a restart then cures the task. */
    CAUSE_PERMANENT,
};

const char *cause_kind_name(enum cause_kind kind);

/* One row of the table. A site's rows come before kwarden's. */
struct signature {
    const char *name;
    enum cause_kind kind;
    const char *text; /* To find in the message of an exception. */
    const char *remedy;
};

struct signatures {
    ARRAY(struct signature) all;
};

/* Takes "KIND | TEXT | REMEDY", of which the last may be left out. */
bool signature_parse(struct pool *pool, const char *name, const char *value, struct signature *out);

struct cause {
    enum cause_kind kind;
    bool awaits_database; /* It ends when the database accepts connections. */
    char name[48];
    char line[300];
    char remedy[400];
};

struct cause cause_of_trace(const char *trace, const struct signatures *site);

/*
 * Copies what is known to be harmless of a text's first line, with *** for the rest. `known` is a signature's text,
 * which is shown where the line has it, or NULL.
 */
void cause_quote(const char *text, const char *known, char *to, size_t size);
