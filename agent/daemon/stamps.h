/* Whether the files that seldom change have changed. One worker that only asks for their times stands in for three. */
#pragma once

#include "host/target.h"
#include "survey/worker.h"

struct stamps {
    uint64_t config, pins, mutes;
    bool state_dir_is_unclaimed;
};

struct stamp_facts {
    struct run run;
    struct stamps stamps;
};

struct task task_for_stamps(const struct target *target, struct stamp_facts *out);
