/* Writes meta.properties files in a worker, as the broker's user and under Kafka's lock. */
#pragma once

#include "survey/survey.h"

struct meta_write {
    const char *dir;
    struct identity identity;
    bool needs_new_directory_id;
    const struct meta_fact *seen; /* The write is refused if the file is no longer this one. */

    bool done;
    const char *backup;  /* The path of the old bytes, or NULL if there was no file. */
    const char *failure; /* NULL if it is done, or was not tried because another failed. */
};

struct meta_writes {
    const struct user_facts *user;
    const char *command; /* For the audit record. */
    bool may_create_lock;
    ARRAY(struct meta_write) all;
    struct pool pool;
};

/* Takes all the locks, and then writes one file after another until one fails. Returns whether all were written. */
bool meta_writes_apply(struct survey *survey, struct meta_writes *writes);
void meta_writes_done(struct meta_writes *writes);
