/* The log dirs for `check` and `gate`: one job for each, which examines all of it once. */
#pragma once

#include "collect/collector.h"

/* The state of a collector that examines some of the snapshot's dirs in that way. */
struct dir_jobs {
    struct job *jobs;
    size_t count;
};

void dir_jobs_start(struct source *source, size_t first, size_t count);
bool dir_jobs_are_running(const struct source *source);
void dir_jobs_free(struct source *source);

unsigned threads_for_each_dir(size_t dir_count);

/* Examines a dir that no config names. The collection has its user. */
void collect_lone_dir(const struct collection *collection, const char *path, struct dir_facts *out);
