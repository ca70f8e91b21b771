/* The daemon's life: its claims, its parts, the service manager, and its end. */
#include "daemon/daemon.h"
#include "daemon/connectors.h"
#include "daemon/delivery.h"
#include "daemon/inputs.h"
#include "daemon/lookout.h"
#include "daemon/outlets.h"
#include "daemon/pinner.h"
#include "daemon/publisher.h"
#include "daemon/reload.h"
#include "daemon/rounds.h"
#include "daemon/triggers.h"
#include "daemon/verdict.h"
#include "daemon/watches.h"
#include "output/log.h"
#include "output/notify.h"
#include "state/state_dir.h"

#include <config.h>

#include <kwarden/clock.h>
#include <kwarden/io.h>

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <syslog.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 60000

static const int stop_signals[] = {SIGTERM, SIGINT};

uint64_t daemon_uptime_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec + 1;
}

/* The jitter keeps a fleet from returning to a server all at once. */
uint64_t daemon_retry_ms(const struct daemon *daemon, unsigned failures)
{
    uint64_t longest_ms = MIN(LONGEST_PAUSE_MS, MAX(daemon_settings(daemon)->report_interval_ms, FIRST_PAUSE_MS));
    uint64_t ms = MIN((uint64_t)FIRST_PAUSE_MS << MIN(failures - 1, 16), longest_ms);
    return ms - clock_now_us() % (ms / 4);
}

void daemon_init_timer(struct daemon *daemon, uv_timer_t *timer)
{
    uv_timer_init(daemon_loop(daemon), timer);
    timer->data = daemon;
}

void daemon_note(const struct daemon *daemon, struct report *report, enum finding_id id, const char *subject,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_note(report, daemon_settings(daemon)->policies, id, subject, pool_vprintf(&report->pool, format, arguments));
    va_end(arguments);
}

static const char *claimed_path(const struct daemon *daemon, enum claim_kind kind)
{
    return kind == CLAIM_STATE_DIR ? daemon->target.state_dir : daemon->run_dir;
}

static void work_on_claim(const void *argument, struct fact_sink *sink)
{
    const struct dir_claim *claim = argument;
    const char *path = claimed_path(claim->daemon, claim->kind);
    int r = state_dir_make(path, &claim->daemon->snapshot->user.user);
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter(path);
    errand_send_result(sink, fd < 0 ? fd : claim_prepare(fd, claim->kind), "");
}

/* The main process opens the files only once a worker has shown that the dir answers. */
static int take_claim(struct dir_claim *claim, int *holder)
{
    struct statfs fs;
    if (errand_problem(&claim->errand))
        return -EIO;

    claim_release(&claim->held);
    int r = claim_take(claimed_path(claim->daemon, claim->kind), claim->kind, &claim->held, holder);
    if (claim->kind == CLAIM_RUN_DIR)
        claim->daemon->run_dir_is_in_memory = fstatfs(claim->held.dir_fd, &fs) == 0 && fs.f_type == TMPFS_MAGIC;
    return r;
}

static void on_claim_prepared(void *claim)
{
    int holder;
    take_claim(claim, &holder);
}

void daemon_renew_claim(struct daemon *daemon, enum claim_kind kind)
{
    struct dir_claim *claim = &daemon->claims[kind];
    if (!claim->slot.worker)
        survey_start_in(&daemon->survey, &claim->slot, task_for_errand(work_on_claim, claim, &claim->errand));
}

/* Only another daemon is a reason not to run. Any other trouble with the dir becomes a finding when it is written. */
static bool claim_at_start(struct daemon *daemon, enum claim_kind kind)
{
    struct dir_claim *claim = &daemon->claims[kind];
    int pid = 0;
    survey_run(&daemon->survey, task_for_errand(work_on_claim, claim, &claim->errand));
    if (take_claim(claim, &pid) != -EBUSY)
        return true;

    cleanup(free_pointer) char *who = pid ? xasprintf("process %d", pid) : xstrdup("in another container");
    log_error("another daemon, %s, is already running on %s. One for another node needs its own agent.%s", who,
              claimed_path(daemon, kind), kind == CLAIM_STATE_DIR ? "state_dir" : "run_dir");
    return false;
}

static void on_stop(uv_signal_t *signal, int number)
{
    (void)number;
    uv_stop(signal->loop);
}

static void on_watchdog(uv_timer_t *timer)
{
    (void)timer;
    notify("WATCHDOG=1");
}

static void stop_at_once(int number)
{
    (void)number;
    _exit(STATUS_OK);
}

/* These hold until the loop takes the signals over. As process 1 of a container it would otherwise ignore them. */
static void prepare_signals(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
        signal(stop_signals[i], stop_at_once);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void begin_parts(struct daemon *daemon)
{
    sd_id128_t id = {0};
    sd_id128_randomize(&id);
    sd_id128_to_string(id, daemon->run_id);

    reload_begin(daemon);
    watches_begin(daemon);
    inputs_begin(daemon);
    triggers_begin(daemon);
    verdict_begin(daemon);
    pinner_begin(daemon);
    outlets_begin(daemon);
    delivery_begin(daemon);
    publisher_begin(daemon);
    lookout_begin(daemon);
    connectors_begin(daemon);
    rounds_begin(daemon);
}

/* The loop's handles lie in the parts, so it is closed first. */
static void end_parts(struct daemon *daemon)
{
    survey_end(&daemon->survey);
    prepare_signals();
    rounds_end(daemon);
    connectors_end(daemon);
    lookout_end(daemon);
    publisher_end(daemon);
    delivery_end(daemon);
    outlets_end(daemon);
    pinner_end(daemon);
    verdict_end(daemon);
    triggers_end(daemon);
    inputs_end(daemon);
    watches_end(daemon);
    reload_end(daemon);
}

static void serve(struct daemon *daemon)
{
    uv_signal_t signals[ARRAY_SIZE(stop_signals)];
    uv_timer_t watchdog;
    uint64_t watchdog_ms = notify_watchdog_period_ms();
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        uv_signal_init(daemon_loop(daemon), &signals[i]);
        uv_signal_start(&signals[i], on_stop, stop_signals[i]);
    }
    daemon_init_timer(daemon, &watchdog);
    if (watchdog_ms)
        uv_timer_start(&watchdog, on_watchdog, 0, watchdog_ms);

    journal_add(&daemon->journal, LOG_INFO, NULL, NULL, NULL, PACKAGE_STRING " is watching %s%s",
                daemon_has_node(daemon) ? "the node of " : "Kafka Connect",
                daemon_has_node(daemon) ? daemon->target.config.path : "");
    journal_flush(&daemon->journal);
    begin_parts(daemon);
    uv_run(daemon_loop(daemon), UV_RUN_DEFAULT);

    notify("STOPPING=1");
    journal_add(&daemon->journal, LOG_INFO, NULL, NULL, NULL, "stopping");
    journal_flush(&daemon->journal);
    end_parts(daemon);
}

/* Returns STATUS_OK if the daemon may run. */
static int prepare(struct daemon *daemon)
{
    /* The directory that it was started in may be on a data disk, which could then not be unmounted. */
    int error = chdir("/") < 0 ? errno : daemon->survey.crew.error;
    if (error) {
        log_error("the daemon cannot start: %s", strerror(error));
        return STATUS_UNKNOWN;
    }
    survey_user(&daemon->survey, &daemon->snapshot->user);
    return claim_at_start(daemon, CLAIM_STATE_DIR) && claim_at_start(daemon, CLAIM_RUN_DIR) ? STATUS_OK
                                                                                            : STATUS_CRITICAL;
}

int daemon_run(struct options *options, const struct target *target)
{
    struct daemon daemon = {
        .options = options,
        .target = *target,
        .rules = options_for_rules(options, target),
        .run_dir = options_run_dir(options),
        .snapshot = snapshot_new(),
        .journal = {.source = "run", .echoes = true},
        .started = time(NULL),
    };
    for (enum claim_kind kind = 0; kind < CLAIM_KIND_COUNT; kind++)
        daemon.claims[kind] =
            (struct dir_claim){&daemon, kind, NO_CLAIM, .slot = {NULL, on_claim_prepared, NULL, &daemon.claims[kind]}};
    prepare_signals();
    survey_begin(&daemon.survey, &daemon.target, options->settings.io_timeout_ms, 0);

    int status = prepare(&daemon);
    if (status == STATUS_OK)
        serve(&daemon);
    else
        survey_end(&daemon.survey);

    for (enum claim_kind kind = 0; kind < CLAIM_KIND_COUNT; kind++) {
        claim_release(&daemon.claims[kind].held);
        errand_done(&daemon.claims[kind].errand);
    }
    journal_done(&daemon.journal);
    report_done(&daemon.report);
    snapshot_free(&daemon.snapshot);
    return status;
}
