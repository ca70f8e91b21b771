/* Listing a partition's segments, and reading one as Kafka's recovery would. */
#include "node/logs/batches.h"
#include "verify/probe/walk.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define PROGRESS_INTERVAL_US 100000

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(((const struct segment_entry *)left)->offset, ((const struct segment_entry *)right)->offset);
}

int segments_list(int partition_fd, struct segment_list *out)
{
    cleanup(close_dir) DIR *dir = open_dir(partition_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));) {
        struct file_name name = file_name_parse(entry->d_name);
        struct stat status;
        if (name.kind != FILE_LOG || !name.canonical)
            continue;
        if (fstatat(partition_fd, entry->d_name, &status, 0) < 0)
            return -errno;
        ARRAY_PUSH(out->all,
                   (struct segment_entry){name.offset, (uint64_t)status.st_size, clock_ms_of(status.st_mtim)});
    }

    int r = -errno;
    array_sort(out->all.items, out->all.count, sizeof(struct segment_entry), compare_entries);
    return r;
}

void segment_list_done(struct segment_list *list)
{
    free(list->all.items);
}

struct examination {
    struct reader reader;
    struct reader_counts counts;
    struct indexes indexes;
    int64_t base_offset;
    struct walk walk;
};

static void *walk_whole_segment(void *argument)
{
    struct examination *examination = argument;
    indexes_start(&examination->indexes, examination->base_offset, -ENOENT, -ENOENT);
    examination->walk = walk_segment(&examination->reader, examination->base_offset, &examination->indexes);
    return NULL;
}

/* The walk has a thread of its own, so that this one can tell of its progress. */
static int examine(struct examination *examination, struct fact_sink *sink)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, walk_whole_segment, examination);
    while (error == 0 && !clock_join_within(thread, PROGRESS_INTERVAL_US))
        if (atomic_exchange(&examination->counts.steps, 0) > 0)
            probe_step(sink, "verifying a segment");
    return error ? -error : -examination->walk.error;
}

int segment_examine(int fd, int64_t base_offset, struct fact_sink *sink, struct segment_verdict *out)
{
    cleanup(free_pointer) struct examination *examination = xcalloc(1, sizeof(*examination));
    struct read_budget budget = {.fills_cache = true};
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!reader_init(&examination->reader, &budget, &examination->counts))
        return -ENOMEM;

    examination->base_offset = base_offset;
    reader_start(&examination->reader, fd, (uint64_t)status.st_size);
    int r = examine(examination, sink);
    reader_done(&examination->reader);

    const struct walk *walk = &examination->walk;
    if (r == 0)
        *out = (struct segment_verdict){walk->cut.flaw != FLAW_NONE, walk->has_sound_batch_after_cut,
                                        walk->breaks_indexing || walk->overflows, walk->cut.byte,
                                        walk->cut.last_good_offset + (walk->cut.last_good_offset < INT64_MAX)};
    return r;
}
