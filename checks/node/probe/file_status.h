/* What a scan asks about each file: its status, and whether the broker may use it. */
#pragma once

#include "node/probe/scan.h"

#include <sys/stat.h>

/* For `more`: what file_status_digest() needs. */
#define STATX_FOR_DIGEST (STATX_INO | STATX_CTIME)

/* Gets the type, mode, owner, size and `more`. An empty name is `dir_fd` itself. Returns 0 or a negative errno. */
int file_status_get(int dir_fd, const char *name, unsigned more, struct statx *out);

/* `name` is in the visit's directory, and `access` is as for access(2). */
bool file_status_allows(const struct visit *visit, const char *name, const struct statx *status, int access);

/* It changes with the contents, the owner and the mode. For a directory, it changes with the names in it. */
uint64_t file_status_digest(const struct statx *status);
