/* The snapshot's sections other than the log dirs. Each has a slot of its own, and is read when it is due. */
#pragma once

#include "daemon/daemon.h"

void inputs_begin(struct daemon *daemon);
void inputs_end(struct daemon *daemon);

enum input_kind {
    INPUT_USER,
    INPUT_STAMPS,
    INPUT_CONFIG,
    INPUT_PINS,
    INPUT_MUTES,
    INPUT_HOST,
    INPUT_KERNEL,
    INPUT_HISTORY,
    INPUT_UNIT,
    INPUT_COUNT,
};

void inputs_begin_round(struct daemon *daemon);
void inputs_refresh(struct daemon *daemon, enum input_kind kind);

/* After a reload: everything is read anew. */
void inputs_restart(struct daemon *daemon);

/* Whether a worker of this round has yet to answer. */
bool inputs_are_awaited(const struct daemon *daemon);

/* Whether it has been read, or has failed to be, at least once. */
bool inputs_have(const struct daemon *daemon, enum input_kind kind);

int64_t inputs_muted_until(const struct daemon *daemon, const char *path);
void inputs_add_findings(const struct daemon *daemon, struct report *report);
