/*
 * Remedies for what the scan finds, in words. None deletes data, and none makes Kafka recover more than the segment at
 * fault. They are no shell commands: the broker's user can turn any path in a log dir into a link, which root would
 * follow. cures.h has the actions that `kwarden fix` carries out.
 */
#pragma once

#include "node/rules/judge.h"

/* All of one kind in one log dir. The weightiest example comes first. */
struct anomalies {
    enum anomaly_kind kind;
    uint64_t count;
    size_t example_count;
    const struct anomaly_fact *examples[MAX_EXAMPLES];
};

/* `path` is that of the file at fault, relative to the log dir. */
const char *advice_on_reindexing(const struct dir_view *view, const char *path);
const char *advice_on_topic_id(const struct dir_view *view, const char *path);

typedef const char *(*advisor)(const struct dir_view *view, const struct anomalies *anomalies);

const char *advise_moving_out(const struct dir_view *view, const struct anomalies *anomalies);
const char *advise_reindexing(const struct dir_view *view, const struct anomalies *anomalies);
const char *advise_writing_topic_id(const struct dir_view *view, const struct anomalies *anomalies);
const char *advise_on_foreign_dir(const struct dir_view *view, const struct anomalies *anomalies);
const char *advise_on_bootstrap(const struct dir_view *view, const struct anomalies *anomalies);
const char *advise_on_metadata_log(const struct dir_view *view, const struct anomalies *anomalies);
