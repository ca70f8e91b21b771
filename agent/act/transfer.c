#include "act/transfer.h"
#include "act/changes.h"
#include "act/room.h"

#include <kwarden/clock.h>
#include <kwarden/log_files.h>

#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARKED ".deleted"
#define PROGRESS_INTERVAL_US 100000

struct copied_file {
    const char *name, *new_name;
    struct stat status;
    uint32_t checksum;
};

/* A second thread reads each file back from the disk while the next is being copied. */
struct transfer {
    struct site *site;
    struct location from, staging;
    int from_fd, staging_fd;
    ARRAY(struct copied_file) files;
    struct copier copier;

    sem_t copied; /* Posted for each file, and once more to stop. */
    atomic_size_t copied_count;
    atomic_ulong reads;
    atomic_int verify_error;
    size_t verified_count;
};

static int list_file(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                     void *context)
{
    struct transfer *transfer = context;
    if (!S_ISREG(status->st_mode))
        return site_fail(site, -EINVAL, "%s is not a plain file, and is not Kafka's. Move it out first",
                         location_text(site, at));

    const char *name = pool_printf(&site->pool, "%s", entry.name);
    ARRAY_PUSH(transfer->files, (struct copied_file){name, name, .status = *status});
    transfer->copier.total_bytes +=
        (uint64_t)(status->st_blocks * 512 < status->st_size ? status->st_blocks * 512 : status->st_size);
    return 0;
}

static bool is_index_from(const char *name, int64_t offset)
{
    struct file_name file = file_name_parse(name);
    return (file.kind == FILE_INDEX || file.kind == FILE_TIME_INDEX) && file.canonical && file.offset >= offset;
}

/* A file that was marked already gives way to the one that now gets its name. */
static void rename_indexes(struct transfer *transfer, int64_t offset, bool is_backwards)
{
    struct pool *pool = &transfer->site->pool;
    for (struct copied_file *file = transfer->files.items; file < transfer->files.items + transfer->files.count;
         file++) {
        bool is_marked = text_ends_with(file->name, MARKED);
        const char *stem =
            pool_printf(pool, "%.*s", (int)(strlen(file->name) - (is_marked ? strlen(MARKED) : 0)), file->name);
        if (!is_index_from(stem, offset))
            continue;
        if (is_backwards)
            file->new_name = stem;
        else
            file->new_name = is_marked ? NULL : pool_printf(pool, "%s" MARKED, stem);
    }
}

static int copy_file(struct transfer *transfer, struct copied_file *file)
{
    cleanup(close_fd) int from_fd =
        openat(transfer->from_fd, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from_fd < 0)
        return -errno;

    cleanup(close_fd) int fd =
        openat(transfer->staging_fd, file->new_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;

    transfer->copier.checksum = 0;
    int r = copy_append(&transfer->copier, from_fd, (struct byte_range){0, (uint64_t)file->status.st_size}, fd);
    file->checksum = transfer->copier.checksum;
    posix_fadvise(from_fd, 0, 0, POSIX_FADV_DONTNEED); /* The next file can then have the same pages. */

    /* Retention may go by the time of a segment's file. */
    struct timespec times[] = {file->status.st_atim, file->status.st_mtim};
    return r == 0 && (fchmod(fd, file->status.st_mode & 0777) < 0 || futimens(fd, times) < 0) ? -errno : r;
}

static int verify_file(struct transfer *transfer, const struct copied_file *file)
{
    uint32_t checksum = 0;
    cleanup(close_fd) int fd = openat(transfer->staging_fd, file->new_name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    int r = fd < 0 ? -errno : copy_read_back(fd, &transfer->reads, &checksum);
    return r == 0 && checksum != file->checksum ? -EBADMSG : r;
}

static void *verify_files(void *argument)
{
    struct transfer *transfer = argument;
    while (transfer->verify_error == 0) {
        if (sem_wait(&transfer->copied) < 0)
            continue;
        if (transfer->verified_count == transfer->copied_count)
            break;

        const struct copied_file *file = &transfer->files.items[transfer->verified_count];
        transfer->verify_error = file->new_name ? verify_file(transfer, file) : 0;
        transfer->verified_count += transfer->verify_error == 0;
    }
    return NULL;
}

static void send_progress(const struct copier *copier)
{
    struct progress_fact progress = {copier->done_bytes, copier->total_bytes};
    FACT_SEND(copier->sink, FACT_PROGRESS, &progress);
}

static int copy_and_verify(struct transfer *transfer)
{
    struct site *site = transfer->site;
    pthread_t verifier;
    sem_init(&transfer->copied, 0, 0);
    int r = -pthread_create(&verifier, NULL, verify_files, transfer);
    if (r < 0)
        return site_fail_at(site, r, "verified", transfer->staging);

    for (size_t i = 0; r == 0 && transfer->verify_error == 0 && i < transfer->files.count; i++) {
        struct copied_file *file = &transfer->files.items[i];
        r = file->new_name ? copy_file(transfer, file) : 0;
        site_fail_at(site, r, pool_printf(&site->pool, "copied to %s", transfer->staging.root),
                     location_below(site, transfer->from, file->name));
        transfer->copied_count += r == 0;
        sem_post(&transfer->copied);
    }
    sem_post(&transfer->copied);
    while (!clock_join_within(verifier, PROGRESS_INTERVAL_US))
        if (atomic_exchange(&transfer->reads, 0) > 0)
            probe_step(site->sink, "verifying the copy");
    if (r < 0 || transfer->verify_error == 0)
        return r;

    struct location bad = location_below(site, transfer->staging, transfer->files.items[transfer->verified_count].name);
    if (transfer->verify_error == -EBADMSG)
        return site_fail(site, -EIO, "The disk gave back other bytes than were written to %s",
                         location_text(site, bad));
    return site_fail_at(site, transfer->verify_error, "verified", bad);
}

/* The small files go first, so that they are verified while the large ones are being copied. */
static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(((const struct copied_file *)left)->status.st_size,
                   ((const struct copied_file *)right)->status.st_size);
}

static int fill_staging(struct transfer *transfer, const struct intent *move, bool is_backwards)
{
    struct site *site = transfer->site;
    cleanup(dir_entry_done) struct dir_entry entry = {.dir_fd = -1};
    struct stat status = {0};
    int r = site_walk(site, transfer->from, list_file, transfer);
    if (r < 0)
        return r;

    rename_indexes(transfer, move->number, is_backwards);
    array_sort(transfer->files.items, transfer->files.count, sizeof(struct copied_file), compare_sizes);
    transfer->from_fd = site_open_dir(site, transfer->from);
    r = transfer->from_fd < 0 ? transfer->from_fd : site_find(site, transfer->staging, &entry);
    if (r == 0 && (fstat(transfer->from_fd, &status) < 0 || mkdirat(entry.dir_fd, entry.name, S_IRWXU) < 0))
        r = -errno;
    if (r == 0)
        r = transfer->staging_fd = site_open_dir(site, transfer->staging);
    if (r < 0)
        return site_fail_at(site, r, "made", transfer->staging);

    r = copy_and_verify(transfer);
    if (r == 0 &&
        (fchmod(transfer->staging_fd, (status.st_mode & 07777) | S_IRWXU) < 0 || sync_dir(transfer->staging_fd) < 0))
        r = site_fail_at(site, -errno, "synced", transfer->staging);
    return r;
}

/* Its newest segment goes first and for good, so that what a crash leaves of it cannot pass for the whole. */
static int remove_copy(struct site *site, struct location at)
{
    cleanup(segment_list_done) struct segment_list segments = {0};
    cleanup(close_fd) int fd = site_open_dir(site, at);
    int r = fd < 0 ? fd : segments_list(fd, &segments);
    if (r == 0 && segments.all.count > 0) {
        struct file_name_text newest = file_name_format(FILE_LOG, segments.all.items[segments.all.count - 1].offset);
        if (unlinkat(fd, newest.text, 0) < 0 || sync_dir(fd) < 0)
            r = -errno;
    }
    return r < 0 ? site_fail_at(site, r, "removed", at) : tree_remove(site, at);
}

/* If the new name cannot be made durable, the original stays, and transfer_settle() prefers it. */
static int switch_over(struct site *site, struct location staging, struct location to)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, to, &entry);
    if (r == 0)
        r = renameat(entry.dir_fd, staging.path, entry.dir_fd, entry.name) < 0 ? -errno : entry_sync(entry);
    return site_fail_at(site, r, "made", to);
}

int transfer_run(struct site *site, const struct intent *move, bool is_backwards)
{
    struct location from = is_backwards ? move->to : move->at, to = is_backwards ? move->at : move->to;
    struct transfer transfer = {
        site,
        from,
        {to.root, STAGING_DIR},
        -1,
        -1,
        .copier = {site->sink, "copying a partition", site->execution->bytes_per_second, .on_progress = send_progress}};
    int r = fill_staging(&transfer, move, is_backwards);
    close_fd(&transfer.from_fd);
    close_fd(&transfer.staging_fd);
    free(transfer.files.items);

    if (r == 0)
        r = switch_over(site, transfer.staging, to);
    return r < 0 ? r : remove_copy(site, from);
}

static bool has_segments_of(const struct segment_list *whole, const struct segment_list *part)
{
    size_t at = 0;
    for (size_t i = 0; i < part->all.count; i++) {
        while (at < whole->all.count && whole->all.items[at].offset < part->all.items[i].offset)
            at++;
        if (at == whole->all.count || whole->all.items[at].offset != part->all.items[i].offset ||
            whole->all.items[at].size != part->all.items[i].size)
            return false;
    }
    return true;
}

static int keep_one(struct site *site, const struct intent *move)
{
    cleanup(segment_list_done) struct segment_list old = {0}, new = {0};
    int r = site_list_segments(site, move->at, &old);
    if (r == 0)
        r = site_list_segments(site, move->to, &new);
    if (r < 0)
        return r;

    bool keeps_new = !has_segments_of(&old, &new);
    if (keeps_new && !has_segments_of(&new, &old))
        return site_fail(site, -EBADMSG, "%s and %s each have segments that the other lacks. Move one of them out",
                         location_text(site, move->at), location_text(site, move->to));

    r = remove_copy(site, keeps_new ? move->at : move->to);
    return r < 0 ? r : keeps_new;
}

/* A killed run may not have synced its last rename or removal. */
static int clear_staging(struct site *site, const char *root)
{
    struct location staging = {root, STAGING_DIR};
    int r = tree_remove(site, staging);
    return r < 0 ? r : site_fail_at(site, location_sync(site, staging), "synced", (struct location){root, ""});
}

int transfer_settle(struct site *site, const struct intent *move)
{
    struct stat status;
    int old = site_stat(site, move->at, &status), new = site_stat(site, move->to, &status);
    if (old < 0 && old != -ENOENT)
        return site_fail_at(site, old, "examined", move->at);
    if (new < 0 && new != -ENOENT)
        return site_fail_at(site, new, "examined", move->to);
    if (old < 0 && new < 0)
        return site_fail(site, -ENOENT, "The partition is neither at %s nor at %s. Is a disk not mounted?",
                         location_text(site, move->at), location_text(site, move->to));

    int r = clear_staging(site, move->at.root);
    if (r == 0)
        r = clear_staging(site, move->to.root);
    if (r < 0)
        return r;
    return old == 0 && new == 0 ? keep_one(site, move) : new == 0;
}
