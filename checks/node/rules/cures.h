/* Which action cures what the scan has found. Where the choice is a human's, there is none. */
#pragma once

#include "node/rules/judge.h"

/* Proposes the cure for one example, or notes that the finding stands for something that has none. */
void propose_cure(struct dir_view *view, struct finding *finding, const struct anomaly_fact *example);

/* The same for all the dir's examples of a kind. */
void propose_cures(struct dir_view *view, struct finding *finding, enum anomaly_kind kind);

/* The id of the topic of the partition that a path starts with, by the metadata log or its siblings, or NULL. */
const struct uuid *known_topic_id(struct judge *judge, const char *path);
