/*
 * The daemon. Each round asks workers for the facts that are due, and ends with one report. Its parts share this
 * struct, and each keeps its own state behind a pointer.
 */
#pragma once

#include "cli/options.h"
#include "output/journal.h"
#include "state/claim.h"
#include "survey/errand.h"
#include "survey/survey.h"

struct dir_claim {
    struct daemon *daemon;
    enum claim_kind kind;
    struct claim held;
    struct slot slot; /* For the worker that makes its files. */
    struct errand errand;
};

struct daemon {
    struct options *options; /* A reload replaces these four together. */
    struct target target;
    struct rules_input rules;
    const char *run_dir;

    struct survey survey;
    struct snapshot *snapshot;
    struct report report; /* The latest that was published. Its time is 0 before the first. */
    struct journal journal;
    uint64_t round;
    bool gathers_patrol; /* While a round begins. */
    struct dir_claim claims[CLAIM_KIND_COUNT];
    bool run_dir_is_in_memory;

    char run_id[33];
    time_t started;

    struct rounds *rounds;
    struct inputs *inputs;
    struct watches *watches;
    struct triggers *triggers;
    struct verdict *verdict;
    struct pinner *pinner;
    struct outlets *outlets;
    struct delivery *delivery;
    struct lookout *lookout;
    struct publisher *publisher;
    struct connectors *connectors;
    struct healer *healer;
    struct reload *reload;
};

/* Runs until it is told to stop, and returns the exit status. */
int daemon_run(struct options *options, const struct target *target);

static inline const struct settings *daemon_settings(const struct daemon *daemon)
{
    return &daemon->options->settings;
}

static inline bool daemon_has_node(const struct daemon *daemon)
{
    return daemon->target.config.path != NULL;
}

static inline uv_loop_t *daemon_loop(struct daemon *daemon)
{
    return &daemon->survey.crew.loop;
}

static inline uint64_t daemon_now_ms(const struct daemon *daemon)
{
    return uv_now(&daemon->survey.crew.loop);
}

/* For histories. It counts time spent suspended, and does not jump when the date is set. */
uint64_t daemon_uptime_s(void);

/* How long to wait after that many failures in a row to pass a report on. */
uint64_t daemon_retry_ms(const struct daemon *daemon, unsigned failures);

void daemon_init_timer(struct daemon *daemon, uv_timer_t *timer);

/* Locks the dir again if it was deleted and recreated, so that a second daemon is still refused. */
void daemon_renew_claim(struct daemon *daemon, enum claim_kind kind);

/* Adds a finding about the daemon's own doing. */
PRINTF_LIKE(5)
void daemon_note(const struct daemon *daemon, struct report *report, enum finding_id id, const char *subject,
                 const char *format, ...);
