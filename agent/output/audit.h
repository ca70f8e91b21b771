/* The record of each change that kwarden makes to a log dir. */
#pragma once

#include <kwarden/meta.h>

#include <sys/types.h>

struct audit {
    const char *command;
    uid_t caller;
    const char *dir;                 /* NULL for all. */
    const struct identity *identity; /* That was written to its meta.properties, or NULL. */
    const char *backup;              /* The path of what was kept, or empty. */
    const char *deed;                /* In place of an identity. */
};

/* In a worker, since a journal that is stuck blocks its writers. Without journald it does nothing. */
void audit_to_journal(const struct audit *audit);

void audit_to_stderr(const struct audit *audit);
