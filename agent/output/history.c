#include "output/history.h"
#include "output/json.h"
#include "output/terminal.h"

#include <stdio.h>
#include <sys/param.h>

#define UNSEEN " It was first seen so after a restart of the daemon."

static const char *words_of_broker(struct pool *pool, const struct event *event)
{
    const char *was = event->from ? pool_printf(pool, ", was %s", broker_state_name(event->from)) : "";
    return pool_printf(pool, "%s%s%s%s", broker_state_name(event->to), was, *event->message ? ": " : ".",
                       event->message);
}

static const char *words_of_finding(struct pool *pool, const struct event *event)
{
    const char *id = catalogue_entry(event->id)->id;
    if (event->change != CHANGE_CLEARED)
        return pool_printf(pool, "%s %s %s: %s", severity_name(event->severity), id, event->subject, event->message);
    return pool_printf(pool, "%s %s: It lasted %s%s.%s", id, event->subject, event->is_unseen ? "at most " : "",
                       text_duration(pool, (uint64_t)MAX(event->time - event->since, 0)),
                       event->is_unwatched ? " Its dir is no longer watched." : "");
}

void history_print(const struct events_read *events)
{
    if (events->all.count == 0)
        puts("Nothing has been raised or cleared.");
    for (size_t i = 0; i < events->all.count; i++) {
        cleanup(pool_done) struct pool pool = {0};
        const struct event *event = &events->all.items[i];
        const char *lead = pool_printf(&pool, "%s  %-7s  ", text_time(&pool, event->time),
                                       event->is_of_broker ? "broker" : change_name(event->change));
        const char *words = event->is_of_broker ? words_of_broker(&pool, event) : words_of_finding(&pool, event);
        terminal_print_paragraph(lead, pool_printf(&pool, "%s%s", words, event->is_unseen ? UNSEEN : ""));
    }
}

static json_t *json_of_event(const struct event *event)
{
    if (event->is_of_broker)
        return json_pack("{s:o, s:s, s:b, s:s?, s:s, s:o}", "time", json_of_time(event->time), "event", "broker_state",
                         "after_restart", event->is_unseen, "from", broker_state_name(event->from), "to",
                         broker_state_name(event->to), "reason", json_of_text(*event->message ? event->message : NULL));

    return json_pack("{s:o, s:s, s:b, s:{s:s, s:s, s:s?, s:o, s:o, s:o}}", "time", json_of_time(event->time), "event",
                     change_name(event->change), "after_restart", event->is_unseen, "finding", "id",
                     catalogue_entry(event->id)->id, "severity", severity_name(event->severity), "effect",
                     outcome_name(event->effect), "subject", json_of_text(event->subject), "message",
                     json_of_text(event->message), "since", json_of_time(event->since));
}

json_t *json_of_history(const struct events_read *events)
{
    json_t *list = json_array();
    for (size_t i = 0; i < events->all.count; i++)
        json_array_append_new(list, json_of_event(&events->all.items[i]));
    return json_pack("{s:i, s:o}", "schema", REPORT_SCHEMA, "transitions", list);
}
