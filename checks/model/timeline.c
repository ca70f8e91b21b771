#include <kwarden/json_bytes.h>
#include <kwarden/report_reader.h>
#include <kwarden/timeline.h>

#include <stdlib.h>
#include <sys/param.h>

/* With the counts in the header, these keep a stored timeline under 8 MiB even if every byte has to be escaped. */
#define TEXT_MAX_BYTES 600
#define FINDINGS_MAX_BYTES ((size_t)1 << 20)

#define YEAR_10000 INT64_C(253402300800)

#define BROKER_EVENT "broker_state"

static json_t *json_of_excerpt(const char *text)
{
    if (strlen(text) <= TEXT_MAX_BYTES)
        return json_of_bytes(text);

    cleanup(free_pointer) char *excerpt = xasprintf("%.*s...", TEXT_MAX_BYTES, text);
    return json_of_bytes(excerpt);
}

static json_t *pack_finding(const struct finding *finding, json_t *subject)
{
    return json_pack("{s:s, s:s, s:s?, s:o, s:o, s:I}", "id", catalogue_entry(finding->id)->id, "severity",
                     severity_name(finding->severity), "effect", outcome_name(finding->effect), "subject", subject,
                     "message", json_of_excerpt(finding->message), "since", (json_int_t)finding->since);
}

static const char *bytes_in(struct pool *pool, const json_t *object, const char *key)
{
    cleanup(buffer_done) struct buffer bytes = {0};
    return pool_printf(pool, "%s", json_get_span(object, key, &bytes) ? bytes.data : "");
}

/* 0 for anything but a date. */
static int64_t time_in(const json_t *object, const char *key)
{
    int64_t seconds = json_integer_value(json_object_get(object, key));
    return seconds > 0 && seconds < YEAR_10000 ? seconds : 0;
}

static bool unpack_finding(struct pool *pool, const json_t *object, struct event *out)
{
    out->subject = bytes_in(pool, object, "subject");
    out->message = bytes_in(pool, object, "message");
    out->since = time_in(object, "since");
    for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++)
        if (text_equal(text_in(object, "severity"), severity_name(severity)))
            out->severity = severity;
    for (enum outcome effect = OUTCOME_STARTS; effect <= OUTCOME_FAILS; effect++)
        if (text_equal(text_in(object, "effect"), outcome_name(effect)))
            out->effect = effect;
    return out->since && catalogue_find(text_in(object, "id"), &out->id);
}

void timeline_resume(struct timeline *timeline, const json_t *stored)
{
    struct report *earlier = &timeline->earlier;
    const json_t *findings = json_object_get(stored, "findings");
    timeline->has_resumed = true;
    timeline->broker_state = broker_state_named(text_in(stored, "broker_state"));
    for (size_t i = 0; i < MIN(json_array_size(findings), TIMELINE_MAX_FINDINGS); i++) {
        cleanup(pool_done) struct pool pool = {0};
        const json_t *object = json_array_get(findings, i), *dirs = json_object_get(object, "dirs");
        struct event read = {0};
        if (!unpack_finding(&pool, object, &read))
            continue;

        struct finding *finding = report_add(earlier, read.id, read.effect, read.subject, "%s", read.message);
        finding->severity = read.severity;
        finding->since = read.since;
        for (size_t j = 0; j < MIN(json_array_size(dirs), MAX_DIRS); j++)
            ARRAY_PUSH(finding->paths, bytes_in(&earlier->pool, json_array_get(dirs, j), "path"));
        ARRAY_PUSH(timeline->absent_since_s, 0);
    }
}

static void add_event(struct timeline *timeline, json_t *event, const char *name, int64_t time, bool is_unseen)
{
    json_object_set_new(event, "time", json_integer(time));
    json_object_set_new(event, "event", json_string(name));
    if (is_unseen)
        json_object_set_new(event, "unseen", json_true());

    if (!timeline->events)
        timeline->events = json_array();
    if (json_array_size(timeline->events) == TIMELINE_MAX_EVENTS)
        json_array_remove(timeline->events, 0);
    json_array_append_new(timeline->events, event);
    timeline->event_count++;
}

static void add_transition(struct timeline *timeline, struct transition transition, int64_t time, bool is_unseen)
{
    json_t *event = pack_finding(transition.finding, json_of_excerpt(transition.finding->subject));
    if (transition.is_unwatched)
        json_object_set_new(event, "unwatched", json_true());
    add_event(timeline, event, change_name(transition.change), time, is_unseen);
}

static void follow_broker(struct timeline *timeline, const struct report *report)
{
    if (report->broker_state == BROKER_NOT_KNOWN || report->broker_state == timeline->broker_state)
        return;

    json_t *event = json_pack("{s:s?, s:s, s:o}", "from", broker_state_name(timeline->broker_state), "to",
                              broker_state_name(report->broker_state), "message",
                              json_of_excerpt(report->state_reason ? report->state_reason : ""));
    add_event(timeline, event, BROKER_EVENT, report->time, !timeline->has_followed && timeline->broker_state);
    timeline->broker_state = report->broker_state;
}

static void forget_earlier(struct timeline *timeline, size_t index)
{
    uint64_t *absent = timeline->absent_since_s.items;
    report_remove(&timeline->earlier, index);
    memmove(absent + index, absent + index + 1, (--timeline->absent_since_s.count - index) * sizeof(*absent));
}

/* Those that are new to this run. A report that the timeline joins late may have had them for a while. */
static void follow_new(struct timeline *timeline, struct report *report, struct finding **fresh, size_t count)
{
    const struct report *earlier = &timeline->earlier;
    cleanup(free_pointer) struct finding **successors = xcalloc(earlier->findings.count, sizeof(struct finding *));
    cleanup(free_pointer) bool *is_taken = xcalloc(count, sizeof(*is_taken));
    findings_pair_up(earlier, fresh, count, successors, is_taken);

    for (size_t i = earlier->findings.count; i-- > 0;) {
        const struct finding *old = earlier->findings.items[i];
        struct finding *now = successors[i];
        if (!now)
            continue;

        /* The date may have been set back, and nothing was raised in the future. */
        now->since = MIN(old->since, now->since);
        if (now->severity != old->severity || now->effect != old->effect)
            add_transition(timeline, (struct transition){CHANGE_CHANGED, now, false}, report->time, true);
        forget_earlier(timeline, i);
    }
    for (size_t i = 0; i < count; i++)
        if (!is_taken[i])
            add_transition(timeline, (struct transition){CHANGE_RAISED, fresh[i], false}, fresh[i]->since, false);
}

static bool could_show(const struct report *report, const struct finding *finding)
{
    enum finding_area area = catalogue_entry(finding->id)->area;
    if (report->has_no_node)
        return area == AREA_NODE || report_could_show(report, finding);

    /* Without the config, a run that has just begun knows no dir, and that does not mean that the dir has left it. */
    return report_could_show(report, finding) && (finding->paths.count == 0 || report->known & SECTION_CONFIG);
}

/* A finding that depends on no section is about a job or a delivery that fails, which may take several time-outs. */
static bool takes_time(const struct finding *finding)
{
    const struct catalogue_entry *entry = catalogue_entry(finding->id);
    return entry->takes_time || entry->depends_on == NO_SECTION;
}

static void follow_absent(struct timeline *timeline, const struct report *report, uint64_t now_s)
{
    for (size_t i = timeline->earlier.findings.count; i-- > 0;) {
        const struct finding *old = timeline->earlier.findings.items[i];
        uint64_t *since_s = &timeline->absent_since_s.items[i];
        if (!could_show(report, old)) {
            *since_s = 0;
            continue;
        }

        if (!*since_s)
            *since_s = now_s;
        if (takes_time(old) && now_s - *since_s < TIMELINE_PATIENCE_S)
            continue;

        struct transition cleared = {CHANGE_CLEARED, old, finding_is_unwatched(report, old)};
        add_transition(timeline, cleared, report->time, true);
        forget_earlier(timeline, i);
    }
    if (timeline->earlier.findings.count == 0)
        report_done(&timeline->earlier);
}

static bool was_raised(const struct transitions *transitions, const struct finding *finding)
{
    for (size_t i = 0; i < transitions->all.count; i++)
        if (transitions->all.items[i].finding == finding)
            return transitions->all.items[i].change == CHANGE_RAISED;
    return false;
}

void timeline_follow(struct timeline *timeline, struct report *report, const struct transitions *transitions,
                     uint64_t now_s, bool is_settled)
{
    if (!timeline->has_resumed)
        return;

    follow_broker(timeline, report);
    for (size_t i = 0; timeline->has_followed && i < transitions->all.count; i++)
        if (transitions->all.items[i].change != CHANGE_RAISED)
            add_transition(timeline, transitions->all.items[i], report->time, false);

    ARRAY(struct finding *) fresh = {0};
    for (size_t i = 0; i < report->findings.count; i++)
        if (!timeline->has_followed || was_raised(transitions, report->findings.items[i]))
            ARRAY_PUSH(fresh, report->findings.items[i]);
    if (fresh.count > 0)
        follow_new(timeline, report, fresh.items, fresh.count);
    free(fresh.items);

    if (is_settled)
        follow_absent(timeline, report, now_s);
    timeline->has_followed = true;
}

/* The worst come first in a report, so it is the mildest that do not fit. */
static void store_findings(const struct report *report, json_t *list, size_t *bytes)
{
    for (size_t i = 0; i < report->findings.count && json_array_size(list) < TIMELINE_MAX_FINDINGS; i++) {
        const struct finding *finding = report->findings.items[i];
        *bytes += strlen(finding->subject) + MIN(strlen(finding->message), TEXT_MAX_BYTES);
        for (size_t j = 0; j < finding->paths.count; j++)
            *bytes += strlen(finding->paths.items[j]) + sizeof("{\"path\": \"\"},");
        if (*bytes > FINDINGS_MAX_BYTES)
            return;

        json_t *object = pack_finding(finding, json_of_bytes(finding->subject)), *dirs = json_array();
        for (size_t j = 0; j < finding->paths.count; j++)
            json_array_append_new(dirs, json_pack("{s:o}", "path", json_of_bytes(finding->paths.items[j])));
        json_object_set_new(object, "dirs", dirs);
        json_array_append_new(list, object);
    }
}

void timeline_store(const struct timeline *timeline, const struct report *report, const char *run_id, json_t *stored)
{
    /* A write that was given up on may have got through all the same. */
    uint64_t saved = 0, waiting = json_array_size(timeline->events);
    if (text_equal(text_in(stored, "run_id"), run_id))
        saved = (uint64_t)json_integer_value(json_object_get(stored, "sequence"));

    json_t *events = json_array(), *findings = json_array();
    json_array_extend(events, json_object_get(stored, "transitions"));
    for (size_t i = 0; i < waiting; i++)
        if (timeline->event_count - waiting + i >= saved)
            json_array_append(events, json_array_get(timeline->events, i));
    while (json_array_size(events) > TIMELINE_MAX_EVENTS)
        json_array_remove(events, 0);

    size_t bytes = 0;
    store_findings(report, findings, &bytes);
    store_findings(&timeline->earlier, findings, &bytes);
    cleanup(json_decrefp) json_t *fields = json_pack(
        "{s:s, s:I, s:s?, s:o, s:o}", "run_id", run_id, "sequence", (json_int_t)timeline->event_count, "broker_state",
        broker_state_name(timeline->broker_state), "findings", findings, "transitions", events);
    json_object_update(stored, fields);
}

void timeline_saved(struct timeline *timeline, uint64_t count)
{
    while (json_array_size(timeline->events) > timeline->event_count - count)
        json_array_remove(timeline->events, 0);
}

void timeline_done(struct timeline *timeline)
{
    report_done(&timeline->earlier);
    free(timeline->absent_since_s.items);
    json_decref(timeline->events);
}

bool timeline_is_sound(const json_t *stored)
{
    const json_t *events = json_object_get(stored, "transitions"), *findings = json_object_get(stored, "findings");
    return json_is_array(events) && json_array_size(events) <= TIMELINE_MAX_EVENTS && json_is_array(findings) &&
           json_array_size(findings) <= TIMELINE_MAX_FINDINGS;
}

static bool unpack_event(struct pool *pool, const json_t *object, struct event *out)
{
    const char *name = text_in(object, "event");
    *out = (struct event){.time = time_in(object, "time"),
                          .is_unseen = json_is_true(json_object_get(object, "unseen")),
                          .is_unwatched = json_is_true(json_object_get(object, "unwatched")),
                          .is_of_broker = text_equal(name, BROKER_EVENT),
                          .subject = ""};
    if (out->is_of_broker) {
        out->from = broker_state_named(text_in(object, "from"));
        out->to = broker_state_named(text_in(object, "to"));
        out->message = bytes_in(pool, object, "message");
        return out->time && out->to != BROKER_NOT_KNOWN;
    }
    while (out->change < CHANGE_CLEARED && !text_equal(name, change_name(out->change)))
        out->change++;
    return out->time && text_equal(name, change_name(out->change)) && unpack_finding(pool, object, out);
}

void timeline_read_events(const json_t *stored, struct events_read *out)
{
    const json_t *events = json_object_get(stored, "transitions");
    for (size_t i = 0; i < json_array_size(events); i++) {
        struct event event;
        if (!unpack_event(&out->pool, json_array_get(events, i), &event))
            continue;

        event.subject = text_without_labels(&out->pool, event.subject);
        event.message = text_without_labels(&out->pool, event.message);
        ARRAY_PUSH(out->all, event);
    }
}

void events_read_done(struct events_read *events)
{
    free(events->all.items);
    pool_done(&events->pool);
}
