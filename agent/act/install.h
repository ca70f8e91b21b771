/* Putting a broker's gate and agent in place, and taking them away. Nothing here starts or stops the broker. */
#pragma once

#include "worker/job.h"

struct install_file {
    const char *path, *text;
};

struct installation {
    const char *name;
    struct install_file settings, agent, gate;
    const char *state_dir;
    const struct user_fact *owner;
};

/* Whether the file is there with exactly that text. */
bool install_file_is_current(const struct install_file *file);

/* Its text is the program that kwarden@.service runs. */
struct job find_agent_job(const char *name);

/* The text of these is a line for each thing that was changed. */
struct job install_job(const struct installation *installation);
struct job uninstall_job(const char *name);
