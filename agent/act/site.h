/*
 * The log dirs as the executor's worker has them: open, locked, and reached without following a link. All that works on
 * them returns 0 or a negative errno, and may first word the failure with site_fail().
 */
#pragma once

#include "act/execution.h"

#include <kwarden/io.h>
#include <kwarden/log_files.h>
#include <kwarden/names.h>

#include <sys/stat.h>
#include <time.h>

struct site_dir {
    const char *path;
    int fd, lock_fd;
    int lock_error;
    bool made_lock;
    bool has_accepted_losses, got_unclean_log; /* By an earlier action of this worker. */
    const char *problem;                       /* Why it is not open, or NULL. */
    mode_t old_mode; /* If it had to be changed before the journal could be written. Otherwise NO_MODE. */
};

#define NO_MODE ((mode_t)-1)

/* A path below a log dir, or below another directory that holds what was set aside. */
struct location {
    const char *root, *path;
};

struct intents;

struct site {
    const struct execution *execution;
    struct fact_sink *sink;
    size_t dir_count;
    struct site_dir dirs[MAX_DIRS];
    struct intents *intents;     /* NULL while no journal is kept. */
    struct action_result result; /* Of the action in hand. */
    struct pool pool;
};

struct site *site_new(const struct execution *execution, struct fact_sink *sink);
void site_free(struct site **site);
void site_open_dirs(struct site *site);

/* Takes each lock that is not yet held and can be had. Fails if somebody else holds one. */
int site_lock(struct site *site);

/* Lets go of them. Kafka makes its own .lock, so those that were made for this are removed. */
void site_unlock(struct site *site);

/* The first failure of an action is the one that is told. Both return `error`. */
PRINTF_LIKE(3) int site_fail(struct site *site, int error, const char *format, ...);
int site_fail_at(struct site *site, int error, const char *doing, struct location at);

struct location site_location(const struct site *site, size_t dir, const char *path);
struct location location_below(struct site *site, struct location parent, const char *name);
const char *location_text(struct site *site, struct location at);

/* A name in an open directory. */
struct dir_entry {
    int dir_fd;
    const char *name;
};

void dir_entry_done(struct dir_entry *entry);
int site_find(struct site *site, struct location at, struct dir_entry *out);
int site_stat(struct site *site, struct location at, struct stat *out);

/* These return a descriptor. The second opens only a regular file. */
int site_open_dir(struct site *site, struct location at);
int site_open_file(struct site *site, struct location at, int access);

/* The segments of the partition there. It words its own failure. */
int site_list_segments(struct site *site, struct location at, struct segment_list *out);

/* Reads a regular file of up to CHECKPOINT_MAX_BYTES. */
int site_read(struct site *site, struct location at, struct buffer *out);

/* Returns 1 to go into a directory, 0 to go on, or a negative errno to stop. */
typedef int (*visitor)(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                       void *context);

/* Visits what lies below a directory, each directory before its contents. It enters no other filesystem. */
int site_walk(struct site *site, struct location top, visitor visit, void *context);

/* For a visitor of a whole log dir: whether it is a partition's directory, a file in one, or another of Kafka's. */
bool is_kafkas_own(const char *path, const struct stat *status);
