#include <kwarden/recovery.h>

static bool check_recovery(const void *section, void *recovery_fact)
{
    const struct recovery_fact *fact = recovery_fact;
    (void)section;
    for (size_t i = 0; i < fact->dir_count && i < MAX_LOG_DIRS; i++) {
        const struct recovery_progress *progress = &fact->dirs[i].progress;
        if ((unsigned)progress->state >= RECOVERY_STATE_COUNT || progress->done_bytes > progress->total_bytes ||
            progress->total_bytes > INT64_MAX)
            return false;
    }
    return fact->dir_count <= MAX_LOG_DIRS;
}

/* The forecast divides by these. */
static bool check_measurement(const void *section, void *measurement_fact)
{
    const struct recovery_measurement *last = &((const struct measurement_fact *)measurement_fact)->last;
    (void)section;
    return last->bytes > 0 && last->ms > 0;
}

static const struct fact_row recovery_rows[] = {
    {FACT_ONE(FACT_RECOVERY, recovery_facts, latest), .check = check_recovery},
};
const struct fact_table recovery_table = {FACT_TABLE(recovery_facts, recovery_rows)};

static const struct fact_row measurement_rows[] = {
    {FACT_ONE(FACT_MEASUREMENTS_READ, measurement_facts, read)},
    {FACT_LIST(FACT_MEASUREMENT, measurement_facts, all, MAX_LOG_DIRS), .check = check_measurement},
};
const struct fact_table measurement_table = {FACT_TABLE(measurement_facts, measurement_rows)};

bool recovery_is_under_way(const struct recovery_fact *fact)
{
    for (size_t i = 0; fact->is_loading && i < fact->dir_count; i++)
        if (fact->dirs[i].progress.state != RECOVERY_NONE)
            return true;
    return false;
}

struct recovery_progress recovery_of_dir(const struct recovery_facts *facts, const char *path)
{
    const struct recovery_fact *fact = &facts->latest;
    struct recovery_progress progress = {0};
    uint64_t digest = text_digest(path);
    for (size_t i = 0; fact->is_loading && i < fact->dir_count; i++)
        if (fact->dirs[i].digest == digest)
            progress = fact->dirs[i].progress;
    if (facts->job.state == JOB_HUNG || facts->job.state == JOB_FAILED)
        progress.seconds_left = 0;
    return progress;
}
