#include "act/intents.h"

#include <kwarden/json_bytes.h>

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FORMAT 1
#define JOURNAL_MAX_BYTES ((size_t)1 << 30)
#define NS_PER_MS 1000000
#define ROOM_TO_GO_ON ((uint64_t)32 << 10)

static const char *const names[INTENT_KIND_COUNT] = {
    [INTENT_RUN] = "run",
    [INTENT_DONE] = "done",
    [INTENT_END] = "end",
    [INTENT_WRITE] = "write",
    [INTENT_RENAME] = "rename",
    [INTENT_CUT] = "cut",
    [INTENT_MAKE_DIR] = "make_dir",
    [INTENT_REMOVE_DIR] = "remove_dir",
    [INTENT_REMOVE_LINK] = "remove_link",
    [INTENT_MODE] = "mode",
    [INTENT_OWNER] = "owner",
    [INTENT_MOVE] = "move",
};

static char *format_line(const struct intent *intent)
{
    cleanup(json_decrefp) json_t *line =
        json_pack("{s:i, s:s, s:I, s:I, s:[I, I]}", "format", FORMAT, "intent", names[intent->kind], "number",
                  (json_int_t)intent->number, "mode", (json_int_t)intent->mode, "time", (json_int_t)intent->time.tv_sec,
                  (json_int_t)intent->time.tv_nsec);
    const char *keys[] = {"root", "path", "to_root", "to_path"};
    const char *texts[] = {intent->at.root, intent->at.path, intent->to.root, intent->to.path};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (texts[i])
            json_object_set_new(line, keys[i], json_of_bytes(texts[i]));
    if (intent->old.size > 0)
        json_object_set_new(line, "old", json_of_span(intent->old));
    if (intent_is_mark(intent))
        json_object_set_new(line, "settled", json_true());

    cleanup(free_pointer) char *text = json_dumps(line, JSON_COMPACT);
    return xasprintf("%s\n", text);
}

static struct span bytes_in(struct pool *pool, const json_t *line, const char *key)
{
    struct buffer bytes = {0};
    json_get_span(line, key, &bytes);
    size_t size = bytes.size;
    return (struct span){pool_adopt(pool, buffer_take(&bytes)), size};
}

/* Returns -EBADMSG for what a crash has left of a line. */
static int parse_line(struct pool *pool, struct span text, struct intent *out)
{
    cleanup(json_decrefp) json_t *line = json_loadb(text.data, text.size, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(line, "format")), number, mode, seconds, nanoseconds;
    if (format > FORMAT)
        return -EPROTONOSUPPORT;

    enum intent_kind kind = 0;
    while (kind < INTENT_KIND_COUNT && !text_equal(names[kind], text_in(line, "intent")))
        kind++;
    if (kind == INTENT_KIND_COUNT ||
        json_unpack(line, "{s:I, s:I, s:[I, I]}", "number", &number, "mode", &mode, "time", &seconds, &nanoseconds) < 0)
        return -EBADMSG;

    *out = (struct intent){kind,
                           {bytes_in(pool, line, "root").data, bytes_in(pool, line, "path").data},
                           {bytes_in(pool, line, "to_root").data, bytes_in(pool, line, "to_path").data},
                           number,
                           (mode_t)mode,
                           {(time_t)seconds, (long)nanoseconds},
                           .old = bytes_in(pool, line, "old")};
    return 0;
}

/* A crash leaves a line without its end, or zeros in the lines that were not yet synced. A mark always is. */
static bool is_work_of_a_crash(struct span rest)
{
    const char *end = memchr(rest.data, '\n', rest.size);
    return !end || (memchr(rest.data, '\0', (size_t)(end - rest.data)) &&
                    !memmem(rest.data, rest.size, INTENTS_SETTLED, strlen(INTENTS_SETTLED)));
}

static int load(struct site *site, struct intents *intents, uint64_t size)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_open(intents->fd, size, JOURNAL_MAX_BYTES, &text);
    if (r < 0)
        return site_fail_at(site, r, "read", (struct location){intents->dir->path, intents->name});

    while (r == 0 && (size_t)intents->size < text.size) {
        struct span rest = {text.data + intents->size, text.size - (size_t)intents->size};
        const char *end = memchr(rest.data, '\n', rest.size);
        struct intent intent;
        r = end ? parse_line(&site->pool, (struct span){rest.data, (size_t)(end - rest.data)}, &intent) : -EBADMSG;
        if (r < 0) {
            intents->is_torn = true;
            intents->is_damaged = !is_work_of_a_crash(rest);
            break;
        }

        intent.byte = intents->size;
        ARRAY_PUSH(intents->all, intent);
        intents->size = end + 1 - text.data;
    }
    if (r == -EPROTONOSUPPORT)
        return site_fail(site, r, "%s/%s is of a newer kwarden. Use that one, or move the file out once Kafka has run",
                         intents->dir->path, intents->name);
    return 0;
}

/* One that somebody else could have written must not tell this user what to do. Of several, the newest counts. */
int intents_open(struct site *site, const char *name, struct intents *out)
{
    struct stat newest = {0}, status;
    *out = (struct intents){.name = name, .fd = -1};
    site->intents = out;
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++) {
        struct location at = {dir->path, name};
        int fd = dir->fd < 0 ? -ENOENT : site_open_file(site, at, O_RDWR);
        bool is_usable = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && status.st_nlink == 1 &&
                         !(status.st_mode & (S_IWGRP | S_IWOTH));
        if (!is_usable && fd != -ENOENT)
            out->unusable = dir;
        if (!is_usable || (out->dir && status.st_mtime < newest.st_mtime)) {
            close_fd(&fd);
            continue;
        }

        close_fd(&out->fd);
        out->dir = dir;
        out->fd = fd;
        newest = status;
    }
    return out->dir ? load(site, out, (uint64_t)newest.st_size) : 0;
}

void intents_done(struct intents *intents)
{
    close_fd(&intents->fd);
    free(intents->all.items);
}

const struct intent *intents_last(const struct intents *intents)
{
    return intents->all.count > 0 ? &intents->all.items[intents->all.count - 1] : NULL;
}

static int64_t ns_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000 * NS_PER_MS + (uint64_t)time.tv_nsec);
}

static uint64_t stamp_of_file(const char *path, const struct stat *status, uint64_t size)
{
    uint64_t numbers[] = {text_digest(path), size, (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
    return span_digest((struct span){(const char *)numbers, sizeof(numbers)});
}

/* Kafka removes or rewrites one of these within moments of loading a dir. kwarden keeps their times as they are. */
enum { WITNESS_MARKER, WITNESS_RECOVERY_POINTS, WITNESS_HIGH_WATERMARKS, WITNESS_COUNT };

/* 0 if Kafka has not written it. */
static int64_t witness_ns(const struct site_dir *dir, size_t witness)
{
    const char *files[WITNESS_COUNT] = {MARKER_FILE, checkpoint_file_name(CHECKPOINT_RECOVERY_POINT),
                                        checkpoint_file_name(CHECKPOINT_REPLICATION)};
    struct stat status;
    if (fstatat(dir->fd, files[witness], &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode) ||
        status.st_mtime <= NOT_BY_KAFKA.tv_sec)
        return 0;
    return ns_of(status.st_mtim);
}

static const char *key_of(struct site *site, const struct site_dir *dir)
{
    return pool_printf(&site->pool, "%016" PRIx64 ":", text_digest(dir->path));
}

static struct intent start_of_run(struct site *site)
{
    const struct site_dir *home = site->intents->dir;
    struct buffer times = {0};
    for (const struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
        for (size_t i = 0; dir->fd >= 0 && i < WITNESS_COUNT; i++)
            buffer_printf(&times, "%s%" PRId64 " ", i == 0 ? key_of(site, dir) : "", witness_ns(dir, i));

    int64_t last_run_ns = MAX(witness_ns(home, WITNESS_RECOVERY_POINTS), witness_ns(home, WITNESS_HIGH_WATERMARKS));
    return (struct intent){INTENT_RUN, .number = last_run_ns / NS_PER_MS,
                           .old = span_of(pool_adopt(&site->pool, buffer_take(&times)))};
}

/* Kafka removes only the marker. If all is gone, the disk is not mounted. */
static bool kafka_has_run_in(struct site *site, const struct site_dir *dir, const struct intent *run)
{
    const char *key = key_of(site, dir);
    char *times = strstr(run->old.data, key);
    if (!times)
        return witness_ns(dir, WITNESS_RECOVERY_POINTS) > ns_of(run->time);

    times += strlen(key);
    for (size_t i = 0; i < WITNESS_COUNT; i++) {
        int64_t then = strtoll(times, &times, 10), now = witness_ns(dir, i);
        if (now != then && (now != 0 || (i == WITNESS_MARKER && check_access(dir->fd, META_FILE, F_OK) == 0)))
            return true;
    }
    return false;
}

static int add_to_stamp(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                        void *stamp)
{
    (void)site;
    struct partition_name name;
    enum file_kind kind = file_name_parse(entry.name).kind;
    if (!is_kafkas_own(at.path, status) || kind == FILE_DELETED || kind == FILE_CLEANED ||
        text_equal(at.path, LOCK_FILE) || text_equal(at.path, MARKER_FILE))
        return 0;
    if (S_ISDIR(status->st_mode))
        return partition_name_parse(at.path, &name) && name.state != LOG_DELETE &&
               check_access(entry.dir_fd, entry.name, R_OK | X_OK) == 0;

    *(uint64_t *)stamp += stamp_of_file(at.path, status, (uint64_t)status->st_size);
    return 0;
}

int64_t stamp_of_all_files(struct site *site)
{
    uint64_t stamp = 0;
    for (size_t i = 0; i < site->dir_count; i++)
        if (site->dirs[i].fd >= 0)
            site_walk(site, site_location(site, i, ""), add_to_stamp, &stamp);
    site->result.failure[0] = '\0';
    return (int64_t)stamp;
}

bool intents_are_stale(struct site *site)
{
    const struct intents *intents = site->intents;
    for (const struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
        if (intents->all.count > 0 && dir->fd >= 0 && kafka_has_run_in(site, dir, &intents->all.items[0]))
            return true;
    return intents->is_damaged;
}

/* A lost record of a mode or an owner costs no data, and a dir may have a million. The end of the step syncs them. */
static bool can_wait(enum intent_kind kind)
{
    return kind == INTENT_MODE || kind == INTENT_OWNER;
}

int intents_keep(struct site *site, size_t count)
{
    struct intents *intents = site->intents;
    if (!intents->dir)
        return 0;

    struct location at = {intents->dir->path, intents->name};
    bool must_sync = count == intents->all.count || !can_wait(intents->all.items[count].kind);
    off_t size = count < intents->all.count ? intents->all.items[count].byte : intents->size;
    if (ftruncate(intents->fd, size) < 0 || (must_sync && fsync(intents->fd) < 0))
        return site_fail_at(site, -errno, "written", at);

    intents->size = size;
    intents->all.count = count;
    intents->is_torn = false;
    if (count == 0) {
        intents->is_damaged = false;
        unlinkat(intents->dir->fd, intents->name, 0);
        close_fd(&intents->fd);
        intents->dir = NULL;
    }
    return 0;
}

static uint64_t room_in(const struct site_dir *dir)
{
    struct statvfs fs;
    if (dir->fd < 0 || check_access(dir->fd, ".", W_OK | X_OK) < 0 || fstatvfs(dir->fd, &fs) < 0)
        return 0;
    return fs.f_files > 0 && fs.f_favail == 0 ? 1 : 2 + (uint64_t)fs.f_bavail * fs.f_frsize;
}

static struct site_dir *dir_with_most_room(struct site *site)
{
    struct site_dir *best = site->dirs;
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
        if (room_in(dir) > room_in(best))
            best = dir;
    return best;
}

static int create(struct site *site, struct intents *intents)
{
    struct site_dir *dir = dir_with_most_room(site);
    for (const struct site_dir *other = site->dirs; other < site->dirs + site->dir_count; other++)
        if (other->fd >= 0)
            unlinkat(other->fd, intents->name, 0);

    /* It holds what the files held that were replaced, none of which is secret. The gate must be able to read it. */
    intents->fd = openat(dir->fd, intents->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (intents->fd < 0 || sync_dir(dir->fd) < 0)
        return site_fail_at(site, -errno, "made", (struct location){dir->path, intents->name});
    intents->dir = dir;
    return 0;
}

static int append(struct site *site, struct intent intent)
{
    struct intents *intents = site->intents;
    assert(intents->dir);
    if (intent_is_mark(&intent) || intent.kind == INTENT_OWNER)
        clock_gettime(CLOCK_REALTIME, &intent.time);

    cleanup(free_pointer) char *line = format_line(&intent);
    int r = lseek(intents->fd, intents->size, SEEK_SET) < 0 ? -errno : write_all(intents->fd, line, strlen(line));
    if (r == 0 && !can_wait(intent.kind) && fsync(intents->fd) < 0)
        r = -errno;
    if (r < 0) {
        site_fail_at(site, r, "written", (struct location){intents->dir->path, intents->name});
        intents->is_torn = true;
        intents_keep(site, intents->all.count);
        return r;
    }

    intent.byte = intents->size;
    intents->size += (off_t)strlen(line);
    ARRAY_PUSH(intents->all, intent);
    return 0;
}

/* Earlier runs are given up if they can no longer be taken back, or if they hold the journal on a full disk. */
static int begin_run(struct site *site)
{
    struct intents *intents = site->intents;
    bool is_cramped =
        intents->dir && room_in(intents->dir) < ROOM_TO_GO_ON && room_in(dir_with_most_room(site)) >= ROOM_TO_GO_ON;
    int r = intents_are_stale(site) || is_cramped ? intents_keep(site, 0) : 0;
    const struct intent *last = intents_last(intents);
    if (r < 0 || (last && last->kind != INTENT_END))
        return r;

    if (!intents->dir)
        r = create(site, intents);
    return r < 0 ? r : append(site, start_of_run(site));
}

int intents_push(struct site *site, struct intent intent)
{
    struct intents *intents = site->intents;
    if (!intents)
        return 0;

    int r = intents->is_torn ? intents_keep(site, intents->is_damaged ? 0 : intents->all.count) : 0;
    if (r == 0 && (!intents->is_in_step || intents->all.count == 0))
        r = begin_run(site);
    if (r == 0)
        r = append(site, intent);
    if (r == 0)
        intents->is_in_step = !intent_is_mark(&intent);
    return r;
}
