/*
 * The journal of intents. Each change is on the disk here before it is made, with what it takes to put it back. The
 * journal is a stack of runs, each of steps, each of changes: one line of JSON for each. Taking a change back pops it,
 * which needs no free room. It lies in a log dir, so that the gate finds it wherever the state dir is.
 */
#pragma once

#include "act/site.h"

enum intent_kind {
    INTENT_RUN,  /* Kafka's latest run: `old` has its times in each dir, and `number` that in this one, in ms. */
    INTENT_DONE, /* The step before it is whole. */
    INTENT_END,  /* `number` is the stamp of all Kafka's files, as the run has left them. */

    INTENT_WRITE, /* `old` and `mode` are those of the file that was there. With NO_MODE there was none. */
    INTENT_RENAME,
    INTENT_CUT, /* `to` has the file's bytes from `number` on. */
    INTENT_MAKE_DIR,
    INTENT_REMOVE_DIR,
    INTENT_REMOVE_LINK, /* `old` is its target. */
    INTENT_MODE,
    INTENT_OWNER, /* `number` is the old uid, and `mode` the old gid. */
    INTENT_MOVE,  /* The indexes from offset `number` on are marked for deletion in the copy. */
    INTENT_KIND_COUNT,
};

struct intent {
    enum intent_kind kind;
    struct location at, to;
    int64_t number;
    mode_t mode;
    struct timespec time; /* When the file was last written. For a mark and a change of owner, when that was made. */
    struct span old;
    off_t byte; /* Where its line starts. */
};

struct intents {
    const char *name;
    struct site_dir *dir;            /* NULL while there is no file. */
    const struct site_dir *unusable; /* One that has a file of that name, which was passed over. */
    int fd;
    off_t size; /* Of the lines that are whole. */
    bool is_torn;
    bool is_damaged; /* Not by a crash, so changes that were made may be missing from `all`. */
    bool is_in_step; /* This worker has taken up the step at its end. */
    ARRAY(struct intent) all;
};

/* Reads the journal of that name, if a dir has one that belongs to this user, and makes it the site's. */
int intents_open(struct site *site, const char *name, struct intents *out);
void intents_done(struct intents *intents);

/* NULL if it is empty. */
const struct intent *intents_last(const struct intents *intents);

static inline bool intent_is_mark(const struct intent *intent)
{
    return intent->kind <= INTENT_END;
}

/* Whether Kafka has run since the journal was begun, or it is damaged. Nothing in it can then be taken back. */
bool intents_are_stale(struct site *site);

/* Begins a run too, unless one is open. Without a journal it does nothing. */
int intents_push(struct site *site, struct intent intent);

/* Drops all but the first `count`. An empty journal is removed. */
int intents_keep(struct site *site, size_t count);

/* The stamp for INTENT_END. It leaves out what Kafka has marked for deletion. */
int64_t stamp_of_all_files(struct site *site);

/* The time of a file of a log dir that kwarden makes where there was none. It then does not pass for Kafka's work. */
#define NOT_BY_KAFKA ((struct timespec){.tv_sec = 1})
