/* The few changes that every cure is made of. Each is journaled first, is durable when it returns, and can be undone.
 */
#pragma once

#include "act/intents.h"

#include <kwarden/copy.h>

/* Replaces a small file, which keeps its mode and time, or makes one. */
int change_write(struct site *site, struct location at, struct span contents);

/* Only the journal's part of that, for a caller that writes the file itself. */
int change_announce_write(struct site *site, struct location at);

/* It replaces nothing. */
int change_rename(struct site *site, struct location from, struct location to);

/* Saves a file's bytes from `byte` on, and cuts them off. Those of `keep`, counted in the file, are then put back. */
int change_cut(struct site *site, struct location at, uint64_t byte, struct location saved,
               const struct byte_range *keep, size_t keep_count);

int change_make_dir(struct site *site, struct location at, mode_t mode);
int change_remove_dir(struct site *site, struct location at);
int change_remove_link(struct site *site, struct location at, const char *target);
int change_mode(struct site *site, struct location at, mode_t old, mode_t mode);

/* Puts back what an intent names, however far that had got. It can be repeated. Not for a move or an owner. */
int change_revert(struct site *site, const struct intent *intent);

/* For what is not journaled. */
int entry_set_mode(struct dir_entry entry, mode_t mode);

/* These sync the directory that holds the name. */
int entry_sync(struct dir_entry entry);
int location_sync(struct site *site, struct location at);
