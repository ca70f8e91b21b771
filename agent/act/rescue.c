#include "act/rescue.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/names.h>
#include <kwarden/salvage.h>

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* With the offset, the digest and the marks of a temporary file, a name then stays within 255 bytes. */
#define MOST_PARTITION_BYTES 190

struct dir_rescue {
    const struct snapshot *snapshot;
    const struct report *report;
    size_t dir;
    uint64_t until_ms;
};

struct sound_ranges {
    struct copier copier;
    int fd;
    const struct salvage *salvage;
};

static int copy_ranges(int fd, void *context)
{
    struct sound_ranges *sound = context;
    int r = 0;
    for (size_t i = 0; r == 0 && i < sound->salvage->ranges.count; i++)
        r = copy_append(&sound->copier, sound->fd, sound->salvage->ranges.items[i], fd);
    return r;
}

static int require_room(const struct saving *saving, uint64_t bytes)
{
    struct statvfs fs;
    if (fstatvfs(saving->to_fd, &fs) < 0)
        return -errno;
    return (uint64_t)fs.f_bavail * fs.f_frsize < bytes + saving->spare_bytes ? -ENOSPC : 0;
}

/* kafka-dump-log wants the first offset before the first dot. The digest makes a second try find the first one's file.
 */
static const char *name_for(struct pool *pool, const char *partition, const struct salvage *salvage)
{
    size_t size = strlen(partition), skipped = size - MIN(size, MOST_PARTITION_BYTES);
    return pool_printf(pool, "%020" PRId64 ".%s.%08" PRIx32 SAVED_SUFFIX, MAX(salvage->records.first_offset, 0),
                       partition + skipped, salvage->digest);
}

static int write_file(const struct saving *saving, const char *name, int segment_fd, const struct salvage *salvage)
{
    struct stat segment, existing;
    if (fstatat(saving->to_fd, name, &existing, AT_SYMLINK_NOFOLLOW) == 0)
        return S_ISREG(existing.st_mode) && (uint64_t)existing.st_size == salvage->records.bytes ? 0 : -EEXIST;
    if (fstat(segment_fd, &segment) < 0)
        return -errno;

    int r = require_room(saving, salvage->records.bytes);
    if (r == 0 && saving->announce)
        r = saving->announce(saving->context, name);
    if (r < 0)
        return r;

    struct sound_ranges sound = {{saving->sink, .doing = "saving records"}, segment_fd, salvage};
    struct atomic_file file = {saving->to_fd, name, span_of(""), segment.st_mode & 0666, (uid_t)-1, .group = (gid_t)-1};
    return atomic_file_write_more(&file, (struct more_contents){copy_ranges, &sound});
}

static int save_segment(struct saving *saving, int partition_fd, int64_t offset, uint64_t byte)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(salvage_done) struct salvage salvage = {0};
    cleanup(close_fd) int fd = open_regular(partition_fd, file_name_format(FILE_LOG, offset).text);
    int r = fd < 0 ? fd : salvage_find(fd, offset, byte, saving->until_ms, saving->sink, &salvage);
    if (r < 0 || salvage.ranges.count == 0)
        return r;

    const char *name = name_for(&pool, saving->partition, &salvage);
    r = write_file(saving, name, fd, &salvage);
    if (r < 0)
        return r;

    struct rescued_fact *result = &saving->result;
    if (result->files++ == 0 || salvage.records.first_offset < result->saved.first_offset) {
        result->saved.first_offset = salvage.records.first_offset;
        TEXT_COPY(result->first_file, name);
    }
    result->saved.last_offset = MAX(result->saved.last_offset, salvage.records.last_offset);
    result->saved.bytes += salvage.records.bytes;
    return 0;
}

int rescue_partition(struct saving *saving, const struct cut *cut)
{
    cleanup(close_dir) DIR *dir = open_dir(saving->dir_fd, saving->partition);
    if (!dir)
        return -errno;

    int r = save_segment(saving, dirfd(dir), cut->segment, cut->byte);
    while (r == 0 && cut->risks_later_segments) {
        const struct dirent *entry = next_entry(dir);
        if (!entry)
            return -errno;

        struct file_name name = file_name_parse(entry->d_name);
        if (name.kind == FILE_LOG && name.canonical && name.offset > cut->segment)
            r = save_segment(saving, dirfd(dir), name.offset, 0);
    }
    return r;
}

static void save_dir(const void *dir_rescue, struct fact_sink *sink)
{
    const struct dir_rescue *input = dir_rescue;
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, input->snapshot->node.dirs[input->dir].path);
    int error = errno;

    for (size_t i = 0; i < input->report->rescues.count; i++) {
        struct rescue rescue = input->report->rescues.items[i];
        if (rescue.dir != input->dir)
            continue;

        const struct anomaly_fact *example = &input->snapshot->dirs[input->dir].examples.items[rescue.example];
        cleanup(free_pointer) char *partition = xstrndup(example->path, strcspn(example->path, "/"));
        int dir_fd = dir ? dirfd(dir) : -1;
        struct saving saving = {sink,
                                dir_fd,
                                partition,
                                dir_fd,
                                input->until_ms,
                                dir_facts_ample_room(&input->snapshot->dirs[input->dir]),
                                .result.example = (uint32_t)rescue.example};
        probe_step(sink, "saving records");
        saving.result.reading = reading_of(dir ? rescue_partition(&saving, &example->cut) : -error);
        FACT_SEND(sink, FACT_RESCUED, &saving.result);
    }
}

void rescue_all(struct snapshot *snapshot, const struct report *report, uint64_t until_ms, uint64_t deadline_ms)
{
    struct fact_table table = dir_table;
    table.result_offset = offsetof(struct dir_facts, rescue_job);
    cleanup(free_pointer) struct job *jobs = xcalloc(snapshot->node.dir_count, sizeof(*jobs));
    for (size_t i = 0; i < report->rescues.count; i++) {
        struct dir_rescue input = {snapshot, report, report->rescues.items[i].dir, until_ms};
        assert(input.dir < snapshot->node.dir_count);
        if (jobs[input.dir].run)
            continue;

        jobs[input.dir] = (struct job){.name = "save_records",
                                       .subject = snapshot->node.dirs[input.dir].path,
                                       .run = save_dir,
                                       .input = &input,
                                       .user = &snapshot->user.user,
                                       .table = &table,
                                       .facts = &snapshot->dirs[input.dir],
                                       .deadline_ms = deadline_ms};
        job_start(&jobs[input.dir]);
    }
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        job_wait(&jobs[i]);
        job_done(&jobs[i]);
    }
}
