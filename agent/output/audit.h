/* The record of each meta.properties that kwarden writes. */
#pragma once

#include <kwarden/meta.h>

#include <sys/types.h>

struct audit {
    const char *command;
    uid_t caller;
    const char *dir;
    const struct identity *identity;
    const char *backup; /* Its name, or empty. */
};

/* In a worker, since a journal that is stuck blocks its writers. Without journald it does nothing. */
void audit_to_journal(const struct audit *audit);

void audit_to_stderr(const struct audit *audit);
