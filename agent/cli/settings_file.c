/*
 * Reads kwarden.conf with inih. inih cuts a long line in two and takes an indented key for a continuation, and only
 * Debian's build can be told not to. So it is fed each line without its indentation, and a long one without its value.
 */
#include "cli/settings.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <stdio.h>

#define SETTINGS_MAX_BYTES ((size_t)1 << 20)
#define BLANKS " \t\f\v"

struct feeder {
    struct settings *settings;
    const char *path;
    char *rest;
    unsigned line;
    bool saw_stray_key;
    const char *long_value; /* Of the line that inih is parsing, if it was held back. */
};

static void trim_end(char *text)
{
    for (size_t size = strlen(text); size > 0 && strchr(BLANKS, text[size - 1]); size--)
        text[size - 1] = '\0';
}

static char *take_line(struct feeder *feeder)
{
    char *line = feeder->rest, *end = line + strcspn(line, "\r\n");
    feeder->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    feeder->line++;
    *end = '\0';

    line += strspn(line, BLANKS);
    for (char *c = line; *c; c++) {
        if ((*c == '#' || *c == ';') && (c == line || strchr(BLANKS, c[-1]))) {
            *c = '\0';
            break;
        }
    }
    trim_end(line);
    return line;
}

static char *feed_line(char *to, int size, void *stream)
{
    struct feeder *feeder = stream;
    if (!*feeder->rest)
        return NULL;

    const char *line = take_line(feeder);
    size_t length = strlen(line), room = (size_t)size - 3, key_length = strcspn(line, "=:") + 1;
    feeder->long_value = NULL;
    if (length > room && key_length <= room) {
        feeder->long_value = line + key_length + strspn(line + key_length, BLANKS);
        length = key_length;
    }
    snprintf(to, (size_t)size, "%.*s\n", (int)(length < room ? length : room), line);
    return to;
}

static int handle_key(void *stream, const char *section, const char *name, const char *value)
{
    struct feeder *feeder = stream;
    cleanup(pool_done) struct pool pool = {0};
    if (feeder->long_value)
        value = feeder->long_value;

    size_t size = value ? strlen(value) : 0;
    if (size >= 2 && (value[0] == '"' || value[0] == '\'') && value[size - 1] == value[0])
        value = pool_printf(&pool, "%.*s", (int)size - 2, value + 1);

    char *prefix = pool_printf(&pool, "%s", section + strspn(section, BLANKS));
    trim_end(prefix);
    if (!*prefix && !feeder->saw_stray_key && !settings_resembles_key(name)) {
        settings_add_error(
            feeder->settings, pool_printf(&pool, "%s:%u", feeder->path, feeder->line),
            "This key is in no [section]. Is the file a kwarden.conf? server.properties is named without --config.");
        feeder->saw_stray_key = true;
    }

    /* In a file of another kind, any line may be a secret. */
    if (!*prefix && feeder->saw_stray_key)
        return 1;
    settings_set(feeder->settings, *prefix ? pool_printf(&pool, "%s.%s", prefix, name) : name, value ? value : "",
                 pool_printf(&pool, "%s:%u", feeder->path, feeder->line));
    return 1;
}

void settings_parse(struct settings *settings, struct span text, const char *path)
{
    if (memchr(text.data, '\0', text.size)) {
        settings_add_error(settings, path, "It holds NUL bytes. If it is saved as UTF-16, save it as UTF-8.");
        return;
    }

    cleanup(free_pointer) char *copy = xstrndup(text.data, text.size);
    struct feeder feeder = {settings, path, copy + text_mark_size(copy), 0, false, NULL};
    int bad_line = ini_parse_stream(feed_line, &feeder, handle_key, &feeder);
    if (bad_line != 0)
        settings_add_error(settings, pool_printf(&settings->pool, "%s:%d", path, bad_line),
                           "This line is neither \"[section]\" nor \"key = value\".");
}

void settings_read(struct settings *settings, const char *path, bool must_exist)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(AT_FDCWD, path, SETTINGS_MAX_BYTES, &text);
    if (r == 0)
        settings_parse(settings, (struct span){text.data, text.size}, path);
    else if (r != -ENOENT || must_exist)
        settings_add_error(settings, path, "It cannot be read: %s.", error_text(-r));
}
