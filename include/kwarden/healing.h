/* Which failed tasks to restart, and when. No I/O and no clock: times are milliseconds since 1970. */
#pragma once

#include <kwarden/connect_facts.h>

#include <jansson.h>

enum healing_mode { HEAL_NOTHING, HEAL_TRANSIENT, HEAL_ALL };

struct healing_policy {
    enum healing_mode mode;
    bool on_any_worker;
    const char *include, *exclude; /* Shell patterns with commas between, or NULL. */
    uint64_t backoff_ms, backoff_max_ms, stable_ms;
    uint64_t per_minute;
};

/* A task, or a connector itself, that has failed and not been stable since. */
struct patient {
    char *connector;
    int32_t task;
    uint32_t restarts;
    uint32_t tries;            /* Those of them that were for an unknown cause. */
    uint32_t pauses_cut_short; /* By the return of its database. */
    int64_t failed_ms;         /* When it was last seen failed. */
    int64_t waits_since_ms, due_ms;
    enum database_state database;
};

/* All zeros is an empty one. */
struct ledger {
    ARRAY(struct patient) patients; /* Sorted by connector and task. */
    ARRAY(int64_t) restarts_ms;     /* Of the last minute. */
    bool has_changed;               /* In a way that is worth writing down. */
};

enum prospect {
    PROSPECT_OFF,
    PROSPECT_PAUSED,
    PROSPECT_EXCLUDED,
    PROSPECT_OTHER_WORKER,
    PROSPECT_PERMANENT,
    PROSPECT_UNKNOWN_CAUSE,
    PROSPECT_GIVEN_UP,
    PROSPECT_AWAITS_DATABASE,
    PROSPECT_BACKS_OFF,
    PROSPECT_DUE,
};

/* Takes in a whole list of connectors. */
void ledger_observe(struct ledger *ledger, const struct healing_policy *policy, const struct connect_facts *facts,
                    int64_t now_ms);

enum prospect ledger_prospect(const struct ledger *ledger, const struct healing_policy *policy,
                              const struct connector_fact *connector, const struct trouble_fact *trouble,
                              int64_t now_ms);

/* The failure that has waited longest of those that are due, or NULL, also if the minute's restarts are used up. */
const struct trouble_fact *ledger_next(const struct ledger *ledger, const struct healing_policy *policy,
                                       const struct connect_facts *facts, int64_t now_ms);

/* Books a restart before it is asked for. `chance` is any random number. Returns how many that task has had. */
uint32_t ledger_book(struct ledger *ledger, const struct healing_policy *policy, const char *connector,
                     const struct trouble_fact *trouble, int64_t now_ms, uint32_t chance);

/* For one that turned out not to happen. It is due again at the next look. */
void ledger_cancel(struct ledger *ledger, const char *connector, const struct trouble_fact *trouble, int64_t retry_ms);

/* Whether a look at its database could bring the restart forward, or must come before it. */
bool ledger_wants_database(const struct ledger *ledger, const struct healing_policy *policy, const char *connector,
                           const struct trouble_fact *trouble, int64_t now_ms);

json_t *ledger_to_json(const struct ledger *ledger);

/* Adds what it can read. Time in which no agent ran does not count as stable. */
void ledger_from_json(const json_t *document, int64_t now_ms, struct ledger *out);
void ledger_done(struct ledger *ledger);
