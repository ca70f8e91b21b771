#include <kwarden/causes.h>

#include "connect/signatures.h"

#include <kwarden/buffer.h>

#include <ctype.h>
#include <strings.h>

#define CAUSED_BY "Caused by: "
#define SHORTEST_SECRET 3
#define QUOTE_MAX_BYTES 8192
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

/* The length of what is secret at `at`, given what came before it. */
static size_t secret_size(const char *start, const char *at, const struct words *secrets)
{
    static const char *const leads[] = {"password=", "pwd=", "passwd=", "secret=", "token=", "apikey="};
    size_t longest = 0, before = (size_t)(at - start);
    for (size_t i = 0; i < secrets->all.count; i++) {
        size_t size = strlen(secrets->all.items[i]);
        if (size >= SHORTEST_SECRET && size > longest && text_starts_with(at, secrets->all.items[i]))
            longest = size;
    }
    for (size_t i = 0; i < ARRAY_SIZE(leads); i++)
        if (before >= strlen(leads[i]) && strncasecmp(at - strlen(leads[i]), leads[i], strlen(leads[i])) == 0)
            return longest + strcspn(at + longest, *at == '{' ? "}\n" : "&; \t\n");

    /* As in //user:password@host and in Oracle's thin:user/password@host. */
    if ((before >= 2 && text_starts_with(at - 2, "//")) || (before >= 5 && text_starts_with(at - 5, "thin:"))) {
        const char *end = memrchr(at, '@', strcspn(at, " \t\n"));
        if (end && (size_t)(end - at) > longest)
            return (size_t)(end - at);
    }
    return longest;
}

void cause_quote(const char *text, const struct words *secrets, char *to, size_t size)
{
    cleanup(buffer_done) struct buffer line = {0};
    buffer_append_text(&line, "");
    for (const char *at = text; *at && *at != '\n' && *at != '\r' && at - text < QUOTE_MAX_BYTES;) {
        size_t hidden = secret_size(text, at, secrets);
        buffer_append(&line, hidden ? "***" : at, hidden ? 3 : 1);
        at += hidden ? hidden : 1;
    }
    text_copy(to, size, line.data);
    if (line.size >= size)
        memcpy(to + size - sizeof("..."), "...", sizeof("..."));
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

static void fill(struct cause *cause, const char *name, enum cause_kind kind, const char *remedy)
{
    cause->kind = kind;
    TEXT_COPY(cause->name, name);
    TEXT_COPY(cause->remedy, remedy);
}

static const char *match_site(struct span message, const struct signatures *site, struct cause *out)
{
    for (size_t i = 0; i < site->all.count; i++) {
        const struct signature *row = &site->all.items[i];
        const char *line = line_with(message, row->text);
        if (line) {
            fill(out, row->name, row->kind,
                 *row->remedy ? row->remedy : "See this site's notes, and restart the task.");
            return line;
        }
    }
    return NULL;
}

static bool has_context(const struct known_cause *row, const char *trace)
{
    for (size_t i = 0; i < ARRAY_SIZE(row->only_with) && row->only_with[i]; i++)
        if (strstr(trace, row->only_with[i]))
            return true;
    return false;
}

/* With a `trace`, only the rows that need one are tried. */
static const char *match_known(struct span message, const char *trace, struct cause *out)
{
    for (const struct known_cause *row = known_causes; row->name; row++) {
        if (trace ? !has_context(row, trace) : row->only_with[0] != NULL)
            continue;
        for (size_t i = 0; i < MOST_TEXTS && row->texts[i]; i++) {
            const char *line = line_with(message, row->texts[i]);
            if (line) {
                fill(out, row->name, row->kind, row->remedy);
                out->awaits_database = row->awaits_database;
                return line;
            }
        }
    }
    return NULL;
}

/* A first line that ends in a colon only announces the next. */
static const char *telling_line(struct span message)
{
    const char *end = memchr(message.data, '\n', message.size), *last = end;
    while (last && last > message.data && isspace((unsigned char)last[-1]))
        last--;
    return last && last > message.data && last[-1] == ':' ? end + 1 : message.data;
}

struct cause cause_of_trace(const char *trace, const struct signatures *site, const struct words *secrets)
{
    struct messages messages = {0};
    struct cause cause = {0};
    const char *line = NULL;
    split(trace, &messages);
    for (size_t i = messages.count; !line && i-- > 0;)
        line = match_site(messages.all[i], site, &cause);
    for (size_t i = messages.count; !line && i-- > 0;)
        line = match_known(messages.all[i], NULL, &cause);
    for (size_t i = messages.count; !line && i-- > 0;)
        line = match_known(messages.all[i], trace, &cause);

    if (!line) {
        fill(
            &cause, "unknown", CAUSE_UNKNOWN,
            "Read the whole trace in the worker's log, mend the cause, and restart the task. A line under [signatures] "
            "teaches kwarden this one.");
        line = messages.count > 0 ? telling_line(messages.all[messages.count - 1]) : "The worker gives no trace";
    }
    cause_quote(line, secrets, cause.line, sizeof(cause.line));
    return cause;
}
