/* What goes into a support bundle, as the workers read it. The text of a part is not redacted yet. */
#pragma once

#include <kwarden/broker_log.h>

/* It says how the part is redacted. */
enum part_kind {
    PART_PLAIN, /* kwarden has made it, from names and numbers. */
    PART_PROPERTIES,
    PART_SETTINGS,
    PART_UNIT,
    PART_MOUNTS,
    PART_LOG,
    PART_SECRET, /* It is read only to be blanked wherever it occurs. */
    PART_KIND_COUNT,
};

struct part {
    enum part_kind kind;
    char *name;    /* In the archive. It is never outside text. */
    char *origin;  /* A path or some words. May be empty. */
    char *problem; /* Why it is missing or not whole. Empty if it is neither. */
    struct buffer text;
};

struct part_facts {
    struct job_result job;
    ARRAY(struct part) all;
};

extern const struct fact_table part_table;

struct part_piece {
    enum part_kind kind;
    const char *name, *origin, *problem; /* The last two may be NULL. */
    struct span text;
};

/* Pieces of the same name are joined, so a job that hangs leaves what it had sent. */
void part_send(struct fact_sink *sink, struct part_piece piece);

/* Sends a whole file, or why it cannot be read. One that is optional and does not exist is left out. */
void part_send_file(struct fact_sink *sink, enum part_kind kind, const char *name, const char *path, bool is_optional);

/* The probes. Only a worker calls them, and the first two as the broker's user. */

void bundle_probe_config(const struct config_job *job, struct fact_sink *sink);

/* Its parts are named FOLDER/..., and its listing and its partitions' files each take up to `max_bytes`. */
void bundle_probe_dir(const char *path, const char *folder, size_t max_bytes, struct fact_sink *sink);

void bundle_probe_logs(const struct broker_log_job *job, struct fact_sink *sink);
void bundle_probe_unit(const char *name, struct fact_sink *sink);
void bundle_probe_mounts(struct fact_sink *sink);
