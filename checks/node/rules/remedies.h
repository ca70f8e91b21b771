/* Remedies for what the scan finds. Each command sets files aside or rebuilds them, and none deletes data. */
#pragma once

#include "node/rules/judge.h"

/* All of one kind in one log dir. The weightiest example comes first. */
struct anomalies {
    enum anomaly_kind kind;
    uint64_t count;
    size_t example_count;
    const struct anomaly_fact *examples[MAX_EXAMPLES];
};

typedef void (*advisor)(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);

void advise_renaming(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_moving_out(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_reindexing(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_recovery(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_writing_topic_id(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_on_foreign_dir(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_on_bootstrap(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
void advise_on_metadata_log(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding);
