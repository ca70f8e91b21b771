#include <kwarden/causes.h>

#include "connect/signatures.h"

#include <ctype.h>
#include <strings.h>

#define CAUSED_BY "Caused by: "
#define MAX_MESSAGES 64

static const char *const kind_names[] = {"unknown", "transient", "permanent"};

const char *cause_kind_name(enum cause_kind kind)
{
    return kind_names[kind];
}

static const char *take_field(struct pool *pool, const char **at, bool is_last)
{
    const char *start = *at + strspn(*at, " \t");
    size_t size = is_last ? strlen(start) : strcspn(start, "|");
    *at = start + size + (start[size] == '|');
    while (size > 0 && isblank((unsigned char)start[size - 1]))
        size--;
    return pool_adopt(pool, xstrndup(start, size));
}

bool signature_parse(struct pool *pool, const char *name, const char *value, struct signature *out)
{
    const char *kind = take_field(pool, &value, false), *text = take_field(pool, &value, false);
    for (enum cause_kind each = 0; *text && *name && each < ARRAY_SIZE(kind_names); each++) {
        if (strcasecmp(kind, kind_names[each]) == 0) {
            *out = (struct signature){pool_printf(pool, "%s", name), each, text, take_field(pool, &value, true)};
            return true;
        }
    }
    return false;
}

/* What each exception says, outermost first. A message can have many lines, as the JDBC sink's list of errors has. */
struct messages {
    struct span all[MAX_MESSAGES];
    size_t count;
};

static void split(const char *trace, struct messages *out)
{
    bool in_message = false;
    for (const char *line = trace, *end; *line; line = end + (*end != '\0')) {
        const char *word = line + strspn(line, " \t");
        end = line + strcspn(line, "\n");
        if (line == trace || text_starts_with(line, CAUSED_BY)) {
            out->count -= out->count == MAX_MESSAGES;
            out->all[out->count++].data = line + (text_starts_with(line, CAUSED_BY) ? strlen(CAUSED_BY) : 0);
            in_message = true;
        } else if (word > line && (text_starts_with(word, "at ") || text_starts_with(word, "... "))) {
            in_message = false;
        } else if (word == line) {
            /* Those frames were part of a record that the message quotes. */
            in_message = true;
        }
        if (in_message)
            out->all[out->count - 1].size = (size_t)(end - out->all[out->count - 1].data);
    }
}

/* The last line that has the text: in a list of errors, that is the driver's own. */
static const char *line_with(struct span message, const char *text)
{
    const char *found = NULL, *end = message.data + message.size;
    for (const char *at = message.data; (at = memmem(at, (size_t)(end - at), text, strlen(text))); at++)
        found = at;
    while (found && found > message.data && found[-1] != '\n')
        found--;
    return found;
}

/* A line of the trace, and the text of the signature that it has. */
struct match {
    const char *line, *text;
};

static void fill(struct cause *cause, const char *name, enum cause_kind kind, const char *remedy)
{
    cause->kind = kind;
    TEXT_COPY(cause->name, name);
    TEXT_COPY(cause->remedy, remedy);
}

static struct match match_site(struct span message, const struct signatures *site, struct cause *out)
{
    for (size_t i = 0; i < site->all.count; i++) {
        const struct signature *row = &site->all.items[i];
        const char *line = line_with(message, row->text);
        if (line) {
            fill(out, row->name, row->kind,
                 *row->remedy ? row->remedy : "See this site's notes, and restart the task.");
            return (struct match){line, row->text};
        }
    }
    return (struct match){0};
}

static bool has_context(const struct known_cause *row, const char *trace)
{
    for (size_t i = 0; i < ARRAY_SIZE(row->only_with) && row->only_with[i]; i++)
        if (strstr(trace, row->only_with[i]))
            return true;
    return false;
}

/* PostgreSQL's driver quotes the statement with its values first, and the server quotes the row last. */
static struct span without_record(struct span message)
{
    static const char statement_end[] = " was aborted: ", row[] = "\n  Detail: ";
    const char *start = message.data, *end = message.data + message.size;
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), statement_end, strlen(statement_end))); at++)
        start = at;
    const char *detail = memmem(start, (size_t)(end - start), row, strlen(row));
    return (struct span){start, (size_t)((detail ? detail : end) - start)};
}

static struct match match_row(const struct known_cause *row, struct span message)
{
    for (size_t i = 0; i < MOST_TEXTS && row->texts[i]; i++) {
        const char *line = line_with(message, row->texts[i]);
        if (line && (row->kind == CAUSE_PERMANENT || line_with(without_record(message), row->texts[i])))
            return (struct match){line, row->texts[i]};
    }
    return (struct match){0};
}

/* With a `trace`, only the rows that need one are tried. */
static struct match match_known(struct span message, const char *trace, struct cause *out)
{
    for (const struct known_cause *row = known_causes; row->name; row++) {
        if (trace ? !has_context(row, trace) : row->only_with[0] != NULL)
            continue;
        struct match match = match_row(row, message);
        if (match.line) {
            fill(out, row->name, row->kind, row->remedy);
            out->awaits_database = row->awaits_database;
            return match;
        }
    }
    return (struct match){0};
}

/*
 * Tries the rows of `site`, or else kwarden's own. A record can hold a whole trace of its own, which then looks
 * deepest. So a permanent cause holds at any depth.
 */
static struct match match_deepest(const struct messages *messages, const struct signatures *site, const char *trace,
                                  struct cause *out)
{
    struct match found = {0};
    for (size_t i = messages->count; out->kind != CAUSE_PERMANENT && i-- > 0;) {
        struct cause cause = {0};
        struct match match =
            site ? match_site(messages->all[i], site, &cause) : match_known(messages->all[i], trace, &cause);
        if (match.line && (!found.line || cause.kind == CAUSE_PERMANENT)) {
            found = match;
            *out = cause;
        }
    }
    return found;
}

/* A first line that ends in a colon only announces the next. */
static const char *telling_line(struct span message)
{
    const char *end = memchr(message.data, '\n', message.size), *last = end;
    while (last && last > message.data && isspace((unsigned char)last[-1]))
        last--;
    return last && last > message.data && last[-1] == ':' ? end + 1 : message.data;
}

struct cause cause_of_trace(const char *trace, const struct signatures *site)
{
    struct messages messages = {0};
    struct cause cause = {0};
    split(trace, &messages);
    struct match match = match_deepest(&messages, site, NULL, &cause);
    match = match.line ? match : match_deepest(&messages, NULL, NULL, &cause);
    match = match.line ? match : match_deepest(&messages, NULL, trace, &cause);

    if (!match.line) {
        fill(&cause, "unknown", CAUSE_UNKNOWN,
             "Read the whole trace in the worker's log, mend the cause, and restart the task. A line under "
             "[signatures] teaches kwarden this one.");
        match.line = messages.count > 0 ? telling_line(messages.all[messages.count - 1]) : NULL;
    }
    if (match.line)
        cause_quote(match.line, match.text, cause.line, sizeof(cause.line));
    else
        TEXT_COPY(cause.line, "The worker gives no trace");
    return cause;
}
