/* The survey and the rules together, as `check` and `gate` need them. */
#pragma once

#include "cli/options.h"
#include "survey/survey.h"

#include <kwarden/report.h>

struct inspection {
    struct survey survey;
    struct options *options;
    struct snapshot *snapshot;
    struct report report;
};

void inspection_begin(struct inspection *inspection, const struct target *target, struct options *options);

/* Replaces the snapshot and the report with new ones. */
void inspection_look(struct inspection *inspection);

/* Replaces only the report, once facts were added to the snapshot. The notes stay. */
void inspection_judge_again(struct inspection *inspection);

/* Adds a finding about kwarden's own doing, unless the settings hide it or its like is there already. */
void inspection_note(struct inspection *inspection, enum finding_id id, const char *subject, const char *message);

/* As text or as JSON, on stdout. */
void inspection_print(struct inspection *inspection);
void inspection_end(struct inspection *inspection);
