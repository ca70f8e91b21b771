/* Finds the last run in a log, how it ended, and the lines that tell why. */
#include "death/entries.h"
#include "death/signatures.h"

#include <stdlib.h>
#include <sys/param.h>

/* How long before Kafka gives up the reason may have been logged. It repeats itself while it tries to register. */
#define LEAD_MS 60000
#define REGISTRATION_MS 40000
#define ERRORS_MS 600000

/* A shutdown after a fatal error is over by then, so a later entry is of another run. */
#define AFTERMATH_MS 900000

/* No JVM gets as far as logging this soon after another has exited. */
#define RESTART_MS 800

/* A layout may leave out the milliseconds. */
#define COARSEST_STAMP_MS 1000

/* A file that is later than its last stamp by more than any time zone was copied. */
#define FARTHEST_ZONE_MS (INT64_C(14) * 3600000)

/* Limits on the work for one signature. */
#define MOST_LAST_WORDS 32
#define MOST_SEARCHED 2000
#define SEARCHED_BYTES 32768

#define SAYS_ANY(entry, texts) says_any((entry), (texts), ARRAY_SIZE(texts))

static const char *const starts[] = {"type=kafka.Log4jController"};
static const char *const late_starts[] = {"Registered signal handlers for"};
static const char *const serves[] = {"Kafka Server started", "] started (kafka.server.KafkaServer)",
                                     "INFO kafka.server.KafkaServer - [KafkaServer id="};
static const char *const stops[] = {"Terminating process due to signal"};
static const char *const stopped[] = {"shut down completed", "from SHUTTING_DOWN to SHUTDOWN",
                                      "App info kafka.server for"};

/* After these Kafka exits at once. */
static const char *const exits[] = {"Exiting Kafka", "Encountered fatal fault", "Shutdown broker because", "Halting ",
                                    "Stopped due to fatal error"};

/* These are no mere effect of a signal to stop. */
static const char *const fails_to_stop[] = {"Shutdown broker because", "Halting Kafka"};

/* After these it shuts down. */
static const char *const gives_up[] = {"Fatal error during", "Shutting down because", "Received a fatal error while"};

/* These come just before, and may have an exception that the fatal error has lost. */
static const char *const leads[] = {"Got exception while starting", "There was an error in one of the threads during",
                                    "Unable to start acceptor"};

static const char *const dir_failures[] = {"Shutdown broker because", "Shutting down because the",
                                           "KafkaStorageException", "Encountered I/O error in metadata log directory",
                                           "No readable meta.properties"};
static const char *const registrations[] = {"unable to register with the controller quorum",
                                            "while waiting for the controller", "while waiting for the broker to be",
                                            "while waiting for the initial broker metadata"};

/* Some entries that follow each other. */
struct run {
    const struct entry *begin, *end;
};

/* In its first line. */
static bool says_any(const struct entry *entry, const char *const *texts, size_t count)
{
    size_t size = strcspn(entry->text, "\n");
    for (size_t i = 0; i < count; i++)
        if (memmem(entry->text, size, texts[i], strlen(texts[i])))
            return true;
    return false;
}

static bool is_exit(const struct entry *entry)
{
    return entry->level == LEVEL_JVM || (entry->level == LEVEL_ERROR && SAYS_ANY(entry, exits));
}

static bool is_fatal(const struct entry *entry)
{
    return is_exit(entry) || (entry->level == LEVEL_ERROR && SAYS_ANY(entry, gives_up));
}

/* False if either has no time. */
static bool are_apart(const struct entry *earlier, const struct entry *later, int64_t ms)
{
    return earlier->time_ms && later->time_ms && later->time_ms - earlier->time_ms > ms;
}

static bool is_quiet(struct run run)
{
    for (const struct entry *entry = run.begin; entry < run.end; entry++)
        if (entry->level == LEVEL_INFO)
            return false;
    return true;
}

/* What the JVM says as it gives up stands for itself, so it may as well count as a run. */
static bool begins_run(const struct entry *entry)
{
    return entry->level == LEVEL_JVM || (entry->level == LEVEL_INFO && SAYS_ANY(entry, starts));
}

/* Where no start shows, an exit that is followed by more was that of the run before. */
static const struct entry *find_beginning(struct run all)
{
    int64_t pause_ms = is_quiet(all) ? RESTART_MS : AFTERMATH_MS;
    const struct entry *late_start = NULL;
    bool has_exit = false;
    for (const struct entry *entry = all.end; entry-- > all.begin;) {
        if (late_start && (is_fatal(entry) || SAYS_ANY(entry, late_starts)))
            return late_start;
        if (begins_run(entry))
            return entry;
        if (entry->level == LEVEL_INFO && SAYS_ANY(entry, late_starts))
            late_start = entry;
        if (!is_exit(entry))
            continue;

        bool is_main = strstr(entry->text, "Exiting Kafka") != NULL;
        if (are_apart(entry, all.end - 1, pause_ms) || (is_main && has_exit && !entry->time_ms))
            return entry + 1;
        has_exit |= is_main;
    }
    return late_start ? late_start : all.begin;
}

static bool has_served(struct run run)
{
    for (const struct entry *entry = run.begin; entry < run.end; entry++)
        if (entry->level == LEVEL_INFO && SAYS_ANY(entry, serves) && strstr(entry->text, " started"))
            return true;
    return false;
}

/* Returns where the run that is under way begins. */
static const struct entry *find_next_run(struct run all, struct log_times times)
{
    if (times.written_ms < times.next_ms)
        return all.end;

    const struct entry *next = all.end;
    while (next > all.begin && (!next[-1].time_ms || next[-1].time_ms >= times.next_ms))
        next--;
    while (next < all.end && !next->time_ms)
        next++;
    return next < all.end ? next : find_beginning(all);
}

static struct run find_last_run(struct run run, struct log_times times, struct log_ending *out)
{
    if (times.next_ms) {
        const struct entry *next = find_next_run(run, times);
        out->is_past = has_served((struct run){next, run.end});
        run.end = next;
    }
    run.begin = find_beginning(run);
    for (const struct entry *entry = run.begin; entry < run.end; entry++)
        if (entry->time_ms && entry->time_ms + COARSEST_STAMP_MS < times.begun_ms)
            run.begin = entry + 1;
    return run;
}

/* Most errors after the signal to stop come from the stop. Returns the first fatal entry, or the end. */
static const struct entry *find_end(struct run run, enum log_end *out)
{
    *out = LOG_END_ABRUPT;
    for (const struct entry *entry = run.begin; entry < run.end; entry++) {
        bool counts =
            *out == LOG_END_ABRUPT ? is_fatal(entry) : entry->level == LEVEL_ERROR && SAYS_ANY(entry, fails_to_stop);
        if (counts && !are_apart(entry, run.end - 1, AFTERMATH_MS)) {
            *out = LOG_END_FATAL;
            return entry;
        }
        if (entry->level == LEVEL_INFO && SAYS_ANY(entry, stops))
            *out = LOG_END_STOPPING;
        else if (*out == LOG_END_STOPPING && SAYS_ANY(entry, stopped))
            *out = LOG_END_STOPPED;
    }
    return run.end;
}

struct search {
    struct run before; /* Up to the first fatal entry. */
    const struct entry *end;
    const struct entry *last_words[MOST_LAST_WORDS];
    size_t count;
    bool has_dir_failed, has_not_registered;
};

static void gather_last_words(struct run run, struct search *search)
{
    for (const struct entry *entry = run.begin; entry < run.end && search->count < MOST_LAST_WORDS; entry++) {
        bool is_lead = entry->level == LEVEL_ERROR && SAYS_ANY(entry, leads) && !are_apart(entry, search->end, LEAD_MS);
        if (!is_lead && (entry < search->end || !is_fatal(entry)))
            continue;

        search->last_words[search->count++] = entry;
        search->has_not_registered |= SAYS_ANY(entry, registrations);
        for (size_t i = 0; i < ARRAY_SIZE(dir_failures); i++)
            search->has_dir_failed |= strstr(entry->text, dir_failures[i]) != NULL;
    }
}

static const char *find_in(const struct entry *entry, const char *text)
{
    return memmem(entry->text, strnlen(entry->text, SEARCHED_BYTES), text, strlen(text));
}

static bool fits(const struct death_signature *signature, const struct entry *entry, struct clue *out)
{
    const struct catalogue_entry *known = catalogue_entry(signature->id);
    const char *const *texts = signature->texts ? signature->texts : known->kafka_errors;
    size_t most = signature->texts ? SIZE_MAX : ARRAY_SIZE(known->kafka_errors);
    for (size_t i = 0; i < most && texts[i]; i++) {
        const char *at = find_in(entry, texts[i]);
        if (at && (!signature->only_with || find_in(entry, signature->only_with))) {
            *out = (struct clue){.id = signature->id, .weight = signature->weight};
            entry_quote(entry, at, texts[i], out->line);
            return true;
        }
    }
    return false;
}

static bool fits_last_words(const struct death_signature *signature, const struct search *search, struct clue *out)
{
    for (size_t i = 0; signature->scope != BEFORE_REGISTRATION && i < search->count; i++)
        if (fits(signature, search->last_words[i], out))
            return true;
    return false;
}

static bool fits_earlier_entry(const struct death_signature *signature, const struct search *search, struct clue *out)
{
    bool is_of_quorum = signature->scope == BEFORE_REGISTRATION;
    if (signature->scope == IN_LAST_WORDS || (signature->scope == BEFORE_DIR_FAILURE && !search->has_dir_failed) ||
        (is_of_quorum && !search->has_not_registered))
        return false;

    size_t count = 0;
    for (const struct entry *entry = search->before.end; entry-- > search->before.begin && count < MOST_SEARCHED;) {
        if (are_apart(entry, search->end, is_of_quorum ? REGISTRATION_MS : ERRORS_MS))
            break;
        if (!is_of_quorum && entry->level < LEVEL_ERROR)
            continue;
        if (fits(signature, entry, out))
            return true;
        count++;
    }
    return false;
}

static bool has_clue(const struct log_ending *ending, enum finding_id id)
{
    for (size_t i = 0; i < ending->clue_count; i++)
        if (ending->clues[i].id == id && ending->clues[i].weight != CLUE_HINT)
            return true;
    return false;
}

static void find_clues(const struct search *search, struct log_ending *out)
{
    for (size_t i = 0; i < death_signature_count && out->clue_count < MAX_CLUES; i++) {
        const struct death_signature *signature = &death_signatures[i];
        struct clue *clue = &out->clues[out->clue_count];
        if (!has_clue(out, signature->id) &&
            (fits_last_words(signature, search, clue) || fits_earlier_entry(signature, search, clue)))
            out->clue_count++;
    }
}

/* Of the first of the last words that has one, or else of the last error that has. */
static void quote_deepest(const struct search *search, struct log_ending *out)
{
    for (size_t i = 0; i < search->count; i++)
        if (entry_quote_deepest(search->last_words[i], out->deepest))
            return;
    for (const struct entry *entry = search->before.end; entry-- > search->before.begin;)
        if (are_apart(entry, search->end, LEAD_MS) ||
            (entry->level >= LEVEL_ERROR && entry_quote_deepest(entry, out->deepest)))
            return;
}

static void quote_last_line(const struct entry *entry, struct log_ending *out)
{
    const char *last = entry->text;
    for (const char *line = last; (line = strchr(line, '\n'));)
        if (!strchr(" \t\n", *++line))
            last = line;
    entry_quote(entry, last, NULL, out->last);
}

/* Any message may have a line that begins as the launcher's do. After the launcher's, only a new run logs anything. */
static void demote_quoted_errors(struct entries *entries)
{
    for (size_t i = 1; i + 1 < entries->all.count; i++) {
        struct entry *entry = &entries->all.items[i];
        if (entry->level == LEVEL_JVM && text_starts_with(entry->text, "Error: ") && entry[-1].time_ms &&
            entry[1].time_ms && !SAYS_ANY(&entry[1], starts) && !SAYS_ANY(&entry[1], late_starts))
            entry->level = LEVEL_NONE;
    }
}

void log_ending_read(struct buffer *text, struct log_times times, struct log_ending *out)
{
    cleanup(entries_done) struct entries entries = {0};
    *out = (struct log_ending){0};
    entries_split(text, times.written_ms, &entries);
    if (entries.all.count == 0 || (times.written_ms && times.written_ms < times.begun_ms))
        return;

    demote_quoted_errors(&entries);
    struct run all = {entries.all.items, entries.all.items + entries.all.count}, run = find_last_run(all, times, out);
    if (run.begin >= run.end)
        return;

    const struct entry *fatal = find_end(run, &out->end);
    struct search search = {.before = {run.begin, fatal}, .end = MIN(fatal, run.end - 1)};
    out->is_quiet = is_quiet(all);
    out->ended_ms = run.end == all.end || !run.end[-1].time_ms ? times.written_ms : run.end[-1].time_ms;
    if (times.may_be_copy && run.end[-1].time_ms && llabs(entries.zone_ms) > FARTHEST_ZONE_MS)
        out->ended_ms = run.end[-1].time_ms - entries.zone_ms;
    out->has_no_entry = entries.all.count == 1 && all.begin->level == LEVEL_NONE;
    quote_last_line(run.end - 1, out);
    if (out->end == LOG_END_STOPPED)
        return;

    if (out->end == LOG_END_FATAL) {
        entry_quote(fatal, fatal->text, NULL, out->fatal);
        gather_last_words(run, &search);
    }
    find_clues(&search, out);
    quote_deepest(&search, out);
}
