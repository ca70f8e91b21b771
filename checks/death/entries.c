#include "death/entries.h"
#include "connect/stack_trace.h"

#include <kwarden/causes.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* How far into a line its time and its level may stand. */
#define TIME_IS_WITHIN 40
#define LEVEL_IS_WITHIN 160

/* Every time zone is a multiple of this away from UTC. */
#define ZONE_STEP_MS 900000

#define LAUNCHER_ENDS "Program will exit."

/* How the lines begin with which a JVM gives up. */
static const char *const jvm_openings[] = {
    "Error: ",
    "Error occurred during initialization",
    "Error opening zip file",
    "Exception in thread \"main\"",
    "FATAL ERROR in native method",
    "Failed to find Premain-Class",
    "Failed to start Prometheus JMX Exporter",
    "Improperly specified VM option",
    "Invalid -X",
    "Invalid initial heap size",
    "Invalid maximum heap size",
    "Terminating due to java.lang.OutOfMemoryError",
    "Aborting due to java.lang.OutOfMemoryError",
    "Unrecognized VM option",
    "Unrecognized option",
    "# A fatal error has been detected",
    "# There is insufficient memory",
};

/* And what is within others. */
static const char *const jvm_phrases[] = {"s][error]", "java: not found", "bin/java: No such file",
                                          "bin/java: Permission denied"};

static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (!*text || (*shape == '0' ? !isdigit((unsigned char)*text) : *shape != '?' && *shape != *text))
            return false;
    return true;
}

/* journalctl and syslog put "Jan 31 04:05:06 host kafka[812]: " before each line. */
static const char *skip_syslog_prefix(const char *line, size_t size)
{
    bool has_prefix = has_shape(line, "??? ?0 00:00:00 ") && isupper((unsigned char)*line);
    const char *end = has_prefix ? memmem(line, size, "]: ", strlen("]: ")) : NULL;
    return end ? end + strlen("]: ") : line;
}

/* Leaves the broker's plain lines. A power cut may have left a run of NULs. */
static void tidy(struct buffer *text)
{
    char *to = text->data;
    for (const char *line = text->data, *end = line + text->size, *next; line < end; line = next) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next + 1 : end;
        const char *start = skip_syslog_prefix(line, (size_t)(next - line));
        if (text_starts_with(start == line ? line : start - strlen(SYSTEMDS_LINE), SYSTEMDS_LINE))
            continue;
        for (const char *c = start; c < next; c++)
            if (*c == '\r' && c[1] != '\n')
                *to++ = '\n';
            else if (*c != '\0' && *c != '\r')
                *to++ = *c;
    }
    *to = '\0';
    text->size = (size_t)(to - text->data);
}

/* Returns where the level is in a line that begins an entry, or NULL. */
static const char *find_level(const char *line, enum level *out)
{
    static const struct {
        const char *word;
        enum level level;
    } levels[] = {{"INFO", LEVEL_INFO},   {"WARN", LEVEL_WARN},  {"ERROR", LEVEL_ERROR},
                  {"FATAL", LEVEL_ERROR}, {"DEBUG", LEVEL_INFO}, {"TRACE", LEVEL_INFO}};

    /* Any other line is a part of a message, which may quote another entry. */
    size_t reach = strchr("[{0123456789", *line) ? LEVEL_IS_WITHIN : 1;
    for (const char *at = line; at < line + reach && *at && *at != '\n'; at++) {
        if (!isupper((unsigned char)*at) || (at > line && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
            continue;
        for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
            if (text_starts_with(at, levels[i].word) && strchr(" ]\"|", at[strlen(levels[i].word)])) {
                *out = levels[i].level;
                return at;
            }
        }
    }
    return NULL;
}

static int number_at(const char *text, size_t digits)
{
    int number = 0;
    while (digits-- > 0)
        number = 10 * number + (*text++ - '0');
    return number;
}

/* As if it were UTC. */
static int64_t time_of(const char *line)
{
    for (const char *at = line; at < line + TIME_IS_WITHIN && *at && *at != '\n'; at++) {
        if (!has_shape(at, "0000-00-00?00:00:00"))
            continue;

        struct tm time = {.tm_year = number_at(at, 4) - 1900,
                          .tm_mon = number_at(at + 5, 2) - 1,
                          .tm_mday = number_at(at + 8, 2),
                          .tm_hour = number_at(at + 11, 2),
                          .tm_min = number_at(at + 14, 2),
                          .tm_sec = number_at(at + 17, 2)};
        return (int64_t)timegm(&time) * 1000 + (has_shape(at + 19, "?000") ? number_at(at + 20, 3) : 0);
    }
    return 0;
}

/* The last stamp and the time of the last write are the same moment. */
static void correct_zone(struct entries *entries, int64_t written_ms)
{
    int64_t last_ms = 0;
    for (size_t i = entries->all.count; !last_ms && i-- > 0;)
        last_ms = entries->all.items[i].time_ms;

    int64_t gap_ms = written_ms - last_ms;
    int64_t zone_ms = (gap_ms + (gap_ms < 0 ? -ZONE_STEP_MS : ZONE_STEP_MS) / 2) / ZONE_STEP_MS * ZONE_STEP_MS;
    entries->zone_ms = written_ms ? zone_ms : 0;
    for (size_t i = 0; i < entries->all.count; i++)
        if (entries->all.items[i].time_ms)
            entries->all.items[i].time_ms += entries->zone_ms;
}

static bool line_has(const char *line, const char *end, const char *text)
{
    return memmem(line, (size_t)(end - line), text, strlen(text)) != NULL;
}

static bool is_jvms_line(const char *line, const char *end)
{
    for (size_t i = 0; *line != '\t' && i < ARRAY_SIZE(jvm_phrases); i++)
        if (line_has(line, end, jvm_phrases[i]))
            return true;
    return *line != '\t' && TEXT_STARTS_WITH_ANY(line, jvm_openings);
}

/* One JVM may say several such things. But where failed starts are appended to one file, each has its own entry. */
static bool continues_jvms_entry(const struct entry *open, const char *line)
{
    size_t size = (size_t)(line - open->text), ending = strlen(LAUNCHER_ENDS "\n");
    bool has_ended = size >= ending && text_starts_with(line - ending, LAUNCHER_ENDS);
    bool says_same = strncmp(open->text, line, strlen("Error occurred")) == 0 && *line != '[';
    return open->level == LEVEL_JVM && !has_ended && !says_same;
}

void entries_split(struct buffer *text, int64_t written_ms, struct entries *out)
{
    if (text->size == 0)
        return;

    tidy(text);
    for (char *line = text->data, *end; *line; line = end + (*end != '\0')) {
        const struct entry *open = out->all.count > 0 ? &out->all.items[out->all.count - 1] : NULL;
        struct entry entry = {LEVEL_NONE, line, 0};
        const char *level = NULL;
        end = strchrnul(line, '\n');
        if (!text_starts_with(line, "FATAL ERROR in native"))
            level = find_level(line, &entry.level);

        if (level)
            entry = (struct entry){entry.level, level, time_of(line)};
        else if (is_jvms_line(line, end) && !(open && continues_jvms_entry(open, line)))
            entry.level = LEVEL_JVM;
        else if (text_starts_with(line, "Exception in thread \"") && !(open && open->level == LEVEL_JVM))
            entry.level = LEVEL_ERROR;
        else if (open)
            continue;

        if (line > text->data)
            line[-1] = '\0';
        ARRAY_PUSH(out->all, entry);
    }
    correct_zone(out, written_ms);
}

void entries_done(struct entries *entries)
{
    free(entries->all.items);
}

static const char *start_of_line(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

/* Leaves out the logger's name, and the likes of "[BrokerServer id=1]". */
static char *message_of(const char *header)
{
    size_t level = strspn(header, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *start = header + level + strspn(header + level, " ]|"), *end = strchrnul(start, '\n');
    if (text_starts_with(start + strcspn(start, " \n"), " - "))
        start += strcspn(start, " \n") + strlen(" - ");
    while (*start == '[' && start[strcspn(start, "]\n")] == ']') {
        start += strcspn(start, "]") + 1;
        start += strspn(start, ": ");
    }

    const char *logger = memrchr(start, '(', (size_t)(end - start));
    if (logger && logger > start && logger[-1] == ' ' && end[-1] == ')' && strchr(logger, '.') &&
        logger + strcspn(logger, " \n") == end)
        end = logger - 1;
    return xasprintf("%.*s %.*s", (int)level, header, (int)(end - start), start);
}

void entry_quote(const struct entry *entry, const char *at, const char *known, char to[static QUOTE_SIZE])
{
    const char *line = start_of_line(entry->text, at);
    while (line > entry->text && text_starts_with(line + strspn(line, " \t"), "at "))
        line = start_of_line(entry->text, line - 1);

    enum level level;
    bool is_header = line == entry->text && entry->level != LEVEL_JVM && find_level(line, &level);
    cleanup(free_pointer) char *message = is_header ? message_of(line) : NULL;
    if (text_starts_with(line, "Caused by: "))
        line += strlen("Caused by: ");
    cause_quote_broker(message ? message : line + strspn(line, "# \t"), known, to, QUOTE_SIZE);
}

static bool names_exception(const char *line)
{
    struct span name = {line, strcspn(line, ": \n")};
    return memchr(name.data, '.', name.size) &&
           (line_has(line, line + name.size, "Exception") || line_has(line, line + name.size, "Error"));
}

bool entry_quote_deepest(const struct entry *entry, char to[static QUOTE_SIZE])
{
    const char *line = entry->text, *crash_file = strstr(line, "/hs_err_pid");
    if (entry->level == LEVEL_JVM && crash_file) {
        entry_quote(entry, crash_file, NULL, to);
        return true;
    }
    if (text_starts_with(line, "Exception in thread \"") && strstr(line, "\" "))
        line = strstr(line, "\" ") + strlen("\" ");
    while (*line && !names_exception(line))
        line += strcspn(line, "\n") + (line[strcspn(line, "\n")] != '\0');
    if (!*line)
        return false;

    cleanup(stack_trace_done) struct stack_trace trace;
    stack_trace_read(line, &trace);
    cause_quote_broker(trace.messages[trace.count - 1].text.data, NULL, to, QUOTE_SIZE);
    return true;
}
