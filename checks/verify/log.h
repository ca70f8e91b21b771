/* One partition's files, what was found in each, and what a start then does. No I/O. */
#pragma once

#include <kwarden/names.h>
#include <kwarden/verify.h>

struct spot {
    enum flaw flaw;
    uint64_t byte;
    int64_t last_good_offset;
};

/* What reading one file has shown. */
struct walk {
    int error;
    uint64_t size;
    struct spot cut;    /* Where Kafka's recovery stops, or for a read error, where kwarden did. */
    struct spot hidden; /* The first flaw before that, which recovery does not look for. */

    /* Of the last sound batch, even after the cut. One less than the segment's if there is none. */
    int64_t last_offset;
    uint64_t last_byte; /* Where the last batch before the cut starts. */
    bool has_sound_batch_after_cut;
    bool breaks_indexing; /* An offset goes back just where recovery makes an index entry. */
    bool overflows;
    bool ends_below_index; /* The one that recovery makes. Kafka 3 then finds the segment's end, and Kafka 4 may not. */

    enum file_kind bad_index; /* FILE_LOG if both fit. */
    uint64_t bad_index_byte;
    int index_error; /* If that index could not be read. */
    bool index_ends_in_zeros;
    bool is_short; /* Both indexes go on beyond its end. */

    /* For a flawed last segment: where Kafka takes the log to end if it does not recover it, or NOT_KNOWN. */
    int64_t unrecovered_end;
};

struct log_file {
    int64_t offset;
    int32_t epoch; /* Of a snapshot. */
    uint64_t size;
    bool is_snapshot, has_index;
    bool is_recovered; /* With all later ones, after an unclean stop. */
    bool was_read;
    struct walk walk;
};

struct log {
    char name[NAME_MAX + 1];
    bool is_metadata, is_live;
    int64_t start_offset, high_watermark;
    ARRAY(struct log_file) files; /* The segments in order, and then the snapshots. */
    size_t segment_count;
};

struct log_file_name {
    char text[48];
};

struct log_file_name log_file_name(const struct log_file *file, enum file_kind kind);

bool walk_is_flawed(const struct walk *walk);
bool log_ends_with(const struct log *log, const struct log_file *file);

/* Whether the flaw may be a write that a running broker is in the middle of. */
bool log_is_growing(const struct log *log, const struct log_file *file);

/* Sends at most one fact for each fate. Segments that could not be read are left to the caller. */
void log_predict(const struct log *log, struct fact_sink *sink);
