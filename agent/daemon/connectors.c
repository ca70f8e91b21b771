#include "daemon/connectors.h"
#include "daemon/healer.h"
#include "daemon/lookout.h"
#include "daemon/rounds.h"
#include "survey/connect_tasks.h"

#include <stdlib.h>
#include <sys/param.h>

#define UNASSIGNED_FOR_INTERVALS 3
#define RETRY_MS 100

enum look_kind { LOOK_TASKS, LOOK_OFFSETS, LOOK_HDFS, LOOK_COUNT };

struct look {
    struct daemon *daemon;
    enum look_kind kind;
    uv_timer_t timer;
    struct slot slot;
    struct connect_facts facts, fresh;
    uint64_t ended_ms; /* 0 until there are facts. */
};

struct connectors {
    struct look looks[LOOK_COUNT];
    struct standstills lags, unassigned;
};

/* 0 for a look that is not wanted. A quota costs the NameNode a walk of the tree, so HDFS is asked seldom. */
static uint64_t interval_of(const struct daemon *daemon, enum look_kind kind)
{
    const struct settings *settings = daemon_settings(daemon);
    if (!settings->connect.job.url)
        return 0;
    if (kind == LOOK_OFFSETS)
        return settings->cluster.is_set ? settings->cluster.interval_ms : 0;
    if (kind == LOOK_HDFS)
        return settings->connect.job.webhdfs_url ? settings->scan_interval_ms : 0;
    return settings->connect.interval_ms;
}

static void on_timer(uv_timer_t *timer)
{
    struct look *look = timer->data;
    struct daemon *daemon = look->daemon;
    struct connect_argument argument = {
        .look = {.job = &daemon_settings(daemon)->connect.job,
                 .sees_hdfs = look->kind == LOOK_HDFS,
                 .asks_database = look->kind == LOOK_TASKS ? healer_asks_database : NULL,
                 .context = daemon},
        .cluster = look->kind == LOOK_OFFSETS ? lookout_argument(daemon) : NULL,
    };
    if (look->kind == LOOK_OFFSETS && !argument.cluster) {
        uv_timer_start(timer, on_timer, RETRY_MS, interval_of(daemon, look->kind));
    } else if (!look->slot.worker) {
        struct task task = task_for_connect(&argument, &look->fresh);
        slot_start(&look->slot, &daemon->survey.crew, &task);
    }
}

static void on_end(void *context)
{
    struct look *look = context;
    struct daemon *daemon = look->daemon;
    connect_facts_done(&look->facts);
    look->facts = look->fresh;
    memset(&look->fresh, 0, sizeof(look->fresh));
    look->ended_ms = daemon_now_ms(daemon);

    if (look->kind == LOOK_TASKS) {
        standstills_follow_unassigned(&daemon->connectors->unassigned, &look->facts, look->ended_ms);
        healer_act(daemon, &look->facts);
    } else if (look->kind == LOOK_OFFSETS) {
        standstills_follow_lags(&daemon->connectors->lags, &look->facts, look->ended_ms);
    } else if (!reading_is_known(look->facts.namenode.reading) || look->facts.namenode.safe_mode[0]) {
        uint64_t interval_ms = interval_of(daemon, LOOK_HDFS);
        uv_timer_start(&look->timer, on_timer, MIN(interval_of(daemon, LOOK_TASKS) * 6, interval_ms), interval_ms);
    }
    rounds_take_news(daemon);
}

void connectors_restart(struct daemon *daemon)
{
    for (struct look *look = daemon->connectors->looks; look < daemon->connectors->looks + LOOK_COUNT; look++) {
        uv_timer_stop(&look->timer);
        slot_cancel(&look->slot);
        connect_facts_done(&look->facts);
        look->ended_ms = 0;
        if (interval_of(daemon, look->kind))
            uv_timer_start(&look->timer, on_timer, 0, interval_of(daemon, look->kind));
    }
}

bool connectors_are_awaited(const struct daemon *daemon)
{
    return interval_of(daemon, LOOK_TASKS) && !daemon->connectors->looks[LOOK_TASKS].ended_ms;
}

void connectors_add_findings(struct daemon *daemon, struct report *report)
{
    static const struct {
        bool (*judge)(const struct connect_facts *facts, const struct connect_input *input, struct report *out);
        enum sight sight;
    } kinds[LOOK_COUNT] = {
        {connect_judge_tasks, SEES_CONNECT}, {connect_judge_lags, SEES_SINKS}, {connect_judge_hdfs, SEES_HDFS}};
    const struct settings *settings = daemon_settings(daemon);
    struct connectors *connectors = daemon->connectors;
    for (const struct look *look = connectors->looks; look < connectors->looks + LOOK_COUNT; look++) {
        struct connect_input input = {&settings->connect.job,
                                      &connectors->lags,
                                      &connectors->unassigned,
                                      look->ended_ms,
                                      UNASSIGNED_FOR_INTERVALS * settings->connect.interval_ms,
                                      healer_prospect,
                                      daemon};
        if (!interval_of(daemon, look->kind))
            report->sight |= kinds[look->kind].sight;
        else if (look->ended_ms)
            kinds[look->kind].judge(&look->facts, &input, report);
    }
    healer_add_findings(daemon, report);
    report_drop_hidden(report, settings->policies);
    report_conclude(report);
}

void connectors_begin(struct daemon *daemon)
{
    struct connectors *connectors = daemon->connectors = xcalloc(1, sizeof(*connectors));
    for (enum look_kind kind = 0; kind < LOOK_COUNT; kind++) {
        struct look *look = &connectors->looks[kind];
        look->daemon = daemon;
        look->kind = kind;
        look->slot = (struct slot){NULL, on_end, NULL, look};
        uv_timer_init(daemon_loop(daemon), &look->timer);
        look->timer.data = look;
    }
    healer_begin(daemon);
    connectors_restart(daemon);
}

void connectors_end(struct daemon *daemon)
{
    healer_end(daemon);
    for (enum look_kind kind = 0; kind < LOOK_COUNT; kind++) {
        connect_facts_done(&daemon->connectors->looks[kind].facts);
        connect_facts_done(&daemon->connectors->looks[kind].fresh);
    }
    standstills_done(&daemon->connectors->lags);
    standstills_done(&daemon->connectors->unassigned);
    free(daemon->connectors);
}
