/*
 * What a routine scan of a large log dir takes over from the one before. A broker's own reads push directories and
 * small files out of the page cache, and reading thousands of them again would be most of the daemon's cost.
 */
#pragma once

#include "node/probe/scan.h"

/* Fills scan->known, if the latest scan may be built on. */
void known_index(struct scan *scan);

/*
 * If the partition has only grown since the latest scan, and it is not its turn for a complete one, this fills the
 * visit and returns what that scan found. Otherwise it returns NULL. `dir_digest` is that of the visit's open
 * directory.
 */
const struct partition_fact *known_take_over(struct visit *visit, uint64_t dir_digest);

/* What the next scan needs of this visit. */
struct partition_files known_files(const struct visit *visit, uint64_t digest);
