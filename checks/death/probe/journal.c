#include "death/probe/journal.h"
#include "node/probe/kernel.h"

#include <kwarden/unit.h>

#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-journal.h>

#define MAX_ENTRIES 20000
#define ENTRIES_PER_STEP 1000

/* The start of the field's value, or an empty text. */
static const char *field(sd_journal *journal, const char *name, char *to, size_t size)
{
    const void *data;
    size_t length, skip = strlen(name) + 1;
    *to = '\0';
    if (sd_journal_get_data(journal, name, &data, &length) >= 0 && length >= skip)
        snprintf(to, size, "%.*s", (int)(length - skip), (const char *)data + skip);
    return to;
}

#define FIELD(journal, name) field((journal), (name), (char[64]){0}, 64)

static int64_t time_of(sd_journal *journal)
{
    uint64_t us = 0;
    sd_journal_get_realtime_usec(journal, &us);
    return (int64_t)(us / 1000);
}

/* Adds the entries that have both fields. The second may be NULL. */
static int add_entries(sd_journal *journal, const char *first, const char *second)
{
    int r = sd_journal_add_match(journal, first, 0);
    if (r >= 0 && second)
        r = sd_journal_add_match(journal, second, 0);
    return r < 0 ? r : sd_journal_add_disjunction(journal);
}

/*
 * What the unit's processes wrote, and what systemd wrote about the unit. A JVM that refuses an option may be gone
 * before journald has looked up its unit, and its lines then have only its process id.
 */
static int seek_to_end_of_unit(sd_journal *journal, const struct broker_log_job *job)
{
    cleanup(pool_done) struct pool pool = {0};
    int r = add_entries(journal, pool_printf(&pool, "_SYSTEMD_UNIT=%s" UNIT_SUFFIX, job->unit), NULL);
    if (r >= 0)
        r = add_entries(journal, pool_printf(&pool, "UNIT=%s" UNIT_SUFFIX, job->unit), "_PID=1");
    if (r >= 0 && job->pid > 0)
        r = add_entries(journal, pool_printf(&pool, "_PID=%d", job->pid), "_TRANSPORT=stdout");
    return r < 0 ? r : sd_journal_seek_tail(journal);
}

/* Entries come newest first, so the first result of a run is the one that follows from the others. */
static void note_systemds_entry(sd_journal *journal, const char *message, struct unit_run *run)
{
    const char *result = FIELD(journal, "UNIT_RESULT"), *code = FIELD(journal, "EXIT_CODE");
    if (*result && !text_equal(result, "start-limit-hit"))
        TEXT_COPY(run->result, result);
    if (!run->result[0] && (*result || strstr(message, "Deactivated successfully") || strstr(message, "Succeeded.")))
        TEXT_COPY(run->result, *result ? result : "success");
    if (*code && strstr(message, "Main process exited")) {
        run->has_exited = true;
        run->was_killed = !text_equal(code, "exited");
        run->status = (int32_t)strtol(FIELD(journal, "EXIT_STATUS"), NULL, 10);
    }
    if (*code || *result || !run->ended_ms)
        run->ended_ms = time_of(journal);
    run->was_refused |= *code && text_equal(FIELD(journal, "COMMAND"), "ExecStartPre") && strstr(message, "Control");
    run->never_got_up |= strstr(message, " operation timed out") && strstr(message, ": start");
}

static bool is_before_boot(sd_journal *journal)
{
    sd_id128_t then, now;
    uint64_t us;
    return sd_journal_get_monotonic_usec(journal, &us, &then) >= 0 && sd_id128_get_boot(&now) >= 0 &&
           !sd_id128_equal(then, now);
}

/* Returns its line, or NULL for one of kwarden's own, which may quote the errors that Kafka would give. */
static const char *take_entry(sd_journal *journal, bool is_systemds, struct unit_run *run, struct pool *pool)
{
    char message[8192];
    field(journal, "MESSAGE", message, sizeof(message));
    if (!run->is_known)
        run->is_before_boot = is_before_boot(journal);
    run->is_known = true;
    run->begun_ms = time_of(journal);
    if (is_systemds) {
        note_systemds_entry(journal, message, run);
    } else if (text_equal(FIELD(journal, "SYSLOG_IDENTIFIER"), "kwarden")) {
        if (text_equal(FIELD(journal, "MESSAGE_ID"), MESSAGE_GATE_BLOCKED))
            field(journal, "KWARDEN_FINDING", run->gate_finding, sizeof(run->gate_finding));
        return NULL;
    } else if (!run->pid && text_equal(FIELD(journal, "_COMM"), "java")) {
        run->pid = (int32_t)strtol(FIELD(journal, "_PID"), NULL, 10);
    }
    return pool_printf(pool, "%s%s\n", is_systemds ? SYSTEMDS_LINE : "", message);
}

void journal_read_run(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out)
{
    struct broker_log *log = &out->all[BROKER_LOG_JOURNAL];
    cleanup(sd_journal_closep) sd_journal *journal = NULL;
    cleanup(pool_done) struct pool pool = {0};
    cleanup(words_done) struct words lines = {0};
    probe_step(sink, "reading the journal");
    snprintf(log->origin, sizeof(log->origin), "the journal of %s" UNIT_SUFFIX, job->unit);
    int r = sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY);
    if (r >= 0)
        r = seek_to_end_of_unit(journal, job);

    char invocation[64] = "";
    bool is_skipping = job->skipped != NULL;
    for (size_t count = 1, bytes = 0;
         r >= 0 && count <= MAX_ENTRIES && bytes < job->max_bytes && sd_journal_previous(journal) > 0; count++) {
        if (count % ENTRIES_PER_STEP == 0)
            probe_step(sink, "reading the journal");

        /* journald cannot tell the invocation of a process that has gone, so such a line counts with its neighbours. */
        bool is_systemds = text_equal(FIELD(journal, "_PID"), "1");
        const char *id = FIELD(journal, is_systemds ? "INVOCATION_ID" : "_SYSTEMD_INVOCATION_ID");
        if (*id)
            is_skipping = job->skipped && text_equal(id, job->skipped);
        if (is_skipping || (is_systemds && !*id))
            continue;
        if (*id && *invocation && !text_equal(id, invocation))
            break;
        if (*id)
            TEXT_COPY(invocation, id);

        const char *line = take_entry(journal, is_systemds, &out->run, &pool);
        if (line && !is_systemds && !log->written_ms)
            log->written_ms = out->run.begun_ms;
        if (line)
            ARRAY_PUSH(lines.all, line);
        bytes += line ? strlen(line) : 0;
    }

    for (size_t i = lines.all.count; i-- > 0;)
        buffer_append_text(&log->text, lines.all.items[i]);
    if (!out->run.is_known)
        log->error = r < 0 ? -r : -journal_check_access();
}

void journal_read_oom_kills(struct fact_sink *sink, struct oom_kills *out)
{
    cleanup(sd_journal_closep) sd_journal *journal = NULL;
    probe_step(sink, "reading the kernel's messages");
    if (journal_open_at_newest_kernel_message(&journal) < 0)
        return;

    for (size_t count = 0; count < MAX_ENTRIES && out->count < MAX_OOM_KILLS && sd_journal_previous(journal) > 0;
         count++) {
        char message[512];
        struct oom_kill *kill = &out->items[out->count];
        if (kernel_message_is_oom_kill(field(journal, "MESSAGE", message, sizeof(message)), &kill->victim)) {
            kill->time_ms = time_of(journal);
            out->count++;
        }
    }
}
