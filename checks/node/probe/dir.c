/* One log dir, from the cheapest look to the dearest. Each fact is sent as soon as it is known, in case the next hangs.
 */
#include "node/probe/filesystem.h"
#include "node/probe/lock.h"
#include "node/probe/scan.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MARKER_FILE ".kafka_cleanshutdown"
#define PROGRESS_INTERVAL_NS 25000000
#define NS_PER_SECOND 1000000000
#define MAX_REPAIR_WAITS (30 * (NS_PER_SECOND / PROGRESS_INTERVAL_NS))

/* Finds the last thing on the way to the dir that can be looked at, which is where the trouble lies. */
static void explain_failure(const char *path, struct dir_fact *fact)
{
    cleanup(pool_done) struct pool pool = {0};
    struct stat status = {0};
    while (stat(path, &status) < 0 && !text_equal(path, "/"))
        path = path_parent(&pool, path);

    fact->uid = status.st_uid;
    fact->mode = status.st_mode;
    fact->creatable =
        fact->reading.error == ENOENT && S_ISDIR(status.st_mode) && check_access(AT_FDCWD, path, W_OK | X_OK) == 0;
    TEXT_COPY(fact->closed_dir, path);
}

static bool exists(int dir_fd, const char *name)
{
    return check_access(dir_fd, name, F_OK) == 0;
}

static int describe_dir(int fd, struct dir_fact *fact)
{
    /* Looking up "." takes the right to search the dir, which opening it does not. */
    struct stat status;
    if (fstatat(fd, ".", &status, 0) < 0)
        return -errno;

    fact->device = status.st_dev;
    fact->inode = status.st_ino;
    fact->uid = status.st_uid;
    fact->mode = status.st_mode;
    fact->has_marker = exists(fd, MARKER_FILE);
    fact->has_metadata_log = exists(fd, METADATA_LOG_NAME);
    return 0;
}

static int open_log_dir(const char *path, const struct place_fact *place, struct dir_fact *fact)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    fact->reading = reading_of(fd < 0 ? -errno : describe_dir(fd, fact));
    if (fact->reading.error == 0)
        return fd;

    close_fd(&fd);
    if (place->real_path[0])
        explain_failure(place->real_path, fact);

    /* Kafka cannot make a directory through a link that leads nowhere. */
    struct stat status;
    fact->creatable &= lstat(path, &status) < 0;
    return -fact->reading.error;
}

static void probe_meta(int dir_fd, struct fact_sink *sink)
{
    cleanup(buffer_done) struct buffer text = {0};
    struct meta_fact fact = {.reading = reading_of(read_bounded(dir_fd, META_FILE, META_MAX_BYTES, &text))};
    if (fact.reading.error == 0) {
        struct span contents = {text.data, text.size};
        meta_parse(contents, &fact.meta);
        fact.remains = identity_salvage(contents);
        fact.contents_digest = span_digest(contents);
    }
    if (read_bounded(dir_fd, META_FILE ".tmp", META_MAX_BYTES, &text) == 0)
        fact.leftover = identity_salvage((struct span){text.data, text.size});

    struct stat status;
    fact.is_link = fstatat(dir_fd, META_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
    if (fstatat(dir_fd, META_FILE, &status, 0) == 0) {
        fact.uid = status.st_uid;
        fact.mode = status.st_mode;
    }
    FACT_SEND(sink, FACT_META, &fact);
}

/* A repair holds the lock for a moment, and the dir is to be judged as it leaves it. */
static struct lock_fact probe_lock(int dir_fd, struct fact_sink *sink)
{
    probe_step(sink, "asking who holds its lock");
    struct lock_fact lock = lock_examine(dir_fd);
    for (int waits = 0; lock.held_for_repair && waits < MAX_REPAIR_WAITS; waits++) {
        probe_step(sink, "waiting for a repair to finish");
        nanosleep(&(struct timespec){.tv_nsec = PROGRESS_INTERVAL_NS}, NULL);
        lock = lock_examine(dir_fd);
    }
    FACT_SEND(sink, FACT_LOCK, &lock);
    return lock;
}

static void probe_filesystem(int dir_fd, const struct place_fact *place, struct fact_sink *sink)
{
    probe_step(sink, "asking for its free space");
    struct space_fact space = filesystem_space(dir_fd, place);
    FACT_SEND(sink, FACT_SPACE, &space);

    probe_step(sink, "asking for its error counters");
    struct health_fact health = filesystem_health(dir_fd, place);
    FACT_SEND(sink, FACT_HEALTH, &health);
}

static void *run_scan(void *scan)
{
    scan_contents(scan);
    return NULL;
}

/* Reports progress for as long as the scan makes any, until it ends. */
static void follow_scan(struct scan *scan, pthread_t thread)
{
    static const char doing[] = "reading its files";
    probe_step(scan->sink, doing);
    for (unsigned long reported = 0;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += PROGRESS_INTERVAL_NS;
        deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
        deadline.tv_nsec %= NS_PER_SECOND;
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return;

        unsigned long progress = atomic_load(&scan->progress);
        if (progress != reported) {
            scan_send_totals(scan);
            probe_step(scan->sink, doing);
        }
        reported = progress;
    }
}

/*
 * The write runs beside the scan, so that a frozen disk still gets its contents reported. It runs on the thread that
 * reports progress, so that a long scan cannot hide a write that hangs.
 */
static void write_and_scan(struct scan *scan)
{
    pthread_t thread;
    probe_step(scan->sink, "writing a test file");
    bool threaded = pthread_create(&thread, NULL, run_scan, scan) == 0;

    struct write_fact write = filesystem_try_write(scan->dir_fd);
    FACT_SEND(scan->sink, FACT_WRITE, &write);

    if (threaded) {
        follow_scan(scan, thread);
    } else {
        probe_step(scan->sink, "reading its files");
        scan_contents(scan);
    }
}

void probe_dir(const struct dir_job *job, const struct place_fact *place, struct fact_sink *sink)
{
    struct dir_fact dir = {0};
    probe_step(sink, "opening it");
    cleanup(close_fd) int fd = open_log_dir(job->path, place, &dir);
    FACT_SEND(sink, FACT_DIR, &dir);
    if (fd < 0)
        return;

    struct lock_fact lock = probe_lock(fd, sink);

    probe_step(sink, "reading " META_FILE);
    probe_meta(fd, sink);

    probe_filesystem(fd, place, sink);

    struct scan scan = {
        .job = job,
        .sink = sink,
        .dir_fd = fd,
        .uid = geteuid(),
        .clean = dir.has_marker,
        .live = lock.held,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    write_and_scan(&scan);
}
