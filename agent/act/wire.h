/* Putting a broker's gate and agent in place, and taking them away. Nothing here starts or stops the broker. */
#pragma once

#include "survey/errand.h"

struct wire_file {
    const char *path, *text;
};

struct wire_job {
    const char *name;
    struct wire_file settings, agent, gate;
    const char *state_dir;
    const struct user_fact *owner;
};

/* Whether the file is there with exactly that text. */
bool wire_file_is_current(const struct wire_file *file);

/* The errand's text is the program that kwarden@.service runs. */
struct task task_for_finding_agent(const char *name, struct errand *out);

/* The errand's text is a line for each thing that was changed. */
struct task task_for_wiring(const struct wire_job *job, struct errand *out);
struct task task_for_unwiring(const char *name, struct errand *out);
