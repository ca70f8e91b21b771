/* kwarden bundle: one archive with what a support ticket needs, and without records or secrets. */
#include "collect/bundle.h"
#include "act/archive.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/why.h"
#include "output/history.h"
#include "output/json.h"
#include "output/terminal.h"
#include "state/history_file.h"
#include "state/report_file.h"

#include <config.h>

#include <kwarden/clock.h>
#include <kwarden/redact.h>
#include <kwarden/report_reader.h>

#include <stdlib.h>
#include <sys/utsname.h>

/* A disk that is slow makes progress, and would never meet agent.io_timeout. */
#define CHECKING_MS 120000

#define NEVER_INCLUDED                                                                                                 \
    "Never included: segments, indexes, bootstrap.checkpoint, metadata snapshots, key stores, JAAS files,\n"           \
    "environment files and comments. " REDACTED " stands for whatever kwarden does not know to be harmless.\n"

struct bundle {
    struct redactor redactor;
    ARRAY(struct member) members;
    struct buffer contents; /* The manifest's lines. */
    struct words gaps;      /* What is missing, and why. */
    struct pool pool;
};

static void bundle_done(struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->members.count; i++)
        buffer_done(&bundle->members.items[i].text);
    free(bundle->members.items);
    buffer_done(&bundle->contents);
    words_done(&bundle->gaps);
    redactor_done(&bundle->redactor);
    pool_done(&bundle->pool);
}

static const char *blanked(struct bundle *bundle, const char *text)
{
    struct buffer out = {0};
    redactor_blank(&bundle->redactor, span_of(text), &out);
    return pool_adopt(&bundle->pool, buffer_take(&out));
}

static void add_gap(struct bundle *bundle, const char *name, const char *origin, const char *problem)
{
    struct pool *pool = &bundle->pool;
    const char *line = pool_printf(pool, *origin ? "%s, from %s: %s" : "%s%s: %s", name, origin, problem);
    ARRAY_PUSH(bundle->gaps.all, blanked(bundle, text_printable(pool, line)));
}

static void add_as_is(struct bundle *bundle, const char *name, const char *origin, struct buffer text)
{
    ARRAY_PUSH(bundle->members, (struct member){name, text});
    buffer_printf(&bundle->contents, "%-45s %9zu  %s\n", name, text.size,
                  blanked(bundle, text_printable(&bundle->pool, origin)));
}

static void add_text(struct bundle *bundle, const char *name, const char *origin, const struct buffer *text)
{
    struct buffer out = {0};
    redactor_blank(&bundle->redactor, (struct span){text->data, text->size}, &out);
    add_as_is(bundle, name, origin, out);
}

/* In the strings only, or a secret such as 1234 would break the numbers. */
static void blank_strings(struct bundle *bundle, json_t *document)
{
    ARRAY(json_t *) waiting = {0};
    ARRAY_PUSH(waiting, document);
    while (waiting.count > 0) {
        json_t *value = waiting.items[--waiting.count];
        if (json_is_string(value) && json_string_set(value, blanked(bundle, json_string_value(value))) < 0)
            json_string_set(value, REDACTED);
        for (size_t i = 0; i < json_array_size(value); i++)
            ARRAY_PUSH(waiting, json_array_get(value, i));
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            ARRAY_PUSH(waiting, json_object_iter_value(at));
    }
    free(waiting.items);
}

/* It releases the document. */
static void add_json(struct bundle *bundle, const char *name, const char *origin, json_t *document)
{
    struct buffer out = {0};
    blank_strings(bundle, document);
    cleanup(free_pointer) char *text = json_dumps(document, JSON_INDENT(2));
    buffer_printf(&out, "%s\n", text ? text : "null");
    add_as_is(bundle, name, origin, out);
    json_decref(document);
}

static json_t *ask_why(struct inspection *inspection)
{
    cleanup(report_done) struct report report = {0};
    const char *reason;
    enum why_answer answer = why_find(inspection, &report, &reason);
    return json_of_why(&report, answer, reason);
}

static void add_daemons_report(struct bundle *bundle, const char *run_dir)
{
    static const char name[] = "status.json";
    struct run_dir_facts facts = {0};
    cleanup(report_done) struct report report = {0};
    cleanup(job_done) struct job job = report_file_read_job(run_dir, &facts);
    const char *problem = job_run(&job);
    cleanup(json_decrefp) json_t *document = json_loadb(job.text.data, job.text.size, 0, NULL);
    if (job.result.reply.reading.error == ENOENT)
        problem = "no daemon has written a report there";
    if (problem || !report_from_json(document, &report)) {
        add_gap(bundle, name, run_dir, problem ? problem : "the report is damaged, or is from a newer kwarden");
        return;
    }

    report_replace_advice(document, &report);
    add_json(bundle, name,
             facts.has_daemon ? "the daemon's latest report" : "the last report of a daemon that has stopped",
             json_incref(document));
}

static void add_history(struct bundle *bundle, const char *state_dir)
{
    cleanup(events_read_done) struct events_read events = {0};
    const char *problem = history_file_fetch(state_dir, &events);
    if (problem)
        add_gap(bundle, "history.json", "", problem);
    else
        add_json(bundle, "history.json", "kwarden status --history", json_of_history(&events));
}

static void add_versions(struct bundle *bundle, const struct inspection *inspection)
{
    const struct report *report = &inspection->report;
    const struct jvm_facts *jvm = &inspection->collection.snapshot->jvm;
    struct utsname system = {0};
    uname(&system);
    json_t *java = json_null();
    for (size_t i = 0; i < jvm->notes.count; i++)
        if (jvm->notes.items[i].kind == JVM_JAVA && json_is_null(java))
            java = json_pack("{s:I, s:o}", "release", (json_int_t)jvm->notes.items[i].number, "home",
                             json_of_text(jvm->notes.items[i].path));

    add_json(bundle, "versions.json", "",
             json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "kwarden", PACKAGE_VERSION, "kafka_running",
                       json_of_text(report->running_version), "kafka_installed",
                       json_of_text(report->installed_version), "java", java, "kernel", json_of_text(system.release),
                       "kernel_build", json_of_text(system.version), "machine", json_of_text(system.machine)));
}

#define FOR_EACH_PART(part, sources)                                                                                   \
    for (size_t next = 0; next < (sources)->all.count; next++)                                                         \
        for (struct part * (part) = (sources)->all.items[next]->facts.all.items;                                       \
             (part) &&                                                                                                 \
             (part) < (sources)->all.items[next]->facts.all.items + (sources)->all.items[next]->facts.all.count;       \
             (part)++)

/* All but the log, which must wait until every secret is known. */
static void redact_part(struct redactor *redactor, struct part *part)
{
    struct span text = {part->text.data, part->text.size};
    struct buffer out = {0};
    if (part->kind == PART_PLAIN || part->kind == PART_LOG)
        return;

    if (part->kind == PART_PROPERTIES)
        redact_properties(redactor, text, &out);
    else if (part->kind == PART_SETTINGS)
        redact_settings(redactor, text, settings_resembles_key, &out);
    else if (part->kind == PART_UNIT)
        redact_unit(redactor, text, &out);
    else if (part->kind == PART_MOUNTS)
        redact_mounts(redactor, text, &out);
    else
        redactor_add_secret(redactor, part->text.data);
    buffer_done(&part->text);
    part->text = out;
}

/* An environment file is in no member, but what the unit makes of it is known. */
static void learn_surroundings(struct redactor *redactor, const struct options *options)
{
    cleanup(buffer_done) struct buffer unwanted = {0};
    FOR_EACH_LISTED (variable, options->unit ? options->unit->launch.environment : "")
        redact_variable(redactor, variable, &unwanted);
    FOR_EACH_LISTED (option, options->unit ? options->unit->launch.jvm : "")
        redact_variable(redactor, option, &unwanted);
    for (size_t i = 0; i < options->given.all.count; i++)
        redact_settings(redactor, span_of(options->given.all.items[i]), settings_resembles_key, &unwanted);
}

static void allow_report(struct redactor *redactor, const struct report *report)
{
    redactor_allow(redactor, report->host ? report->host : "");
    redactor_allow(redactor, report->cluster_id ? report->cluster_id : "");
    for (size_t i = 0; i < report->dirs.count; i++)
        redactor_allow(redactor, report->dirs.items[i].path);
}

/* Leaves the redactor sealed, and the parts and the overrides as they may be shown. */
static void redact_all(struct redactor *redactor, const struct inspection *inspection, struct part_sources *sources,
                       struct buffer *overrides)
{
    const struct config_job *config = &inspection->collection.target.config;
    FOR_EACH_PART(part, sources)
    redact_part(redactor, part);
    for (size_t i = 0; i < config->override_count; i++) {
        redact_override(redactor, config->overrides[i], overrides);
        buffer_append_char(overrides, '\n');
    }
    learn_surroundings(redactor, inspection->collection.options);
    allow_report(redactor, &inspection->report);
    redactor_seal(redactor);

    FOR_EACH_PART(part, sources)
    {
        redactor_allow(redactor, part->origin);
        if (part->kind == PART_PLAIN)
            redactor_allow(redactor, part->text.data);
    }
    FOR_EACH_PART(part, sources)
    {
        if (part->kind == PART_LOG) {
            cleanup(buffer_done) struct buffer raw = part->text;
            part->text = (struct buffer){0};
            redact_log(redactor, (struct span){raw.data, raw.size}, &part->text);
        }
    }
}

static void add_parts(struct bundle *bundle, const struct inspection *inspection, const struct part_sources *sources)
{
    FOR_EACH_PART(part, sources)
    {
        if (part->kind != PART_SECRET && part->problem[0])
            add_gap(bundle, part->name, part->origin, part->problem);
        if (part->kind != PART_SECRET && (part->text.size > 0 || !part->problem[0]))
            add_text(bundle, part->name, part->origin, &part->text);
    }
    for (size_t i = 0; i < sources->all.count; i++) {
        const struct part_source *source = sources->all.items[i];
        if (job_has_failed(&source->facts.job))
            add_gap(bundle, source->name, source->origin, job_failure_text(&bundle->pool, &source->facts.job));
    }
    if (!inspection->collection.target.has_unit)
        add_gap(bundle, "unit/", "", "the node was not named by its unit");
    if (inspection->collection.snapshot->node.dir_count == 0)
        add_gap(bundle, "dirs/", "", "the config does not tell which they are");
}

/* It comes first, so that it is what a reader meets. */
static void add_manifest(struct bundle *bundle, const struct report *report)
{
    struct buffer text = {0};
    buffer_printf(&text, "Made by " PACKAGE_STRING " at %s.\n\n" NEVER_INCLUDED "\nMissing or not whole:\n",
                  text_time(&bundle->pool, report->time));
    for (size_t i = 0; i < bundle->gaps.all.count; i++)
        buffer_printf(&text, "%s\n", bundle->gaps.all.items[i]);
    buffer_printf(&text, "%s\nIncluded, with size and origin:\n%s", bundle->gaps.all.count > 0 ? "" : "Nothing.\n",
                  bundle->contents.data);

    ARRAY_PUSH(bundle->members, (struct member){0});
    memmove(bundle->members.items + 1, bundle->members.items, (bundle->members.count - 1) * sizeof(struct member));
    bundle->members.items[0] = (struct member){"manifest.txt", text};
}

static void print_result(struct bundle *bundle, const struct options *options, const char *path)
{
    if (options->json) {
        json_t *gaps = json_array();
        for (size_t i = 0; i < bundle->gaps.all.count; i++)
            json_array_append_new(gaps, json_of_text(bundle->gaps.all.items[i]));
        json_print(json_pack("{s:i, s:s, s:o, s:o}", "schema", REPORT_SCHEMA, "status", status_name(STATUS_OK), "file",
                             json_of_text(path), "missing", gaps));
        return;
    }

    terminal_print_line("", pool_printf(&bundle->pool, "Wrote %s, with %s.", path,
                                        text_count(&bundle->pool, bundle->members.count, "file")));
    for (size_t i = 0; i < bundle->gaps.all.count; i++)
        terminal_print_paragraph("  Missing: ", bundle->gaps.all.items[i]);
    terminal_print_paragraph("", "It names hosts, paths and topics. Look through it before you send it.");
}

static const char *folder_name(struct pool *pool, time_t time)
{
    char text[sizeof("kwarden-bundle-20260102T030405Z")] = "kwarden-bundle";
    struct tm utc;
    if (gmtime_r(&time, &utc))
        strftime(text, sizeof(text), "kwarden-bundle-%Y%m%dT%H%M%SZ", &utc);
    return pool_printf(pool, "%s", text);
}

static int run(struct options *options)
{
    struct target target;
    if (!options->output || !*options->output || text_equal(options->output, "-"))
        return log_failure(STATUS_UNKNOWN, "name the file to write, as in --output kafka-1.tar.gz");
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(bundle_done) struct bundle bundle = {0};
    struct archive_file file = {.path = options_path(options, options->output), .replaces = options->force};
    const char *problem = archive_check(&bundle.pool, &file);
    if (problem)
        return log_failure(STATUS_UNKNOWN, "%s was not written: %s", file.path, problem);

    cleanup(inspection_end) struct inspection inspection;
    cleanup(part_sources_done) struct part_sources sources = {0};
    cleanup(buffer_done) struct buffer overrides = {0};
    target.asks_kafka = true;
    inspection_begin(&inspection, options, &target);
    workers_set_deadline(clock_now_ms() + CHECKING_MS);
    inspection_run(&inspection);
    json_t *why = ask_why(&inspection);
    workers_set_deadline(0);
    collect_parts(&inspection.collection, &sources);
    redact_all(&bundle.redactor, &inspection, &sources, &overrides);

    add_json(&bundle, "check.json", "kwarden check", json_of_report(&inspection.report));
    add_json(&bundle, "why.json", "kwarden why", why);
    add_daemons_report(&bundle, options_run_dir(options));
    add_history(&bundle, target.state_dir);
    add_versions(&bundle, &inspection);
    if (overrides.size > 0)
        add_text(&bundle, "overrides.properties", "--override, from the unit, kwarden.conf or this command",
                 &overrides);
    add_parts(&bundle, &inspection, &sources);
    add_manifest(&bundle, &inspection.report);

    file.time = inspection.report.time;
    file.folder = folder_name(&bundle.pool, file.time);
    file.members = bundle.members.items;
    file.count = bundle.members.count;
    problem = archive_write(&bundle.pool, &file);
    if (problem)
        return log_failure(STATUS_UNKNOWN, "%s was not written: %s", file.path, problem);

    print_result(&bundle, options, file.path);
    return STATUS_OK;
}

const struct command bundle_command = {
    .name = "bundle",
    .arguments = "[PROPERTIES] --output FILE",
    .summary = "Pack what a support ticket needs, without records or secrets",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"output", "The .tar.gz to write"},
                {"force", "Replace that file if it exists"},
                {"log", "The broker's log, if kwarden does not find it"},
                {"json", NULL}},
    .examples =
        {{"Pack this host's broker", "sudo kwarden bundle --output kafka-1.tar.gz"},
         {"The same for a broker without a unit",
          "sudo kwarden bundle /etc/kafka/server.properties --log /var/log/kafka/server.log --output b.tar.gz"}},
};
