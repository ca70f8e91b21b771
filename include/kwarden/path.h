/* Paths as text. Nothing here touches a filesystem. */
#pragma once

#include <kwarden/memory.h>

#include <stdbool.h>

#define MAX_LINKS 40 /* On the way to one file. The kernel's own limit. */

/* Resolves `path` against `base` and drops "." and repeated and trailing slashes. ".." stays. */
const char *path_absolute(struct pool *pool, const char *base, const char *path);

const char *path_join(struct pool *pool, const char *dir, const char *name);
const char *path_parent(struct pool *pool, const char *path);
const char *path_last_name(const char *path);

/* Of a relative path: up to its first slash. In a log dir that is the partition. */
const char *path_first_name(struct pool *pool, const char *path);

/* Whether `path` is `dir` or lies below it. Both are absolute, with no trailing slash. */
bool path_is_within(const char *path, const char *dir);
