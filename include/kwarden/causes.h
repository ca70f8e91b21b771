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

/* Where it went wrong, for the advice that depends on the connector. */
enum fault {
    FAULT_OTHER,
    FAULT_CONVERSION, /* In a converter or a transform, where errors.tolerance applies. */
    FAULT_SEND,       /* In a producer, where it applies for a source. */
    FAULT_WRITE,      /* The sink or its target refuses a record. */
    FAULT_TABLE,      /* The same, and a change of the table may cure it. */
    FAULT_CONNECTION, /* It got none, and does not say why. */
    FAULT_POSITION,   /* A source cannot go on from its offset. */
};

struct cause {
    enum cause_kind kind;
    enum fault fault;

    /* It ends when the database accepts connections. If the kind is unknown, it may. */
    bool awaits_database;
    char name[48];
    char line[300];
    char remedy[400];
};

struct cause cause_of_trace(const char *text, const struct signatures *site);

/*
 * Copies what is known to be harmless of a text's first line, with *** for the rest. `known` is a signature's text,
 * which is shown where the line has it, or NULL.
 */
void cause_quote(const char *text, const char *known, char *to, size_t size);

/* The same for a later line of a message. Unless it begins with an exception's class, it may be within a record. */
void cause_quote_later_line(const char *text, const char *known, char *to, size_t size);

/* The same for a line of a broker's log, of which paths, ids and the names of settings are shown too. */
void cause_quote_broker(const char *text, const char *known, char *to, size_t size);
