/*
 * Taking a partition's directory to another filesystem: copy, verify, switch, and only then remove. At every instant
 * one of the two is whole, and while there is more than one, Kafka refuses to start.
 */
#pragma once

#include "act/intents.h"

/* For an INTENT_MOVE, forwards or backwards. */
int transfer_run(struct site *site, const struct intent *move, bool is_backwards);

/* Leaves exactly one copy, however far a transfer had got. Returns 1 if that is at `move->to`, and 0 if it is not. */
int transfer_settle(struct site *site, const struct intent *move);
