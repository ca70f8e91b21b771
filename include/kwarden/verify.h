/* Checksumming the logs, and what Kafka's next start makes of their damage. */
#pragma once

#include <kwarden/environment.h>
#include <kwarden/report.h>
#include <kwarden/snapshot.h>

#include <stdatomic.h>

#define VERIFY_MAX_FILES 2000000 /* Of one partition. */

enum { FACT_DAMAGE = FIRST_OWN_FACT, FACT_VERIFY_PROGRESS };

enum flaw {
    FLAW_NONE,
    FLAW_TORN,   /* The file ends inside a batch. */
    FLAW_ZEROS,  /* Nothing but zeros follows. */
    FLAW_LENGTH, /* No batch can be so short. */
    FLAW_CHECKSUM,
    FLAW_MAGIC, /* The checksum covers neither the format's number nor the offset. */
    FLAW_ORDER,
    FLAW_OVERFLOW, /* The offset is below the segment's, or too far above. */
    FLAW_SHORT,    /* The file ends between two batches, and both its indexes go on. */
    FLAW_INDEX_ENTRY,
    FLAW_INDEX_ZEROS, /* The last entry of a time index is what retention goes by. */
    FLAW_NO_HEADER,   /* Of a snapshot. */
    FLAW_NO_FOOTER,
    FLAW_COUNT,
};

enum fate {
    FATE_TAIL_CUT,
    FATE_DROPPED,   /* With all later segments. */
    FATE_CUT_ALONE, /* The segment has no index, so Kafka recovers it, and no other. */
    FATE_SERVED,
    FATE_BAD_END, /* At the end of a log that was closed cleanly. */
    FATE_UNCERTAIN,
    FATE_INDEX,
    FATE_SNAPSHOT,
    FATE_OLD_SNAPSHOT,
    FATE_UNREADABLE,
    FATE_COUNT,
};

struct damage_fact {
    enum fate fate;
    enum flaw flaw;
    int error;                    /* For FATE_UNREADABLE. */
    char partition[NAME_MAX + 1]; /* Its directory. Empty for a file of the log dir itself. */
    char file[48];
    uint64_t byte, file_size;
    int64_t last_good_offset;
    int64_t last_lost_offset; /* The highest that is known to follow. */
    int64_t log_end_offset;   /* After the next start, or NOT_KNOWN. */
    int64_t high_watermark;   /* As last written down. */
    uint32_t later_segments;  /* That go with it. */
    uint32_t others;          /* More files of the partition with this fate. */
    bool empties_segment, empties_log;
};

/* Sent again and again. */
struct verify_progress_fact {
    struct reading reading; /* Of the log dir. */
    bool is_listed, is_complete, is_live;
    uint64_t partitions, files, total_bytes, read_bytes;
    uint64_t unreadable; /* Files, of which only the first few get a fact. */
};

struct verify_facts {
    struct job_result job;
    struct verify_progress_fact progress;
    ARRAY(struct damage_fact) damages;
};

extern const struct fact_table verify_table;

/* Shared by all workers, in memory that they have in common. */
struct read_budget {
    uint64_t bytes_per_second; /* 0 for no limit. */
    _Atomic uint64_t spent_until_ns;
    uint64_t until_ms; /* By clock_now_ms(), or 0. Reads after that fail with ETIME. */
    bool fills_cache;  /* Kafka is about to read the same, so it is read through the page cache and left there. */
};

struct verify_job {
    const char *path;
    bool holds_partitions, holds_metadata;
    bool reads_all;
    struct words topics; /* Empty for all. */
    int32_t partition;   /* Or NOT_KNOWN. */
    unsigned threads;
    struct read_budget *budget;
};

/* In a worker. It opens nothing for writing. */
void probe_verify(const struct verify_job *job, struct fact_sink *sink);

/* Adds the findings of one dir. Returns whether all of it could be looked at. */
bool verify_judge(const struct verify_facts *facts, const struct node_config *node, const char *path,
                  struct report *out);
