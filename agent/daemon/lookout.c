#include "daemon/lookout.h"
#include "cli/reach.h"
#include "daemon/publisher.h"
#include "daemon/rounds.h"

#include <stdlib.h>

struct lookout {
    uv_timer_t timer;
    struct slot slot, peers_slot;
    struct cluster_facts facts, fresh;
    bool has_looked;

    struct cluster_argument argument;
    struct peers stored;
    struct errand peers_errand;
    char *peers;
    bool peers_are_read, peers_are_unsaved;
};

static void store_peers(void *context)
{
    struct daemon *daemon = context;
    struct lookout *lookout = daemon->lookout;
    if (lookout->peers_slot.worker || (lookout->peers_are_read && !lookout->peers_are_unsaved))
        return;

    lookout->stored.addresses = lookout->peers;
    lookout->peers_are_unsaved = false;
    survey_start_in(&daemon->survey, &lookout->peers_slot,
                    lookout->peers_are_read ? task_for_writing_peers(&lookout->stored, &lookout->peers_errand)
                                            : task_for_reading_peers(&lookout->stored, &lookout->peers_errand));
}

static void on_peers(void *context)
{
    struct daemon *daemon = context;
    struct lookout *lookout = daemon->lookout;
    if (!lookout->peers_are_read) {
        lookout->peers_are_read = true;
        if (lookout->peers_errand.text.size > 0)
            lookout->peers = xstrdup(lookout->peers_errand.text.data);
        lookout_wake(daemon);
        publisher_request(daemon);
    }
    store_peers(daemon);
}

/* The addresses that are known stay until newer ones crowd them out: a broker that is down now may be the next way in.
 */
void lookout_learn(struct daemon *daemon, const struct cluster_facts *facts)
{
    struct lookout *lookout = daemon->lookout;
    cleanup(pool_done) struct pool pool = {0};
    const char *known = pool_printf(&pool, ",%s,", lookout->peers ? lookout->peers : "");
    cleanup(buffer_done) struct buffer live = {0};
    size_t count = 0;
    bool is_new = false;
    for (size_t i = 0; i < facts->links.count; i++) {
        const char *address = link_address(&pool, &facts->links.items[i]);
        if (facts->links.items[i].kind != LINK_ADVERTISED || count++ >= MOST_PEERS)
            continue;
        is_new |= !strstr(known, pool_printf(&pool, ",%s,", address));
        buffer_printf(&live, "%s,", address);
    }

    const char *cluster_id = daemon->report.cluster_id;
    if (!is_new || (cluster_id && !text_equal(cluster_id, facts->cluster.id)))
        return;

    free(lookout->peers);
    lookout->peers = peers_merge(live.data, known);
    lookout->peers_are_unsaved = true;
    store_peers(daemon);
}

struct cluster_argument *lookout_argument(struct daemon *daemon)
{
    struct lookout *lookout = daemon->lookout;
    lookout->argument.job.client.peers = lookout->peers;
    lookout->argument.job.node_id = daemon->report.node_id;
    return lookout->peers_are_read ? &lookout->argument : NULL;
}

static void on_timer(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    struct lookout *lookout = daemon->lookout;
    if (lookout->slot.worker)
        return;

    struct task task = task_for_cluster(lookout_argument(daemon), &lookout->fresh);
    slot_start(&lookout->slot, &daemon->survey.crew, &task);
}

static void on_end(void *context)
{
    struct daemon *daemon = context;
    struct lookout *lookout = daemon->lookout;
    cluster_facts_done(&lookout->facts);
    lookout->facts = lookout->fresh;
    memset(&lookout->fresh, 0, sizeof(lookout->fresh));
    lookout->has_looked = true;
    lookout_learn(daemon, &lookout->facts);
    rounds_take_news(daemon);
}

void lookout_wake(struct daemon *daemon)
{
    struct lookout *lookout = daemon->lookout;
    const struct cluster_settings *settings = &daemon_settings(daemon)->cluster;
    if (settings->is_set && daemon->report.time && lookout->peers_are_read &&
        !uv_is_active((uv_handle_t *)&lookout->timer))
        uv_timer_start(&lookout->timer, on_timer, 0, settings->interval_ms);
}

void lookout_restart(struct daemon *daemon)
{
    struct lookout *lookout = daemon->lookout;
    const struct settings *settings = daemon_settings(daemon);
    uv_timer_stop(&lookout->timer);
    slot_cancel(&lookout->slot);
    lookout->has_looked = false;
    lookout->argument = daemon_has_node(daemon) ? reach_argument(daemon->options, &daemon->target, daemon->snapshot)
                                                : reach_argument(daemon->options, NULL, NULL);

    struct peers stored = reach_peers(daemon->options, &lookout->argument.job.client);
    if (stored.way != lookout->stored.way) {
        slot_cancel(&lookout->peers_slot);
        free(lookout->peers);
        lookout->peers = NULL;
        lookout->peers_are_read = lookout->peers_are_unsaved = false;
    }
    lookout->stored = stored;
    if (settings->cluster.is_set || settings->report_topic)
        store_peers(daemon);
    lookout_wake(daemon);
}

void lookout_add_findings(struct daemon *daemon, struct report *report)
{
    const struct lookout *lookout = daemon->lookout;
    if (!daemon_settings(daemon)->cluster.is_set)
        report->sight |= SEES_LINKS | SEES_CLUSTER;
    if (!lookout->has_looked)
        return;

    bool has_node = daemon_has_node(daemon);
    struct cluster_input input =
        reach_input(daemon->options, has_node ? daemon->snapshot : NULL, has_node ? report : NULL);
    cluster_judge(&lookout->facts, &input, report);
    report_drop_hidden(report, daemon_settings(daemon)->policies);
    report_conclude(report);
}

void lookout_begin(struct daemon *daemon)
{
    struct lookout *lookout = daemon->lookout = xcalloc(1, sizeof(*lookout));
    lookout->slot = (struct slot){NULL, on_end, NULL, daemon};
    lookout->peers_slot = (struct slot){NULL, on_peers, store_peers, daemon};
    daemon_init_timer(daemon, &lookout->timer);
    lookout_restart(daemon);
}

void lookout_end(struct daemon *daemon)
{
    struct lookout *lookout = daemon->lookout;
    cluster_facts_done(&lookout->facts);
    cluster_facts_done(&lookout->fresh);
    errand_done(&lookout->peers_errand);
    free(lookout->peers);
    free(lookout);
}
