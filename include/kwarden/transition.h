/* From one report of the daemon to the next: which findings were raised, changed and cleared. No I/O and no clock. */
#pragma once

#include <kwarden/report.h>

enum change {
    CHANGE_RAISED,
    CHANGE_CHANGED, /* In its severity or its effect. */
    CHANGE_CLEARED,
};

const char *change_name(enum change change);

struct transition {
    enum change change;
    const struct finding *finding; /* One that has cleared belongs to the earlier report. */
    bool is_unwatched;             /* It cleared only because its dirs were muted or left the config. */
};

struct transitions {
    ARRAY(struct transition) all;
};

/* A measured value that has eased and come back. */
struct relapse {
    enum finding_id id;
    uint64_t subject;
    unsigned count;
    uint64_t eased_s, last_bad_s;
};

/* All zeros has seen nothing yet. */
struct tracker {
    ARRAY(struct relapse) relapses;
};

/*
 * Gives each finding of `fresh` its `since`, and adds those of `previous` that may not clear yet. `now_s` is from a
 * clock that never jumps.
 */
void tracker_compare(struct tracker *tracker, const struct report *previous, struct report *fresh, uint64_t now_s,
                     struct transitions *out);

/* Sets, for each finding of `previous`, the one of `fresh` that continues it, and marks that one as taken. */
void findings_pair_up(const struct report *previous, struct finding **fresh, size_t count, struct finding **successors,
                      bool *is_taken);

/* Whether all the dirs of an earlier finding are now muted, or have left the config. */
bool finding_is_unwatched(const struct report *report, const struct finding *finding);

void transitions_done(struct transitions *transitions);
void tracker_done(struct tracker *tracker);
