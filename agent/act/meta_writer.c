#include "act/meta_writer.h"
#include "output/audit.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>
#include <kwarden/safe_open.h>

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NEW_FILE_MODE 0644
#define MAX_BACKUPS_IN_A_SECOND 1000

struct written_fact {
    uint32_t index;
    char backup[64];
    char failure[200];
};

struct written_facts {
    struct job_result job;
    ARRAY(struct written_fact) dirs;
};

enum { FACT_WRITTEN = FIRST_OWN_FACT };

/* One dir, in the worker. */
struct locked_dir {
    int dir_fd, lock_fd;
    bool has_old;
    struct buffer old;
    struct stat old_status;
    char label[SELINUX_LABEL_MAX_BYTES];
    size_t label_size;
    struct written_fact result;
};

PRINTF_LIKE(2) static bool fail(struct locked_dir *place, const char *format, ...)
{
    cleanup(pool_done) struct pool pool = {0};
    va_list arguments;
    va_start(arguments, format);
    TEXT_COPY(place->result.failure, pool_vprintf(&pool, format, arguments));
    va_end(arguments);
    return false;
}

static bool open_and_lock(const struct meta_writes *writes, const char *path, struct locked_dir *place)
{
    struct stat status;
    bool diverted;
    place->dir_fd = safe_open_dir(path, &diverted);
    if (place->dir_fd < 0 || fstat(place->dir_fd, &status) < 0)
        return fail(place, "The dir cannot be opened: %s", error_text(place->dir_fd < 0 ? -place->dir_fd : errno));
    if (geteuid() == 0 && diverted)
        return fail(place,
                    "The way to the dir leads through a link that root does not own, and root does not follow it");
    if (geteuid() != 0 && geteuid() != status.st_uid && writes->user->viewpoint != VIEW_BROKER)
        return fail(place, "The dir belongs to uid %u, and the file would not. Run this as root, or pass --user",
                    status.st_uid);

    place->lock_fd = lock_take_for_repair(place->dir_fd, writes->may_create_lock);
    if (place->lock_fd == -EBUSY)
        return fail(place, "Another process has taken the dir's lock");
    if (place->lock_fd < 0 && !(place->lock_fd == -ENOENT && !writes->may_create_lock))
        return fail(place, "The dir's .lock cannot be taken: %s", error_text(-place->lock_fd));
    return true;
}

static bool read_old(const struct meta_fact *seen, struct locked_dir *place)
{
    cleanup(close_fd) int fd =
        openat(place->dir_fd, META_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int r = fd < 0 || fstat(fd, &place->old_status) < 0 ? -errno : require_regular(place->old_status.st_mode);
    if (r == 0)
        r = read_open(fd, (uint64_t)place->old_status.st_size, META_MAX_BYTES, &place->old);
    if (r < 0 && r != -ENOENT)
        return fail(place, "The old file cannot be kept: %s", r == -ELOOP ? "It is a symbolic link" : error_text(-r));

    place->has_old = r == 0;
    if (place->has_old != reading_is_known(seen->reading) ||
        (place->has_old && span_digest((struct span){place->old.data, place->old.size}) != seen->contents_digest))
        return fail(place, "The file has changed since it was examined");

    ssize_t size = place->has_old ? fgetxattr(fd, SELINUX_XATTR, place->label, sizeof(place->label)) : 0;
    place->label_size = size > 0 ? (size_t)size : 0;
    return true;
}

/* The old file's attributes carry over only if it was the broker's own. Root writes as any owner. */
static struct atomic_file file_like_old(const struct locked_dir *place, const char *name, struct span contents)
{
    const struct stat *old = &place->old_status;
    struct atomic_file file = {place->dir_fd, name, contents, NEW_FILE_MODE, (uid_t)-1, (gid_t)-1, {0}, false};
    struct stat dir;
    if (place->has_old && (geteuid() == 0 || geteuid() == old->st_uid)) {
        file.mode = (old->st_mode & 0666) | S_IRUSR;
        file.label = (struct span){place->label, place->label_size};
        file.owner = old->st_uid;
        file.group = geteuid() == 0 || group_member(old->st_gid) ? old->st_gid : (gid_t)-1;
    } else if (geteuid() == 0 && fstat(place->dir_fd, &dir) == 0) {
        file.owner = dir.st_uid;
        file.group = dir.st_gid;
    }
    return file;
}

/* The temporary file of a backup has the time in its name, so the next write would not come across it. */
static void remove_unfinished_backups(int dir_fd)
{
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));)
        if (text_starts_with(entry->d_name, "." META_FILE ".") &&
            text_ends_with(entry->d_name, ".bak" ATOMIC_FILE_SUFFIX))
            unlinkat(dir_fd, entry->d_name, 0);
}

/* Kafka ignores a plain file in a log dir, whatever its name. */
static int keep_old(struct locked_dir *place)
{
    char name[sizeof(place->result.backup)], stamp[24] = "";
    struct stat status;
    struct tm utc;
    if (gmtime_r(&(time_t){time(NULL)}, &utc))
        strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", &utc);

    for (int count = 0; count < MAX_BACKUPS_IN_A_SECOND; count++) {
        snprintf(name, sizeof(name), META_FILE ".%s-%d.bak", stamp, count);
        if (fstatat(place->dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            continue;

        struct atomic_file backup = file_like_old(place, name, (struct span){place->old.data, place->old.size});
        int r = errno == ENOENT ? atomic_file_write(&backup) : -errno;
        if (r == 0)
            TEXT_COPY(place->result.backup, name);
        return r;
    }
    return -EEXIST;
}

static bool replace(const struct meta_write *write, struct locked_dir *place)
{
    remove_unfinished_backups(place->dir_fd);
    int r = place->has_old ? keep_old(place) : 0;
    if (r < 0)
        return fail(place, "The old bytes could not be kept, so the file is as it was: %s", strerror(-r));

    cleanup(free_pointer) char *text = identity_to_meta_text(&write->identity);
    struct atomic_file file = file_like_old(place, META_FILE, span_of(text));
    r = atomic_file_write(&file);
    return r == 0 || fail(place, "The write failed, and the file is either as it was or wholly new: %s", strerror(-r));
}

static void write_files(const void *input, struct fact_sink *sink)
{
    const struct meta_writes *writes = input;
    cleanup(free_pointer) struct locked_dir *dirs = xcalloc(writes->all.count, sizeof(*dirs));
    uid_t caller = getuid();
    user_assume(&writes->user->user);

    /* The locks are held until this worker ends. */
    for (uint32_t i = 0; i < writes->all.count; i++) {
        probe_step(sink, "taking its lock");
        dirs[i].result.index = i;
        if (!open_and_lock(writes, writes->all.items[i].dir, &dirs[i]) ||
            !read_old(writes->all.items[i].seen, &dirs[i])) {
            FACT_SEND(sink, FACT_WRITTEN, &dirs[i].result);
            return;
        }
    }
    for (size_t i = 0; i < writes->all.count; i++) {
        const struct meta_write *write = &writes->all.items[i];
        probe_step(sink, "writing " META_FILE);
        bool done = replace(write, &dirs[i]);
        FACT_SEND(sink, FACT_WRITTEN, &dirs[i].result);
        if (!done)
            return;
        audit_to_journal(&(struct audit){writes->command, caller, write->dir, &write->identity, dirs[i].result.backup});
    }
}

static bool check_written(const void *section, void *fact)
{
    struct written_fact *written = fact;
    (void)section;
    TEXT_END(written->backup);
    TEXT_END(written->failure);
    return true;
}

static const struct fact_row rows[] = {
    {FACT_LIST(FACT_WRITTEN, written_facts, dirs, MAX_DIRS), .check = check_written}};
static const struct fact_table table = {FACT_TABLE(written_facts, rows)};

static void take_result(struct meta_writes *writes, const struct written_fact *result)
{
    struct meta_write *write = &writes->all.items[result->index];
    write->done = !result->failure[0];
    write->failure = write->done ? NULL : pool_printf(&writes->pool, "%s.", result->failure);
    write->backup = result->backup[0] ? path_join(&writes->pool, write->dir, result->backup) : NULL;
    if (write->done)
        audit_to_stderr(&(struct audit){writes->command, getuid(), write->dir, &write->identity, result->backup});
}

/* Like Kafka's own, it is not reserved, and does not start with a dash, which tools would take for an option. */
static bool draw_directory_id(struct identity *identity)
{
    struct uuid *id = &identity->directory_id;
    do {
        if (getrandom(id->bytes, sizeof(id->bytes), 0) != sizeof(id->bytes))
            return false;
    } while (uuid_is_reserved(id) || uuid_to_text(id).text[0] == '-');
    identity->has_directory_id = true;
    return true;
}

bool meta_writes_apply(struct meta_writes *writes)
{
    struct meta_write *end = writes->all.items + writes->all.count;
    for (struct meta_write *write = writes->all.items; write < end; write++) {
        if (write->needs_new_directory_id && !draw_directory_id(&write->identity)) {
            write->failure = "The kernel gave no random bytes for a directory id.";
            return false;
        }
    }

    struct written_facts facts = {0};
    cleanup(job_done) struct job job = {.name = "write_meta",
                                        .run = write_files,
                                        .input = writes,
                                        .table = &table,
                                        .facts = &facts,
                                        .deadline_ms = writes->deadline_ms};
    job_run(&job);
    for (size_t i = 0; i < facts.dirs.count && facts.dirs.items[i].index < writes->all.count; i++)
        take_result(writes, &facts.dirs.items[i]);
    facts_clear(&table, &facts);

    for (struct meta_write *write = writes->all.items; write < end; write++) {
        if (!write->done && job.result.state != JOB_DONE)
            write->failure = "The write did not finish. The file is either as it was or wholly new: run this again.";
        if (!write->done)
            return false;
    }
    return true;
}

void meta_writes_done(struct meta_writes *writes)
{
    free(writes->all.items);
    pool_done(&writes->pool);
}

bool repair_apply(const struct snapshot *snapshot, const struct repair_plan *plan, struct meta_writes *writes)
{
    assert(plan->refusals.count == 0 && plan->steps.count > 0);
    writes->user = &snapshot->user;
    writes->may_create_lock = true;
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct repair_step *step = &plan->steps.items[i];
        ARRAY_PUSH(writes->all,
                   (struct meta_write){pool_printf(&writes->pool, "%s", snapshot->node.dirs[step->dir].path),
                                       step->identity, step->needs_new_directory_id,
                                       .seen = &snapshot->dirs[step->dir].meta});
    }
    return meta_writes_apply(writes);
}
