/* The log dirs for the daemon: those of the config, and those that a running broker still uses. */
#pragma once

#include "collect/collector.h"

/* Works the node out anew from the snapshot's config. A dir that stays keeps its facts and its job. */
void watched_dirs_follow_config(struct collection *collection);

void watched_dirs_request_scans(struct collection *collection);

/* Brings the snapshot up to date for a report. */
void watched_dirs_settle(struct collection *collection);

/* Whether every dir that answers has had a quick probe, or also a scan, that began at that time or later. */
bool watched_dirs_are_newer(const struct collection *collection, uint64_t since_ms, bool scanned);
