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

/* Adds what is secret in one of a connector's settings: its value, and any passwords inside that. */
void secrets_of_setting(struct pool *pool, const char *key, const char *value, struct words *secrets);

/* `secrets` are kept out of the line, and so is whatever looks like a password in a URL. */
struct cause cause_of_trace(const char *trace, const struct signatures *site, const struct words *secrets);

/* The same care for any other text from a server. Only its first line is kept. */
void cause_quote(const char *text, const struct words *secrets, char *to, size_t size);
