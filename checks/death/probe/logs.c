#include <kwarden/broker_log.h>

#include "death/probe/journal.h"
#include "format/log4j.h"
#include "jvm/probe/command.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/safe_open.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ROTATIONS 3
#define MAX_NAMES 100000

/* An hs_err file has the command line near its top, and the environment further down. */
#define CRASH_HEAD_BYTES 262144
#define CRASH_SUMMARY_ENDS "\n-----"

/* Copies of one log are written within this of each other. */
#define SAME_MOMENT_MS 5000

/* Puts the end of the file in front of the text that the log has already. */
static int prepend_end(int fd, size_t max_bytes, struct broker_log *log)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;

    cleanup(buffer_done) struct buffer end = {0};
    size_t wanted = (size_t)MIN((uint64_t)status.st_size, max_bytes - log->text.size);
    off_t start = status.st_size - (off_t)wanted;
    ssize_t size = read_at(fd, buffer_reserve(&end, wanted + log->text.size), wanted, start);
    if (size < 0)
        return (int)size;

    /* After copytruncate, a file may begin with a hole, which a whole line follows. */
    const char *newline = start > 0 && size > 0 && end.data[0] ? memchr(end.data, '\n', (size_t)size) : NULL;
    size_t skip = newline ? (size_t)(newline + 1 - end.data) : 0;
    memmove(end.data, end.data + skip, (size_t)size - skip);
    buffer_commit(&end, (size_t)size - skip);
    if (log->text.size > 0)
        buffer_append(&end, log->text.data, log->text.size);
    else
        log->written_ms = clock_ms_of(status.st_mtim);

    struct buffer old = log->text;
    log->text = end;
    end = old;
    return start == 0;
}

/* Returns whether the whole file was read. */
static bool read_end(int fd, const char *path, size_t max_bytes, struct broker_log *log)
{
    int r = fd < 0 ? fd : prepend_end(fd, max_bytes, log);
    TEXT_COPY(log->origin, path);
    log->error = r < 0 ? -r : 0;
    close_fd(&fd);
    return r > 0;
}

static bool is_compressed(const char *name)
{
    static const char *const suffixes[] = {".gz", ".zip", ".bz2", ".xz", ".zst"};
    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
        if (text_ends_with(name, suffixes[i]))
            return true;
    return false;
}

/* The file whose name is the prefix, then a digit and anything, and that was last written before `*written_ms`. */
static const char *newest_before(struct pool *pool, const char *prefix, const char *marks, int64_t *written_ms)
{
    const char *parent = path_parent(pool, prefix), *start = path_last_name(prefix), *newest = NULL;
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, parent);
    int64_t newest_ms = 0;
    size_t count = 0;
    for (const struct dirent *entry; dir && count++ < MAX_NAMES && (entry = next_entry(dir));) {
        if (!text_starts_with(entry->d_name, start) || is_compressed(entry->d_name))
            continue;

        struct stat status;
        const char *rest = entry->d_name + strlen(start);
        if (strspn(rest + strspn(rest, marks), "0123456789") == 0 || fstatat(dirfd(dir), entry->d_name, &status, 0) < 0)
            continue;
        if (clock_ms_of(status.st_mtim) > newest_ms && clock_ms_of(status.st_mtim) < *written_ms) {
            newest_ms = clock_ms_of(status.st_mtim);
            newest = path_join(pool, parent, entry->d_name);
        }
    }
    *written_ms = newest_ms;
    return newest;
}

/* A run's last lines may be split over two files, or all be in one that logrotate has just moved aside. */
static void read_with_rotated(const char *path, size_t max_bytes, struct broker_log *log)
{
    cleanup(pool_done) struct pool pool = {0};
    bool wants_more = read_end(open_regular(AT_FDCWD, path), path, max_bytes, log) || log->error == ENOENT;
    int64_t before_ms = INT64_MAX;
    for (unsigned count = 0; wants_more && count < MAX_ROTATIONS; count++) {
        const char *older = newest_before(&pool, path, ".-", &before_ms);
        cleanup(close_fd) int fd = older ? open_regular(AT_FDCWD, older) : -ENOENT;
        wants_more = fd >= 0 && prepend_end(fd, max_bytes, log) > 0;
    }
    if (log->text.size > 0)
        log->error = 0;
}

/* A copy that only root can read is of use too. But root follows no link that another user may have planted. */
static int open_as_caller(const char *path)
{
    cleanup(pool_done) struct pool pool = {0};
    struct stat status;
    bool is_diverted;
    cleanup(close_fd) int dir_fd = safe_open_dir(path_parent(&pool, path), &is_diverted);
    if (dir_fd < 0 || is_diverted || fstatat(dir_fd, path_last_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(status.st_mode) || status.st_nlink > 1)
        return -1;
    return openat(dir_fd, path_last_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static void read_named(const struct broker_log_job *job, struct broker_log *log)
{
    int fd = open_as_caller(job->only);
    user_assume(job->user);
    read_end(fd >= 0 ? fd : open_regular(AT_FDCWD, job->only), job->only, job->max_bytes, log);
}

struct places {
    struct jvm_command command;
    const char *home, *logs_dir; /* NULL where they are not known. */
    struct pool pool;
};

static void places_done(struct places *places)
{
    jvm_command_done(&places->command);
    pool_done(&places->pool);
}

static const char *find_value(const void *context, const char *name, bool is_variable)
{
    const struct places *places = context;
    if (!is_variable && text_equal(name, "kafka.logs.dir"))
        return places->logs_dir;
    if (!is_variable)
        return jvm_options_property(&places->command.options, name);

    const char *value = environment_get(&places->command.environment, span_of(name));
    return *value && word_is_known(value) ? value : NULL;
}

/* As kafka-run-class.sh does. */
static void find_places(const struct jvm_job *job, struct places *places)
{
    cleanup(free_pointer) struct jvm_fact *fact = xcalloc(1, sizeof(*fact));
    if (jvm_command_find(job, &places->command, fact))
        places->home = jvm_home_of(&places->pool, fact->libs);

    places->logs_dir = jvm_options_property(&places->command.options, "kafka.logs.dir");
    if (!places->logs_dir)
        places->logs_dir = find_value(places, "LOG_DIR", true);
    if (!places->logs_dir && places->home)
        places->logs_dir = path_join(&places->pool, places->home, "logs");
}

static void list_logging_configs(struct places *places, const char *properties, struct words *out)
{
    static const char *const keys[] = {"log4j2.configurationFile", "log4j.configurationFile", "log4j.configuration"};
    static const char *const names[] = {"log4j.properties", "log4j2.yaml", "log4j2.properties", "log4j2.xml"};
    struct pool *pool = &places->pool;
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        const char *url = jvm_options_property(&places->command.options, keys[i]);
        if (url)
            ARRAY_PUSH(out->all, url + (text_starts_with(url, "file:") ? strlen("file:") : 0));
    }

    /* Apache's place, and Confluent's. */
    for (size_t i = 0; places->home && i < ARRAY_SIZE(names); i++)
        ARRAY_PUSH(out->all, pool_printf(pool, "%s/config/%s", places->home, names[i]));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        ARRAY_PUSH(out->all, path_join(pool, path_parent(pool, properties), names[i]));
}

static const char *find_server_log(struct places *places, const char *properties)
{
    cleanup(words_done) struct words configs = {0};
    cleanup(buffer_done) struct buffer text = {0};
    const char *path = NULL;
    list_logging_configs(places, properties, &configs);
    for (size_t i = 0; i < configs.all.count; i++) {
        if (read_bounded(AT_FDCWD, configs.all.items[i], PROPERTIES_MAX_BYTES, &text) == 0) {
            path = log4j_server_log(&places->pool, configs.all.items[i], text.data,
                                    (struct log4j_lookup){find_value, places});
            break;
        }
    }
    return path || !places->logs_dir ? path : path_join(&places->pool, places->logs_dir, "server.log");
}

/* The JVM writes it to its working directory, or to /tmp if it cannot. Anybody can put a file there. */
static void read_crash_summary(const struct config_job *config, struct broker_log *log)
{
    const char *const dirs[] = {config->working_dir, "/tmp"};
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
        struct stat status;
        int64_t written_ms = INT64_MAX;
        const char *path = newest_before(&pool, path_join(&pool, dirs[i], "hs_err_pid"), "", &written_ms);
        cleanup(close_fd) int fd = path && written_ms > log->written_ms ? open_regular(AT_FDCWD, path) : -ENOENT;
        cleanup(free_pointer) char *head = xcalloc(1, CRASH_HEAD_BYTES + 1);
        if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
            read_at(fd, head, CRASH_HEAD_BYTES, 0) < 0)
            continue;

        const char *end = strstr(head, CRASH_SUMMARY_ENDS), *arguments = strstr(head, " kafka.Kafka ");
        if (!end || !arguments || !strstr(arguments, path_last_name(config->path)))
            continue;

        buffer_clear(&log->text);
        buffer_append(&log->text, head, (size_t)(end + 1 - head));
        TEXT_COPY(log->origin, path);
        log->written_ms = written_ms;
    }
}

static void read_files(const struct broker_log_job *job, struct broker_logs *out)
{
    const struct config_job *config = job->java.config;
    cleanup(places_done) struct places places = {0};
    struct pool *pool = &places.pool;
    find_places(&job->java, &places);

    const char *server = job->server_log ? job->server_log : find_server_log(&places, config->path);
    if (server)
        read_with_rotated(path_absolute(pool, config->working_dir, server), job->max_bytes,
                          &out->all[BROKER_LOG_SERVER]);

    const char *console = job->output;
    if (!console && places.logs_dir)
        console = path_absolute(pool, config->working_dir, path_join(pool, places.logs_dir, "kafkaServer.out"));
    if (console)
        read_end(open_regular(AT_FDCWD, console), console, job->max_bytes, &out->all[BROKER_LOG_CONSOLE]);
    read_crash_summary(config, &out->all[BROKER_LOG_CRASH]);
}

void broker_logs_read_journal(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out)
{
    *out = (struct broker_logs){0};
    if (job->unit && !job->only)
        journal_read_run(job, sink, out);
}

void broker_logs_read_files(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out)
{
    probe_step(sink, "reading the broker's log");
    if (job->only) {
        read_named(job, &out->all[BROKER_LOG_SERVER]);
    } else {
        user_assume(job->user);
        read_files(job, out);
    }
}

const struct broker_log *broker_logs_best(const struct broker_logs *logs)
{
    int64_t newest_ms = 0;
    for (size_t i = 0; i < BROKER_LOG_CRASH; i++)
        if (logs->all[i].text.size > 0)
            newest_ms = MAX(newest_ms, logs->all[i].written_ms);

    const struct broker_log *best = NULL;
    for (const struct broker_log *log = logs->all; log < logs->all + BROKER_LOG_CRASH; log++)
        if (log->written_ms + SAME_MOMENT_MS >= newest_ms && log->text.size > (best ? best->text.size : 0))
            best = log;
    return best;
}

void broker_logs_done(struct broker_logs *logs)
{
    for (size_t i = 0; i < BROKER_LOG_KINDS; i++)
        buffer_done(&logs->all[i].text);
}
