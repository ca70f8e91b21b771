#include "daemon/outlets.h"
#include "daemon/delivery.h"
#include "daemon/publisher.h"
#include "daemon/rounds.h"
#include "output/json.h"
#include "output/notify.h"
#include "output/prometheus.h"
#include "output/summary.h"
#include "state/latest.h"
#include "state/state_dir.h"

#include <config.h>

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/path.h>

#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#define STALE_AFTER_INTERVALS 3
#define STALE_AFTER_EXTRA_S 3

/* The daemon is ready with its first report. A disk that holds that up must not also fail the unit's start. */
#define LATEST_READY_MS 10000

enum file_kind { FILE_LATEST, FILE_METRICS, FILE_COUNT };

struct file {
    struct daemon *daemon;
    enum file_kind kind;
    struct slot slot;
    struct errand errand;
    bool is_due;
    char problem[sizeof(((struct errand_fact *)NULL)->problem)];
};

struct outlets {
    struct file files[FILE_COUNT];
    uv_timer_t summary, ready;
    uint64_t status_digest;
};

json_t *outlets_document(const struct daemon *daemon)
{
    uint64_t interval_ms = daemon_settings(daemon)->interval_ms;
    int64_t lifetime_s = (int64_t)(STALE_AFTER_INTERVALS * interval_ms / 1000) + STALE_AFTER_EXTRA_S;
    json_t *document = json_of_report(&daemon->report);
    json_object_set_new(document, "agent",
                        json_pack("{s:s, s:s, s:o, s:I, s:o, s:I}", "version", PACKAGE_VERSION, "run_id",
                                  daemon->run_id, "started", json_of_time(daemon->started), "round",
                                  (json_int_t)daemon->round, "stale_after",
                                  json_of_time(daemon->report.time + lifetime_s), "report_seconds",
                                  (json_int_t)((daemon_settings(daemon)->report_interval_ms + 999) / 1000)));
    return document;
}

/* NULL for a file that is not wanted. */
static const char *path_of(struct pool *pool, const struct file *file)
{
    return file->kind == FILE_LATEST ? path_join(pool, file->daemon->run_dir, LATEST_FILE)
                                     : daemon_settings(file->daemon)->prometheus_file;
}

static void format(const struct file *file, struct buffer *out)
{
    if (file->kind == FILE_METRICS) {
        prometheus_format(&file->daemon->report, out);
        return;
    }
    cleanup(json_decrefp) json_t *document = outlets_document(file->daemon);
    cleanup(free_pointer) char *text = json_dumps(document, JSON_COMPACT);
    buffer_printf(out, "%s\n", text ? text : "");
}

static int write_in(int dir_fd, const char *name, const struct file *file)
{
    cleanup(buffer_done) struct buffer text = {0};
    format(file, &text);
    return atomic_file_write(
        &(struct atomic_file){dir_fd, name, {text.data, text.size}, 0644, (uid_t)-1, (gid_t)-1, .is_fleeting = true});
}

static void work(const void *argument, struct fact_sink *sink)
{
    const struct file *file = argument;
    cleanup(pool_done) struct pool pool = {0};
    const char *path = path_of(&pool, file), *dir = path_parent(&pool, path);

    int r = file->kind == FILE_LATEST ? state_dir_make(dir, &file->daemon->snapshot->user.user) : 0;
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter(dir);
    r = fd < 0 ? fd : write_in(fd, path_last_name(path), file);
    latest_send_result(sink, r, state_error_text(-r), fd >= 0 && !claim_is_vacant(fd, CLAIM_RUN_DIR));
}

/* A run dir in memory cannot hang, so once a worker has written there, the next reports need none. */
static bool write_directly(const struct file *file)
{
    const struct daemon *daemon = file->daemon;
    const struct claim *claim = &daemon->claims[CLAIM_RUN_DIR].held;
    return file->kind == FILE_LATEST && daemon->run_dir_is_in_memory && reading_is_known(file->errand.result.reading) &&
           claim_is_intact(claim) && write_in(claim->dir_fd, LATEST_FILE, file) == 0;
}

static void start_if_due(void *context)
{
    struct file *file = context;
    cleanup(pool_done) struct pool pool = {0};
    if (!file->is_due || file->slot.worker || !path_of(&pool, file))
        return;

    file->is_due = false;
    if (!write_directly(file))
        survey_start_in(&file->daemon->survey, &file->slot, task_for_errand(work, file, &file->errand));
}

static void on_ready(uv_timer_t *timer)
{
    uv_timer_stop(timer);
    notify("READY=1");
}

static void on_end(void *context)
{
    struct file *file = context;
    struct daemon *daemon = file->daemon;
    const char *problem = errand_problem(&file->errand);
    if (!text_equal(problem ? problem : "", file->problem))
        rounds_take_news(daemon);
    TEXT_COPY(file->problem, problem ? problem : "");

    if (file->kind == FILE_LATEST && !problem && !file->errand.result.claimed)
        daemon_renew_claim(daemon, CLAIM_RUN_DIR);
    if (file->kind == FILE_LATEST && uv_is_active((uv_handle_t *)&daemon->outlets->ready))
        on_ready(&daemon->outlets->ready);
    start_if_due(file);
}

static void log_summary(struct daemon *daemon)
{
    static const int priorities[] = {[STATUS_OK] = LOG_INFO,
                                     [STATUS_WARNING] = LOG_WARNING,
                                     [STATUS_CRITICAL] = LOG_ERR,
                                     [STATUS_UNKNOWN] = LOG_WARNING};
    cleanup(pool_done) struct pool pool = {0};
    const struct report *report = &daemon->report;
    journal_add(&daemon->journal, priorities[report->status], MESSAGE_SUMMARY, report, NULL, "%s%s%s",
                summary_of_report(&pool, report), report->dirs.count > 0 ? "; " : "", summary_of_dirs(&pool, report));
}

static void on_summary(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    log_summary(daemon);
    journal_flush(&daemon->journal);
    delivery_request(daemon);
    publisher_request(daemon);
}

void outlets_publish(struct daemon *daemon)
{
    struct outlets *outlets = daemon->outlets;
    uint64_t interval_ms = daemon_settings(daemon)->report_interval_ms;
    for (struct file *file = outlets->files; file < outlets->files + FILE_COUNT; file++) {
        file->is_due = true;
        start_if_due(file);
    }
    if (!uv_is_active((uv_handle_t *)&outlets->summary)) {
        uv_timer_start(&outlets->summary, on_summary, interval_ms, interval_ms);
        log_summary(daemon);
    }
    journal_flush(&daemon->journal);

    cleanup(pool_done) struct pool pool = {0};
    const char *status = summary_of_report(&pool, &daemon->report);
    if (text_digest(status) != outlets->status_digest)
        notify_status(status);
    outlets->status_digest = text_digest(status);
}

void outlets_restart(struct daemon *daemon)
{
    uv_timer_stop(&daemon->outlets->summary);
}

void outlets_add_findings(const struct daemon *daemon, struct report *report)
{
    for (const struct file *file = daemon->outlets->files; file < daemon->outlets->files + FILE_COUNT; file++)
        if (file->problem[0] && path_of(&report->pool, file))
            daemon_note(daemon, report, FINDING_REPORT_UNWRITTEN, path_of(&report->pool, file),
                        "It cannot be written: %s.", file->problem);
}

void outlets_begin(struct daemon *daemon)
{
    struct outlets *outlets = daemon->outlets = xcalloc(1, sizeof(*outlets));
    for (enum file_kind kind = 0; kind < FILE_COUNT; kind++)
        outlets->files[kind] = (struct file){daemon, kind, .slot = {NULL, on_end, start_if_due, &outlets->files[kind]}};
    daemon_init_timer(daemon, &outlets->summary);
    daemon_init_timer(daemon, &outlets->ready);
    uv_timer_start(&outlets->ready, on_ready, LATEST_READY_MS, 0);
}

void outlets_end(struct daemon *daemon)
{
    for (enum file_kind kind = 0; kind < FILE_COUNT; kind++)
        errand_done(&daemon->outlets->files[kind].errand);
    free(daemon->outlets);
}
