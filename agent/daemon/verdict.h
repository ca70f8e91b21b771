/* The end of a round: the rules, the comparison with the report before, and the outputs. */
#pragma once

#include "daemon/daemon.h"

void verdict_begin(struct daemon *daemon);
void verdict_end(struct daemon *daemon);

void verdict_make(struct daemon *daemon);
