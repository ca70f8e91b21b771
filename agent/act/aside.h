/* Taking something out of Kafka's way, and keeping it. */
#pragma once

#include "act/changes.h"

/* Renames a file or a directory to beside the log dir. If that cannot be, it becomes plain files in the log dir. */
int aside_move(struct site *site, size_t dir, const char *path);

/* A place for a copy of that file, or of a part of it: in `--save-to`, or where it would be set aside. */
int aside_find_place(struct site *site, size_t dir, const char *path, struct location *out);

/* Writes a small file anew, and sets aside whatever was there. */
int aside_replace(struct site *site, size_t dir, const char *path, struct span contents);

/* The time, for a name. */
const char *aside_stamp(struct site *site);

/* For the action's result. */
void aside_note(struct site *site, struct location kept);
