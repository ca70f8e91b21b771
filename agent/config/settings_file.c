/*
 * Reads kwarden.conf with inih. inih cuts a long line in two, takes an indented key for a continuation and sees
 * comments within quotes, and only Debian's build can be told not to. So it is fed each line without its indentation
 * and its value.
 */
#include "config/settings.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <stdio.h>
#include <sys/param.h>

#define LONGEST_SECTION 40
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\f\v"

struct feeder {
    struct settings *settings;
    const char *path;
    char *rest;
    unsigned line;
    bool saw_stray_key, saw_setting;
    const char *section; /* The latest, in the pool. */
    struct pool pool;
    const char *value; /* Of the line that inih is parsing. */
};

static void trim_end(char *text)
{
    for (size_t size = strlen(text); size > 0 && strchr(BLANKS, text[size - 1]); size--)
        text[size - 1] = '\0';
}

/* Text that was pasted from a web page has them, and they look like any blank. */
static void replace_no_break_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_space = text_starts_with(from, NO_BREAK_SPACE);
        *to++ = (char)(is_space ? ' ' : *from);
        from += is_space;
    }
    *to = '\0';
}

static void cut_comment(char *line)
{
    char *value = line + strcspn(line, "=:");
    value += (*value != '\0');
    value += strspn(value, BLANKS);
    char *closing_quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    for (char *c = line; *c; c++) {
        if (c == value && closing_quote)
            c = closing_quote;
        if ((*c == '#' || *c == ';') && (c == line || strchr(BLANKS, c[-1]))) {
            *c = '\0';
            return;
        }
    }
}

static char *take_line(struct feeder *feeder)
{
    char *line = feeder->rest, *end = line + strcspn(line, "\r\n");
    feeder->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    feeder->line++;
    *end = '\0';

    replace_no_break_spaces(line);
    line += strspn(line, BLANKS);
    cut_comment(line);
    trim_end(line);
    return line;
}

static const char *here(struct feeder *feeder)
{
    return pool_printf(&feeder->pool, "%s:%u", feeder->path, feeder->line);
}

/* `text` is what is left of it. Its first word may be the key that was meant. */
static void refuse_line(struct feeder *feeder, const char *text)
{
    settings_add_error(feeder->settings, here(feeder), "This line is neither \"[section]\" nor \"key = value\".");
    settings_blame(feeder->settings,
                   pool_printf(&feeder->pool, "%s.%.*s", feeder->section, (int)strcspn(text, BLANKS "=:"), text));
}

/*
 * Returns the line as inih is to see it. inih names only the first bad line, overlooks what follows a section's name,
 * and after a heading without its bracket would put the keys into the section before.
 */
static const char *check_line(struct feeder *feeder, const char *line)
{
    if (*line != '[') {
        /* In "controller_url http://host" or "password c2VjcmV0==", the sign separates nothing. */
        size_t key_size = strcspn(line, "=:"), word_size = strcspn(line, BLANKS);
        bool has_second_word = word_size + strspn(line + word_size, BLANKS) < key_size;
        bool is_signature = line[key_size] == '=' && strcasecmp(feeder->section, "signatures") == 0;
        if (!*line || (line[key_size] && (!has_second_word || is_signature)))
            return line;
        refuse_line(feeder, line);
        return "";
    }

    const char *name = line + 1 + strspn(line + 1, BLANKS), *end = name + strcspn(name, "]");
    char *section = pool_printf(&feeder->pool, "%.*s", (int)MIN(end - name, LONGEST_SECTION), name);
    trim_end(section);
    feeder->section = section;
    if (!text_equal(end, "]"))
        refuse_line(feeder, end + strspn(end, "]" BLANKS));
    return pool_printf(&feeder->pool, "[%s]", section);
}

static char *feed_line(char *to, int size, void *stream)
{
    struct feeder *feeder = stream;
    if (!*feeder->rest)
        return NULL;

    const char *line = check_line(feeder, take_line(feeder));
    size_t key_size = strcspn(line, "=:");
    if (*line == '[' || !*line) {
        snprintf(to, (size_t)size, "%s\n", line);
        return to;
    }
    feeder->value = line + key_size + 1 + strspn(line + key_size + 1, BLANKS);
    snprintf(to, (size_t)size, "%.*s=\n", (int)MIN(key_size, (size_t)size - 4), line);
    return to;
}

static int handle_key(void *stream, const char *section, const char *name, const char *empty)
{
    struct feeder *feeder = stream;
    cleanup(pool_done) struct pool pool = {0};
    const char *value = feeder->value;
    (void)empty;
    size_t size = strlen(value);
    if (size >= 2 && (value[0] == '"' || value[0] == '\'') && value[size - 1] == value[0])
        value = pool_printf(&pool, "%.*s", (int)size - 2, value + 1);

    if (!*section && !feeder->saw_stray_key && !settings_resembles_key(name)) {
        settings_add_error(
            feeder->settings, here(feeder),
            "This key is in no [section]. Is the file a kwarden.conf? server.properties is named without --config.");
        settings_blame(feeder->settings, name);
        feeder->saw_stray_key = true;
        return 1;
    }

    /* In a file of another kind, any line may be a secret. So these are not named, and what they meant is unknown. */
    if (!*section && feeder->saw_stray_key) {
        feeder->settings->is_unusable = true;
        return 1;
    }
    feeder->saw_setting |= settings_set(feeder->settings, *section ? pool_printf(&pool, "%s.%s", section, name) : name,
                                        value, here(feeder));
    return 1;
}

void settings_parse(struct settings *settings, struct span text, const char *path)
{
    if (memchr(text.data, '\0', text.size)) {
        settings_add_error(settings, path, "It holds NUL bytes. If it is saved as UTF-16, save it as UTF-8.");
        settings->is_unusable = true;
        return;
    }

    cleanup(free_pointer) char *copy = xstrndup(text.data, text.size);
    struct feeder feeder = {.settings = settings, .path = path, .rest = copy + text_mark_size(copy), .section = ""};
    int bad_line = ini_parse_stream(feed_line, &feeder, handle_key, &feeder);
    if (bad_line != 0) {
        feeder.line = (unsigned)bad_line;
        refuse_line(&feeder, "");
    }
    settings->is_unusable |= feeder.saw_stray_key && !feeder.saw_setting;
    pool_done(&feeder.pool);
}

void settings_read(struct settings *settings, const char *path, bool must_exist)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(AT_FDCWD, path, SETTINGS_MAX_BYTES, &text);
    if (r == 0)
        settings_parse(settings, (struct span){text.data, text.size}, path);
    if (r == 0 || (r == -ENOENT && !must_exist))
        return;

    settings_add_error(settings, path, "It cannot be read: %s.",
                       read_error_text(&settings->pool, -r, SETTINGS_MAX_BYTES));
    settings->is_unusable = true;
}
