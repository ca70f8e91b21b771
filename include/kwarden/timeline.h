/*
 * What has happened on the node, across the daemon's runs: the transitions of findings and of the broker's state. A run
 * begins with the findings that stood when the one before ended. No I/O and no clock.
 */
#pragma once

#include <kwarden/transition.h>

#include <jansson.h>

#define TIMELINE_MAX_EVENTS 500
#define TIMELINE_MAX_FINDINGS 2000

/* How long a new run is given to find again what it cannot see at one look, such as a sink that has stalled. */
#define TIMELINE_PATIENCE_S 900

/* All zeros knows of no earlier run, and records nothing until timeline_resume(). */
struct timeline {
    bool has_resumed, has_followed;
    struct report earlier;          /* The findings of the earlier run that this one has neither seen nor ruled out. */
    ARRAY(uint64_t) absent_since_s; /* For each of those, since when it could have been seen, or 0. */
    enum broker_state broker_state;
    json_t *events;       /* Those that are not saved yet, oldest first. May be NULL. */
    uint64_t event_count; /* Of this run, saved or not. */
};

/* Takes up the findings and the broker's state of a stored timeline. `stored` may be NULL, and is not trusted. */
void timeline_resume(struct timeline *timeline, const json_t *stored);

/*
 * After tracker_compare(): records the report's transitions, and gives a finding that the earlier run had its old
 * `since`. `is_settled` says that no first answer and no second check is still to come from this host.
 */
void timeline_follow(struct timeline *timeline, struct report *report, const struct transitions *transitions,
                     uint64_t now_s, bool is_settled);

/* Brings a stored timeline up to date. An event that it has already from this run is not added again. */
void timeline_store(const struct timeline *timeline, const struct report *report, const char *run_id, json_t *stored);

/* The first `count` events of this run are saved, and can be forgotten. */
void timeline_saved(struct timeline *timeline, uint64_t count);

void timeline_done(struct timeline *timeline);

/* One transition, as it is read back. */
struct event {
    int64_t time;
    bool is_unseen; /* It happened before the daemon's start, or before that run could look, and was noticed then. */

    bool is_of_broker;
    enum broker_state from, to;

    enum change change;
    enum finding_id id;
    enum severity severity;
    enum outcome effect;
    const char *subject;
    int64_t since;
    bool is_unwatched;

    const char *message; /* The finding's, or the reason for the broker's state. */
};

struct events_read {
    ARRAY(struct event) all;
    struct pool pool;
};

bool timeline_is_sound(const json_t *stored);

/* Leaves out what makes no sense, such as a finding that only another release has. */
void timeline_read_events(const json_t *stored, struct events_read *out);
void events_read_done(struct events_read *events);
