/* Following symbolic links. */
#pragma once

#include <kwarden/memory.h>

/* realpath(), except that what does not exist is kept: a link into a volume that is not mounted still leads there. */
const char *resolve_links(struct pool *pool, const char *path);
