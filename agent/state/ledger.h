/* The count of restarts for each of Connect's tasks, kept in the state dir. */
#pragma once

#include "survey/errand.h"

#include <kwarden/healing.h>

struct ledger_file {
    const char *state_dir;
    const struct ledger *ledger;
};

/* The errand's text is the JSON, or empty if there is no file or it is damaged. */
struct task task_for_reading_ledger(const struct ledger_file *file, struct errand *out);
struct task task_for_writing_ledger(const struct ledger_file *file, struct errand *out);
