#include "output/fix.h"
#include "output/json.h"
#include "output/text.h"

#include <stdio.h>

#define INDENT "   "

static const struct {
    const char *name, *label;
    enum tint tint;
} states[] = {
    [STEP_PLANNED] = {"planned", "planned", TINT_BOLD},
    [STEP_DONE] = {"done", "done", TINT_GOOD},
    [STEP_FAILED] = {"failed", "FAILED", TINT_BAD},
    [STEP_HELD_BACK] = {"held_back", "for you to decide", TINT_WARNING},
};

static const char *const outcomes[] = {
    [OUTCOME_STARTS] = "succeeds",          [OUTCOME_DEGRADED] = "still leaves a log dir offline",
    [OUTCOME_UNKNOWN] = "is still unknown", [OUTCOME_UNSAFE] = "is still unsafe",
    [OUTCOME_FAILS] = "still fails",
};

void fix_output_init(struct fix_output *output, bool is_json)
{
    *output = (struct fix_output){is_json, .steps = json_array(), .rooms = json_array(), .remaining = json_array()};
}

static json_t *json_of_step(const struct snapshot *snapshot, const struct fix_step *step, struct step_news news)
{
    cleanup(pool_done) struct pool pool = {0};
    const struct finding *reason = step->findings.count > 0 ? step->findings.items[0] : NULL;
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "action", action_name(step->action.kind),
                     "state", states[news.state].name, "path",
                     json_of_text(action_path(&pool, snapshot, &step->action)), "what", json_of_text(step->what),
                     "finding", json_of_text(reason ? catalogue_entry(reason->id)->id : NULL), "why",
                     json_of_text(reason ? reason->message : NULL), "note", json_of_text(step->note), "reason",
                     json_of_text(news.reason), "kept", json_of_text(news.kept), "outcome_after",
                     json_of_text(news.state == STEP_PLANNED ? outcome_name(step->outcome) : NULL));
}

void fix_output_step(struct fix_output *output, const struct snapshot *snapshot, const struct fix_step *step,
                     struct step_news news)
{
    cleanup(pool_done) struct pool pool = {0};
    const struct finding *reason = step->findings.count > 0 ? step->findings.items[0] : NULL;
    output->count++;
    if (output->is_json) {
        json_array_append_new(output->steps, json_of_step(snapshot, step, news));
        return;
    }

    printf("%s%u. ", output->count > 1 ? "\n" : "", output->count);
    terminal_print_tinted(states[news.state].tint, states[news.state].label);
    terminal_print_line("  ", reason ? catalogue_entry(reason->id)->id : action_name(step->action.kind));
    terminal_print_paragraph(INDENT, step->what);

    /* A finding speaks of one file, and may have a step for each of thousands. */
    if (reason && reason != output->latest_reason && news.state != STEP_DONE)
        terminal_print_paragraph(INDENT "Why: ", pool_printf(&pool, "%s: %s", reason->subject, reason->message));
    if (step->note && news.state != STEP_FAILED)
        terminal_print_paragraph(INDENT, step->note);
    if (news.reason)
        terminal_print_paragraph(INDENT "Not done: ", news.reason);
    if (news.kept)
        terminal_print_line(INDENT "Kept: ", news.kept_count > 1
                                                 ? pool_printf(&pool, "%s and %u more", news.kept, news.kept_count - 1)
                                                 : news.kept);
    if (news.state == STEP_PLANNED && step->outcome != OUTCOME_NONE)
        printf(INDENT "After it, the start %s.\n", outcomes[step->outcome]);
    output->latest_reason = news.state == STEP_PLANNED ? reason : NULL;
    fflush(stdout);
}

static json_t *json_of_room(const char *mount, uint64_t free_bytes, const struct growth_fact *growth)
{
    json_t *topics = json_array();
    for (const struct topic_growth *topic = growth->largest; topic < growth->largest + growth->count; topic++)
        json_array_append_new(topics, json_pack("{s:o, s:I, s:I}", "name", json_of_text(topic->name), "bytes",
                                                (json_int_t)topic->bytes, "bytes_per_second",
                                                (json_int_t)topic->bytes_per_second));

    int64_t seconds =
        growth->bytes_per_second >= 1 ? (int64_t)((double)free_bytes / growth->bytes_per_second) : NOT_KNOWN;
    return json_pack("{s:o, s:I, s:o, s:o}", "mount", json_of_text(mount), "free_bytes", (json_int_t)free_bytes,
                     "lasts_seconds", json_of_number(seconds), "topics", topics);
}

void fix_output_room(struct fix_output *output, const struct snapshot *snapshot, size_t dir,
                     const struct growth_fact *growth)
{
    const char *mount = snapshot->dirs[dir].place.mount;
    uint64_t free_bytes = snapshot->dirs[dir].space.free_bytes;
    if (output->is_json) {
        json_array_append_new(output->rooms, json_of_room(mount, free_bytes, growth));
        return;
    }

    struct table table = {0};
    struct pool *pool = &table.pool;
    const char *lasts =
        "Nothing was written to it in the broker's last hour, so kwarden cannot tell how long that lasts.";
    if (growth->bytes_per_second >= 1)
        lasts = pool_printf(
            pool, "At %s/s, the rate of the broker's last hour, that lasts about %s unless retention frees more.",
            text_bytes(pool, (uint64_t)growth->bytes_per_second),
            text_duration(pool, (uint64_t)((double)free_bytes / growth->bytes_per_second)));
    putchar('\n');
    terminal_print_paragraph("",
                             pool_printf(pool, "%s now has %s free. %s%s", mount, text_bytes(pool, free_bytes), lasts,
                                         growth->count ? " As soon as the broker is up, lower retention.ms or "
                                                         "retention.bytes of its largest topics, with kafka-configs.sh:"
                                                       : ""));
    if (growth->count > 0)
        table_add(&table, "TOPIC", "SIZE HERE", "WRITTEN");
    for (const struct topic_growth *topic = growth->largest; topic < growth->largest + growth->count; topic++)
        table_add(&table, topic->name, text_bytes(pool, topic->bytes),
                  pool_printf(pool, "%s/s", text_bytes(pool, (uint64_t)topic->bytes_per_second)));
    table_print(&table, "  ");
}

void fix_output_remaining(struct fix_output *output, const struct finding *finding)
{
    output->count++;
    if (output->is_json)
        json_array_append_new(output->remaining, json_of_finding(finding));
    else
        text_print_finding(finding);
}

void fix_output_end(struct fix_output *output, const struct report *report, enum status status, const char *last_words)
{
    if (output->is_json) {
        json_print(json_pack("{s:i, s:s, s:o, s:o, s:O, s:O, s:O}", "schema", REPORT_SCHEMA, "status",
                             status_name(status), "outcome", json_of_text(outcome_name(report->outcome)), "summary",
                             json_of_text(last_words), "steps", output->steps, "room", output->rooms, "remaining",
                             output->remaining));
        return;
    }

    if (output->count > 0)
        putchar('\n');
    text_print_headline(report);
    terminal_print_paragraph("", last_words);
}

void fix_output_done(struct fix_output *output)
{
    json_decref(output->steps);
    json_decref(output->rooms);
    json_decref(output->remaining);
}
