/* The listing and the small files of one log dir, for a bundle. No link in the dir is followed. */
#include <kwarden/bundle.h>
#include <kwarden/io.h>
#include <kwarden/redact.h>

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ENTRIES 500000
#define ENTRIES_OF_A_STEP 1000

/* A checkpoint of 20,000 partitions fits. */
#define SMALL_FILE_MAX_BYTES ((size_t)1 << 20)

/* Text that is sent piece by piece, up to a limit. */
struct stream {
    const char *name;
    struct buffer unsent;
    size_t size;
};

struct lister {
    struct fact_sink *sink;
    const char *path, *folder;
    size_t max_bytes;
    struct stream listing, files;
};

static bool is_full(const struct lister *lister, const struct stream *stream)
{
    return stream->size + stream->unsent.size >= lister->max_bytes;
}

static void send_problem(const struct lister *lister, const char *name, const char *problem)
{
    part_send(lister->sink, (struct part_piece){PART_PLAIN, name, lister->path, problem, {0}});
}

static void flush(const struct lister *lister, struct stream *stream)
{
    cleanup(pool_done) struct pool pool = {0};
    if (stream->unsent.size == 0)
        return;

    const char *problem = NULL;
    if (is_full(lister, stream))
        problem = pool_printf(&pool, "it ends at its limit of %s", text_bytes(&pool, lister->max_bytes));
    part_send(lister->sink,
              (struct part_piece){
                  PART_PLAIN, stream->name, lister->path, problem, {stream->unsent.data, stream->unsent.size}});
    stream->size += stream->unsent.size;
    buffer_clear(&stream->unsent);
}

static void step(struct lister *lister, const char *doing)
{
    flush(lister, &lister->listing);
    flush(lister, &lister->files);
    probe_step(lister->sink, doing);
}

static char letter_of(mode_t mode)
{
    return "?pc?d?b?-?l?s???"[(mode & S_IFMT) >> 12];
}

/* Returns false if it has gone, or cannot be looked at. */
static bool list_entry(struct lister *lister, int dir_fd, const char *name, const char *shown, struct statx *status)
{
    cleanup(pool_done) struct pool pool = {0};
    struct buffer *out = &lister->listing.unsent;
    bool is_known = statx(dir_fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, status) == 0;
    int error = errno;
    if (is_full(lister, &lister->listing))
        return is_known;
    if (!is_known) {
        buffer_printf(out, "? %s: %s\n", shown, error_text(error));
        return false;
    }

    char target[PATH_MAX] = "";
    if (S_ISLNK(status->stx_mode) && readlinkat(dir_fd, name, target, sizeof(target) - 1) < 0)
        TEXT_COPY(target, "?");
    buffer_printf(out, "%c %04o %u:%u %11" PRIu64 " %s %s%s%s\n", letter_of(status->stx_mode), status->stx_mode & 07777,
                  status->stx_uid, status->stx_gid, (uint64_t)status->stx_size,
                  text_time(&pool, status->stx_mtime.tv_sec), shown, target[0] ? " -> " : "",
                  text_printable(&pool, target));
    return true;
}

/* Returns NULL, or why it is left out. */
static const char *read_small_file(struct pool *pool, int dir_fd, const char *name, const struct statx *seen,
                                   size_t max_bytes, struct buffer *out)
{
    cleanup(buffer_done) struct buffer text = {0};
    struct stat status = {0};
    if (S_ISLNK(seen->stx_mode))
        return "it is a symbolic link, which is not followed";
    if (!S_ISREG(seen->stx_mode))
        return "it is not a regular file";

    cleanup(close_fd) int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int r = fd < 0 || fstat(fd, &status) < 0 ? -errno : require_regular(status.st_mode);
    if (r == 0)
        r = read_open(fd, (uint64_t)status.st_size, max_bytes, &text);
    if (r < 0)
        return read_error_text(pool, -r, max_bytes);

    redact_small_file(name, (struct span){text.data, text.size}, out);
    return NULL;
}

/* Those of the partitions are too many for a member each, and their paths are outside text. */
static void take_small_file(struct lister *lister, int dir_fd, const char *name, const char *shown,
                            const struct statx *status)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(buffer_done) struct buffer text = {0};
    bool is_on_top = text_equal(name, shown);
    if (!is_on_top && is_full(lister, &lister->files))
        return;

    step(lister, "reading its small files");
    size_t max_bytes = MIN(SMALL_FILE_MAX_BYTES, lister->max_bytes / 8);
    const char *problem = read_small_file(&pool, dir_fd, name, status, max_bytes, &text);
    if (is_on_top)
        part_send(lister->sink, (struct part_piece){PART_PLAIN,
                                                    pool_printf(&pool, "%s/%s", lister->folder, name),
                                                    lister->path,
                                                    problem,
                                                    {text.data, text.size}});
    else if (problem)
        buffer_printf(&lister->files.unsent, "==> %s is left out: %s\n", shown, problem);
    else
        buffer_printf(&lister->files.unsent, "==> %s\n%s", shown, text.size > 0 ? text.data : "");
}

static int read_names(struct lister *lister, int dir_fd, struct pool *pool, struct words *out)
{
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));) {
        if (out->all.count == MAX_ENTRIES)
            return -E2BIG;
        if (out->all.count % ENTRIES_OF_A_STEP == 0)
            step(lister, "listing it");
        ARRAY_PUSH(out->all, pool_printf(pool, "%s", entry->d_name));
    }
    return -errno;
}

/* `prefix` is empty for the log dir itself. Its subdirectories are added to `subdirs`, whose text `pool` holds. */
static void list_dir(struct lister *lister, int dir_fd, const char *prefix, struct pool *pool, struct words *subdirs)
{
    cleanup(words_done) struct words names = {0};
    int r = dir_fd < 0 ? dir_fd : read_names(lister, dir_fd, pool, &names);
    if (r < 0) {
        const char *problem = r == -E2BIG ? "it has too many entries" : error_text(-r);
        if (!is_full(lister, &lister->listing))
            buffer_printf(&lister->listing.unsent, "? %s./: %s\n", prefix, problem);

        /* Only root can open that of the filesystem. */
        if (!text_equal(prefix, "lost+found/"))
            send_problem(lister, lister->listing.name, pool_printf(pool, "%s./ cannot be listed: %s", prefix, problem));
    }

    words_sort(&names);
    for (size_t i = 0; i < names.all.count; i++) {
        struct statx status;
        const char *name = names.all.items[i], *shown = pool_printf(pool, "%s%s", prefix, text_printable(pool, name));
        if (i % ENTRIES_OF_A_STEP == 0)
            step(lister, "listing it");
        if (!list_entry(lister, dir_fd, name, shown, &status))
            continue;

        if (is_small_file(name))
            take_small_file(lister, dir_fd, name, shown, &status);
        else if (subdirs && S_ISDIR(status.stx_mode))
            ARRAY_PUSH(subdirs->all, name);
    }
}

static int open_directory(int dir_fd, const char *name, int flags)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC | flags);
    return fd < 0 ? -errno : fd;
}

void bundle_probe_dir(const char *path, const char *folder, size_t max_bytes, struct fact_sink *sink)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(words_done) struct words subdirs = {0};
    struct lister lister = {sink,
                            path,
                            folder,
                            max_bytes,
                            .listing.name = pool_printf(&pool, "%s/listing.txt", folder),
                            .files.name = pool_printf(&pool, "%s/partition-files.txt", folder)};
    probe_step(sink, "opening it");
    cleanup(close_fd) int fd = open_directory(AT_FDCWD, path, 0);
    struct statx status;
    if (fd >= 0)
        list_entry(&lister, fd, ".", ".", &status);
    list_dir(&lister, fd, "", &pool, &subdirs);

    for (size_t i = 0; i < subdirs.all.count; i++) {
        cleanup(pool_done) struct pool own = {0};
        if (is_full(&lister, &lister.listing) && is_full(&lister, &lister.files))
            break;

        cleanup(close_fd) int subdir_fd = open_directory(fd, subdirs.all.items[i], O_NOFOLLOW);
        list_dir(&lister, subdir_fd, pool_printf(&own, "%s/", text_printable(&own, subdirs.all.items[i])), &own, NULL);
    }
    step(&lister, "ending");
    buffer_done(&lister.listing.unsent);
    buffer_done(&lister.files.unsent);
}
