/* Planning and applying a repair, for `meta repair` and for the gate. */
#pragma once

#include "act/meta_writer.h"

#include <kwarden/repair.h>

/* Reads the metadata log if that helps. The version of `input` is filled in here. */
void repair_prepare(struct survey *survey, struct snapshot *snapshot, struct repair_input input,
                    struct repair_plan *out);

/* `out` gets one write for each step. Returns whether all were written. */
bool repair_apply(struct survey *survey, const struct snapshot *snapshot, const struct repair_plan *plan,
                  const char *command, struct meta_writes *out);
