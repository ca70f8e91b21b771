/* What is looked at at once: a change in the mount table, and the end of the broker. */
#pragma once

#include "daemon/daemon.h"

void triggers_begin(struct daemon *daemon);
void triggers_end(struct daemon *daemon);

/* Follows the process that holds the broker's lock. */
void triggers_follow_broker(struct daemon *daemon, int32_t pid);
