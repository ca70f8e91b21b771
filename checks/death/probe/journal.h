/* What the journal has of a unit's run, and of the kernel's OOM killer. */
#pragma once

#include "format/kernel_message.h"

#include <kwarden/broker_log.h>

void journal_read_run(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out);

#define MAX_OOM_KILLS 16

struct oom_kills {
    size_t count;
    struct oom_kill {
        struct oom_victim victim;
        int64_t time_ms;
    } items[MAX_OOM_KILLS];
};

/* The latest of this boot, newest first. */
void journal_read_oom_kills(struct fact_sink *sink, struct oom_kills *out);
