/*
 * What the cures need to know of a partition's files, and the texts that they write. Nothing here changes a file. They
 * run in a worker, take a partition's open directory, and return 0 or a negative errno.
 */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/snapshot.h>

struct segment_entry {
    int64_t offset;
    uint64_t size;
    int64_t written_ms;
};

/* The .log files, oldest first. */
struct segment_list {
    ARRAY(struct segment_entry) all;
};

int segments_list(int partition_fd, struct segment_list *out);
void segment_list_done(struct segment_list *list);

/* What Kafka would do if it recovered one segment. */
struct segment_verdict {
    bool is_cut;
    bool has_sound_after_cut;
    bool is_out_of_order; /* Its offsets are, which no cut mends. */
    uint64_t cut_byte;    /* Or its size. */
    int64_t end_offset;   /* Of what lies before that. */
};

int segment_examine(int fd, int64_t base_offset, struct fact_sink *sink, struct segment_verdict *out);

/* A leader-epoch-checkpoint, from the epochs in the headers of the batches. */
int epochs_from_segments(int partition_fd, struct fact_sink *sink, struct buffer *out);

/* The offset to which DeleteRecords had moved the log's start, if its leader epochs prove that. Otherwise 0. */
int64_t log_start_from_epochs(int partition_fd, bool is_only_replica, struct fact_sink *sink);

/* Where its leader epochs begin, or -1. */
int64_t epochs_first_offset(int partition_fd);

/*
 * Sets `*lacking` to the offset of the first sound batch of `other` that `kept` does not have too, or to -1. Returns
 * -EBADMSG if `other` has sound batches behind a broken frame.
 */
int log_find_lacking(int kept_fd, int other_fd, struct fact_sink *sink, int64_t *lacking);

/* The same for a file that lies among a partition's segments under another name. */
int log_find_lacking_in_file(int partition_fd, const char *name, struct fact_sink *sink, int64_t *lacking);

/* Whether the metadata log, with an older snapshot or none, still reaches as far as the snapshot of that name. */
bool metadata_log_is_whole_without(const struct snapshot *snapshot, const char *name, struct fact_sink *sink);

/* An offset checkpoint that is being changed. Its lines keep their order. All zeros is an empty one. */
struct checkpoint_lines {
    struct json_t *offsets; /* By "TOPIC N". */
};

/* Takes each line that is whole and makes sense, even from a damaged file. Returns whether Kafka can read the file. */
bool checkpoint_lines_parse(struct span text, struct checkpoint_lines *out);

/* `partition` is the name of its directory. An offset of NO_LINE stands for none. */
#define NO_LINE INT64_MIN
int64_t checkpoint_lines_get(const struct checkpoint_lines *lines, const char *partition);
void checkpoint_lines_set(struct checkpoint_lines *lines, const char *partition, int64_t offset);

/* Raises each line to that of `floor`. One that only `floor` has is added if `adds`. */
void checkpoint_lines_raise(struct checkpoint_lines *lines, const struct checkpoint_lines *floor, bool adds);
void checkpoint_lines_format(const struct checkpoint_lines *lines, struct buffer *out);
void checkpoint_lines_done(struct checkpoint_lines *lines);

/* Rewrites a shutdown marker so that the controller does not trust the node's logs. False if there is no need. */
bool marker_forget_epoch(struct span text, struct buffer *out);
