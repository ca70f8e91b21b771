/* The directories in which kwarden keeps files, and its versioned JSON files. These run in a worker. */
#pragma once

#include <kwarden/facts.h>

#include <errno.h>

#define ERROR_DAMAGED EPROTO
#define ERROR_NEWER EPROTONOSUPPORT
#define ERROR_DIVERTED EXDEV
#define ERROR_SHARED ENOTEMPTY

/* Makes the last part of the path if it is missing. Root gives it to `owner`. */
int state_dir_make(const char *path, const struct user_fact *owner);

/* For root: gives the dir itself to another user, unless it holds files that are not kwarden's. */
int state_dir_hand_over(const char *path, const struct user_fact *owner);

/* Returns a descriptor of the dir. Root becomes its owner for good, since the owner can put anything there. */
int state_dir_enter(const char *path);

/* The same, and it takes the lock that writers share. That is on the directory itself, and ends with the descriptor. */
int state_dir_enter_locked(const char *path);

/* Reads a file whose "format" is from 1 to `newest_format`. */
int state_load(int dir_fd, const char *name, size_t max_bytes, int newest_format, json_t **out);

/* The caller holds the lock. */
int state_save(int dir_fd, const char *name, const json_t *document);

/* error_text() that also knows the errors above. */
const char *state_error_text(int error);
