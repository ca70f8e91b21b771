/*
 * What a routine scan takes over from the one before. A broker's own reads push each partition's two small text files
 * out of the page cache, and reading them all again would be most of a scan's cost.
 */
#include "node/probe/scan.h"

#include <stdlib.h>

/* A disk can lose a file's contents without changing its times, so each is still read in one of so many scans. */
#define READ_AGAIN_EVERY 6

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct partition_fact *const *)left)->name,
                  (*(const struct partition_fact *const *)right)->name);
}

static int compare_with_name(const void *name, const void *partition)
{
    return strcmp(name, (*(const struct partition_fact *const *)partition)->name);
}

void scan_index_known(struct scan *scan)
{
    const struct dir_facts *scanned = scan->job->scanned;
    if (!scanned || !scan->live || scanned->examples.count > 0)
        return;

    for (size_t i = 0; i < scanned->partitions.count; i++)
        ARRAY_PUSH(scan->known, scanned->partitions.items[i]);
    array_sort(scan->known.items, scan->known.count, sizeof(struct partition_fact *), compare_names);
}

const struct partition_fact *scan_find_known(const struct scan *scan, const char *name, uint64_t files_digest)
{
    if (scan->known.count == 0 || (text_digest(name) + scan->job->scan_number) % READ_AGAIN_EVERY == 0)
        return NULL;

    const struct partition_fact *const *found =
        bsearch(name, scan->known.items, scan->known.count, sizeof(struct partition_fact *), compare_with_name);
    return found && (*found)->loads && (*found)->files_digest == files_digest ? *found : NULL;
}
