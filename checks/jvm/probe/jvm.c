/* Works out the broker's java command, gets an answer for it, and sends that as notes. */
#include "format/metadata_record.h"
#include "jvm/probe/ask.h"
#include "jvm/probe/fingerprint.h"
#include "jvm/probe/option_files.h"
#include "jvm/probe/program.h"
#include "jvm/probe/unknown_keys.h"
#include "node/probe/config.h"
#include "node/probe/replay.h"

#include <kwarden/clock.h>
#include <kwarden/path.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* For an answer that is no pass. It may change unseen, as when a certificate becomes valid. */
#define UNSURE_LASTS_S 600

struct probe {
    const struct jvm_job *job;
    struct fact_sink *sink;
    struct jvm_fact fact;
    struct jvm_command command;
    struct properties config;
    struct answer_lines lines;
};

static void give_up(struct probe *probe, bool is_trouble, const char *reason)
{
    TEXT_COPY(probe->fact.unchecked, reason);
    probe->fact.is_trouble = is_trouble;
}

static void measure_memory(struct probe *probe)
{
    struct sysinfo host = {0};
    sysinfo(&host);
    probe->fact.memory_bytes = (uint64_t)host.totalram * host.mem_unit;
    probe->fact.swap_bytes = (uint64_t)host.totalswap * host.mem_unit;
    probe->fact.most_heap_bytes = probe->command.options.most_heap_bytes;
    probe->fact.first_heap_bytes = probe->command.options.first_heap_bytes;
}

static bool reuse(struct probe *probe, struct fingerprint inputs, const struct jvm_answer *earlier)
{
    int64_t now_s = clock_wall_ms() / 1000;
    if (!earlier || !earlier->text || now_s < earlier->asked_s || now_s >= earlier->until_s)
        return false;

    answer_parse(earlier->text, &probe->lines);
    if (fingerprint_with_files(inputs, &probe->lines).digest == earlier->fingerprint)
        return true;
    answer_done(&probe->lines);
    return false;
}

/* An answer is not kept if one of its files has changed while it was given. */
static void offer_for_reuse(struct probe *probe, struct fingerprint inputs, int64_t began_ms, char *text)
{
    struct fingerprint print = fingerprint_with_files(inputs, &probe->lines);
    struct jvm_answer answer = {print.digest, began_ms / 1000, INT64_MAX, !inputs.has_class_dir, text};
    for (size_t i = 0; i < probe->lines.all.count; i++) {
        const struct answer_line *line = &probe->lines.all.items[i];
        answer.is_pass &= line->kind < FIRST_JVM_FAULT;
        if (line->kind == JVM_EXPIRY && line->number >= answer.asked_s)
            answer.until_s = MIN(answer.until_s, line->number);
    }
    if (!answer.is_pass)
        answer.until_s = MIN(answer.until_s, answer.asked_s + UNSURE_LASTS_S);
    if (print.changed_ms < began_ms - FILE_CLOCK_TICK_MS || print.changed_ms > clock_wall_ms())
        jvm_answer_send(&answer, probe->sink);
}

static void ask(struct probe *probe, const char *java)
{
    struct fingerprint inputs = fingerprint_of_inputs(&probe->command, &probe->fact, &probe->config);
    if (reuse(probe, inputs, probe->job->earlier[0]) || reuse(probe, inputs, probe->job->earlier[1]))
        return;

    cleanup(buffer_done) struct buffer text = {0};
    probe_step(probe->sink, "trying the JVM's options");
    bool has_tried = ask_jvm(&probe->command, java, &text);
    int64_t began_ms = clock_wall_ms();
    probe_step(probe->sink, "waiting for Kafka's own classes");
    const char *problem = ask_kafka(&probe->command, java, &probe->config, &text);
    if (!has_tried)
        answer_append(&text, (struct answer_line){.kind = JVM_SKIPPED,
                                                  .text = "the JVM's options, with which it ended without a reason"});

    answer_parse(text.data ? text.data : "", &probe->lines);
    if (problem)
        give_up(probe, true, problem);
    else if (has_tried)
        offer_for_reuse(probe, inputs, began_ms, text.data);
}

static int note_level(void *level, struct span key, struct span value, bool is_control)
{
    struct metadata_record record = is_control ? (struct metadata_record){0} : metadata_record_parse(value);
    (void)key;
    if (record.kind == METADATA_FEATURE && span_is(record.name, "metadata.version"))
        *(int32_t *)level = record.id;
    return 0;
}

/* Jars that are running have shown that they can read the log. */
static void read_stored_level(struct probe *probe)
{
    const struct snapshot *snapshot = probe->job->snapshot;
    const struct lock_fact *running = probe->job->running;
    if (running && running->holder_version.text[0] &&
        text_equal(running->holder_version.text, probe->fact.version.text))
        return;

    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        struct replay replay = {probe->sink, note_level, &probe->fact.stored_level.number, .is_for_features = true};
        if (snapshot->node.dirs[i].is_metadata && snapshot->dirs[i].job.state == JOB_DONE &&
            !snapshot->dirs[i].history.muted_until && replay_metadata_log(snapshot, &replay) == -EPROTO)
            probe->fact.stored_level.number = 0;
    }
}

static void compare_levels(struct probe *probe)
{
    struct jvm_fact *fact = &probe->fact;
    if (!probe->job->snapshot->node.kraft || !answer_find(&probe->lines, JVM_METADATA_VERSION))
        return;

    read_stored_level(probe);
    for (size_t i = 0; i < probe->lines.all.count; i++) {
        const struct answer_line *line = &probe->lines.all.items[i];
        struct metadata_level level = {(int32_t)line->number, ""};
        if (line->kind != JVM_METADATA_VERSION)
            continue;

        TEXT_COPY(level.name, line->text);
        if (!fact->oldest_level.number || level.number < fact->oldest_level.number)
            fact->oldest_level = level;
        if (level.number > fact->newest_level.number)
            fact->newest_level = level;
    }
}

/* What costs too little to be remembered, and may change while nothing in the fingerprint does. */
static void add_fresh_lines(struct probe *probe, const char *no_java)
{
    cleanup(buffer_done) struct buffer text = {0};
    const struct answer_line *keys = answer_find(&probe->lines, JVM_KEYS), *java = answer_find(&probe->lines, JVM_JAVA);
    if (java && java->number < 9 && *environment_get(&probe->command.environment, span_of("JDK_JAVA_OPTIONS")))
        TEXT_COPY(probe->fact.doubt, "this Java ignores JDK_JAVA_OPTIONS, which kwarden has applied");
    if (no_java)
        answer_append(&text, (struct answer_line){.kind = JVM_NO_JAVA, .text = no_java});
    if (keys)
        unknown_keys_find(&probe->config, keys->text, &text);
    option_files_check(&probe->command, java ? java->path : "", &text);
    answer_parse(text.data ? text.data : "", &probe->lines);
}

static void add_file(struct probe *probe, const char *path, bool with_jars)
{
    if (*path)
        ARRAY_PUSH(probe->lines.all,
                   ((struct answer_line){.kind = JVM_FILE, .key = "", .number = with_jars, .path = path, .text = ""}));
}

/* The daemon asks again when one of these changes. That matters most while there is no answer for want of one. */
static void add_own_files(struct probe *probe)
{
    const struct jvm_command *command = &probe->command;
    add_file(probe, probe->fact.java, false);
    for (size_t i = 0; i < command->sources.all.count; i++)
        add_file(probe, command->sources.all.items[i], true);
    for (size_t i = 0; i < command->absent.all.count; i++)
        add_file(probe, command->absent.all.items[i], false);

    /* A note for each of Kafka's own jars would cost the daemon 150 KiB. A directory of classes may change all day. */
    for (size_t i = 0; i < command->class_path.all.count; i++) {
        const char *path = command->class_path.all.items[i];
        if (text_ends_with(path, ".jar") && !words_contain(&command->sources, path_parent(&probe->lines.pool, path)))
            add_file(probe, path, false);
    }
}

/* Sends the lines that name a file, or the others, as far as there is room. Returns how many it sent. */
static size_t send_lines(const struct probe *probe, bool files, size_t room)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) char *here = getcwd(NULL, 0);
    size_t count = 0;
    for (size_t i = 0; i < probe->lines.all.count && count < room; i++) {
        const struct answer_line *line = &probe->lines.all.items[i];
        if (line->kind == JVM_KEYS || line->kind == JVM_METADATA_VERSION || line->kind == JVM_EXPIRY ||
            (line->kind == JVM_FILE) != files)
            continue;

        const struct property *property = properties_find(&probe->config, line->key);
        struct jvm_note_fact note = {line->kind, property != NULL, property ? property->line : 0, line->number, "", "",
                                     ""};
        TEXT_COPY(note.key, line->key);
        TEXT_COPY(note.path, files && here ? path_absolute(&pool, here, line->path) : line->path);
        TEXT_COPY(note.text, line->text);
        FACT_SEND(probe->sink, FACT_JVM_NOTE, &note);
        count++;
    }
    return count;
}

/* The files come last, since they are the first that can be spared. */
static void send_notes(const struct probe *probe)
{
    size_t sent = send_lines(probe, false, MAX_JVM_NOTES);
    send_lines(probe, true, MAX_JVM_NOTES - sent);
}

void probe_jvm(const struct jvm_job *job, struct fact_sink *sink)
{
    cleanup(free_pointer) struct probe *probe = xcalloc(1, sizeof(*probe));
    const char *java = NULL, *no_java = NULL;
    probe->job = job;
    probe->sink = sink;

    probe_step(sink, "looking for Kafka's Java and jars");
    bool has_kafka = program_find_kafka(job, &probe->command, &probe->fact, &java, &no_java);
    if (has_kafka && config_load(job->config, &probe->config) < 0) {
        give_up(probe, false, "the config cannot be read");
    } else if (has_kafka) {
        measure_memory(probe);
        if (java)
            ask(probe, java);
        else
            give_up(probe, false, "there is no Java to ask");
        compare_levels(probe);
        add_fresh_lines(probe, no_java);
    }
    add_own_files(probe);
    send_notes(probe);
    FACT_SEND(sink, FACT_JVM, &probe->fact);

    answer_done(&probe->lines);
    properties_done(&probe->config);
    jvm_command_done(&probe->command);
}
