/* A unit, its commands and the mount table without their secrets. */
#include "bundle/words.h"

#define PATH_CHARACTERS ALNUM "._-+/:*%"
#define QUOTES "\"'"

static bool is_path(const char *text)
{
    /* systemd takes signs in front of a program or a file. */
    text += text_starts_with(text, "file:") ? strlen("file:") : strspn(text, "-+!@");
    return *text == '/' && text_has_only(text, PATH_CHARACTERS) && !text_starts_with(text, "//");
}

/* systemd turns $$ into one for the shell. */
static bool is_variable(const char *text)
{
    size_t size = strspn(text, "$");
    size += size > 0 && text[size] && strchr(LOWER, text[size]);
    return size > 0 && text_has_only(text + size, UPPER DIGITS "_{}?@;");
}

static bool is_jvm_flag(const char *text)
{
    return text_starts_with(text, "-X") && text_has_only(text, ALNUM "-+:*,");
}

/* The value of a variable, a system property or an option. */
static const char *shown_value(struct redactor *redactor, const char *name, const char *value)
{
    static const char endings_of_paths[] = " classpath conf config configuration dir dirs file home location path ";
    static const char endings_of_words[] = " authenticate enable headless hostname lang level port ssl stack tz unit ";
    struct span last = last_word(span_of(name));
    if (*value && name_is_secret(name))
        return NULL;
    if (!*value || is_variable(value))
        return value;
    if (list_has(endings_of_paths, last) && is_path(value))
        return value;
    if (list_has(endings_of_words, last) && text_has_only(value, ALNUM "._-/"))
        return value;
    if (text_starts_with(name, "-X") && is_harmless(redactor, span_of(value)))
        return value;
    return shown_setting(redactor, name, value);
}

struct command_reader {
    struct redactor *redactor;
    struct buffer *out;

    /* A value may go on after a blank or a quote, so all is hidden up to the next option or assignment. */
    bool is_in_value;
    const char *name; /* Of that value. */
};

static void hide(struct command_reader *reader, const char *name, const char *value)
{
    learn_hidden(reader->redactor, name, value);
    buffer_append_text(reader->out, REDACTED);
    reader->is_in_value = true;
    reader->name = name;
}

static void show(struct command_reader *reader, const char *word)
{
    redactor_allow(reader->redactor, word);
    buffer_append_text(reader->out, word);
    reader->is_in_value = false;
}

static bool is_option(struct redactor *redactor, const char *word)
{
    return is_jvm_flag(word) || (*word == '-' && text_has_only(word, LOWER "-;") &&
                                 (strlen(word) <= 3 || word[1] == '-' || is_harmless(redactor, span_of(word))));
}

static bool is_name(struct command_reader *reader, const char *name)
{
    bool is_property = text_starts_with(name, "-D") || text_starts_with(name, "-X") || text_starts_with(name, "--");
    if (!text_has_only(name, ALNUM "._-:"))
        return false;
    return is_property || (text_has_only(name, UPPER DIGITS "_") && (!reader->is_in_value || strchr(name, '_'))) ||
           (text_has_only(name, LOWER DIGITS "._-") &&
            (!reader->is_in_value || is_harmless(reader->redactor, span_of(name))));
}

/* Returns the rest of the word, if that is more options. */
static const char *append_word(struct command_reader *reader, const char *word)
{
    struct redactor *redactor = reader->redactor;
    const char *equals = strchr(word, '=');
    const char *name = pool_printf(&redactor->pool, "%.*s", (int)strcspn(word, "="), word);
    if (equals && *name && is_name(reader, name)) {
        show(reader, name);
        buffer_append_char(reader->out, '=');
        if (list_has(" args options opts override ", last_word(span_of(name))))
            return equals + 1;

        const char *shown = shown_value(redactor, name, equals + 1);
        if (!shown)
            hide(reader, name, equals + 1);
        else if (!text_equal(shown, equals + 1))
            learn_hidden(redactor, name, equals + 1);
        if (shown)
            show(reader, shown);

        /* A semicolon ends it. If it is empty, it is yet to come, in quotes. */
        reader->is_in_value &= !text_ends_with(word, ";") || name_is_secret(name);
        reader->is_in_value |= !equals[1] && !shown_value(redactor, name, "/");
        reader->name = name;
    } else if (is_option(redactor, word) &&
               !(reader->is_in_value && !text_starts_with(word, "--") && !is_jvm_flag(word))) {
        show(reader, word);
        reader->is_in_value = name_is_secret(word) || text_equal(word, "-p") || text_equal(word, "-u");
        reader->name = word;
    } else if (reader->is_in_value) {
        hide(reader, reader->name, word);
    } else if (is_path(word) || is_variable(word) || text_has_only(word, "&|;<>[]()=12") ||
               is_harmless(redactor, span_of(word))) {
        show(reader, word);
    } else {
        hide(reader, "", word);
        reader->is_in_value = equals != NULL;
    }
    return "";
}

static void redact_command(struct redactor *redactor, const char *command, struct buffer *out)
{
    struct command_reader reader = {redactor, out, false, ""};
    while (*command) {
        size_t gap = strspn(command, BLANKS QUOTES), size = strcspn(command + gap, BLANKS QUOTES);
        const char *word = pool_printf(&redactor->pool, "%.*s", (int)size, command + gap);
        buffer_append(out, command, gap);
        while (*word)
            word = append_word(&reader, word);
        command += gap + size;
    }
}

void redact_variable(struct redactor *redactor, const char *assignment, struct buffer *out)
{
    cleanup(free_pointer) char *name = xstrndup(assignment, strcspn(assignment, "="));
    const char *sign = assignment + strlen(name);
    if (*sign && name_is_secret(name))
        learn_hidden(redactor, name, sign + 1);
    redact_command(redactor, assignment, out);
}

static bool has_plain_value(const char *directive)
{
    static const char *const beginnings[] = {
        "After",           "Alias",     "Ambient",   "Assert",        "Before",      "BindsTo",       "CPU",
        "Capability",      "Condition", "Conflicts", "Default",       "Description", "Device",        "DynamicUser",
        "EnvironmentFile", "Group",     "IO",        "Inaccessible",  "Kill",        "Limit",         "Lock",
        "Memory",          "Nice",      "NoNew",     "Notify",        "OOM",         "OnFailure",     "PIDFile",
        "PartOf",          "Private",   "Protect",   "Read",          "Remain",      "Require",       "Restart",
        "Restrict",        "Root",      "Runtime",   "Send",          "Slice",       "StandardError", "StandardOutput",
        "StartLimit",      "State",     "Success",   "Supplementary", "Syslog",      "SystemCall",    "Tasks",
        "Timeout",         "Type",      "UMask",     "User",          "Want",        "Watchdog",      "Working"};
    return TEXT_STARTS_WITH_ANY(directive, beginnings);
}

static void append_directive(struct redactor *redactor, const char *line, struct buffer *out)
{
    cleanup(free_pointer) char *name = xstrndup(line, strspn(line, LOWER UPPER));
    const char *sign = line + strlen(name) + strspn(line + strlen(name), BLANKS), *value = sign + (*sign != '\0');
    if (*sign != '=' ||
        !(has_plain_value(name) || is_harmless(redactor, span_of(name)) || text_starts_with(name, "Exec"))) {
        learn_hidden(redactor, "", line);
        buffer_append_text(out, REDACTED);
        return;
    }

    buffer_printf(out, "%s=", name);
    if (text_starts_with(name, "Exec") || text_equal(name, "Environment")) {
        redact_command(redactor, value, out);
    } else if (has_plain_value(name) && text_has_only(value, PATH_CHARACTERS BLANKS QUOTES "@~!|(),\\")) {
        buffer_append_text(out, value);
    } else {
        learn_hidden(redactor, name, value);
        buffer_append_text(out, REDACTED);
    }
}

void redact_unit(struct redactor *redactor, struct span text, struct buffer *out)
{
    cleanup(buffer_done) struct buffer line = {0};
    cleanup(buffer_done) struct buffer joined = {0};
    size_t lines = 0;
    buffer_clear(&joined);
    while (next_line(&text, &line)) {
        const char *words = line.data + strspn(line.data, BLANKS);
        bool is_comment = *words == '#' || *words == ';', goes_on = !is_comment && text_ends_with(words, "\\");
        lines++;
        if (is_comment && strchr(words, '='))
            learn_hidden(redactor, "", strchr(words, '=') + 1);
        if (!is_comment)
            buffer_printf(&joined, "%.*s%s", (int)(strlen(words) - goes_on), words, goes_on ? " " : "");
        if ((goes_on || (is_comment && joined.size > 0)) && text.size > 0)
            continue;

        if (list_has(" [unit] [service] [install] ", span_of(joined.data)))
            buffer_append_text(out, joined.data);
        else if (joined.size > 0)
            append_directive(redactor, joined.data, out);
        for (; lines > 0; lines--)
            buffer_append_char(out, '\n');
        buffer_clear(&joined);
    }
}

/* A password may have a comma in it, so nothing is shown after one. */
static void append_options(struct redactor *redactor, char *options, struct buffer *out)
{
    static const char plain[] =
        " addr allocsize barrier commit compress data errors gid label logbsize logbufs mode nr_inodes partlabel"
        " partuuid proto ptmxmode resgid resuid rsize size stripe subvol subvolid sunit swidth timeo uid uuid vers"
        " wsize x-systemd.device-timeout x-systemd.requires ";
    for (char *option; (option = strsep(&options, ","));) {
        char *value = strchr(option, '=');
        if (value)
            *value++ = '\0';
        buffer_append_text(out, text_has_only(option, PATH_CHARACTERS) ? option : REDACTED);
        if (value && list_has(plain, span_of(option)) && text_has_only(value, PATH_CHARACTERS QUOTES "@")) {
            buffer_printf(out, "=%s", value);
        } else if (value) {
            /* The many layers of containers are paths, and no secrets to search for. */
            if (!text_ends_with(option, "dir"))
                learn_hidden(redactor, option, value);
            buffer_append_text(out, "=" REDACTED);

            /* That of CIFS is also written as user=NAME%PASSWORD. */
            if (strchr(value, '%'))
                redactor_add_secret(redactor, strchr(value, '%') + 1);
            if (name_is_secret(option) || strchr(value, '%'))
                return;
        }
        if (options)
            buffer_append_char(out, ',');
    }
}

static void append_field(struct redactor *redactor, char *field, struct buffer *out)
{
    const char *at = *field == '/' && field[1] != '/' ? NULL : strrchr(field, '@');
    if (strchr(field, '=') && !strstr(field, "://")) {
        append_options(redactor, field, out);
    } else if (at || !text_has_only(field, PATH_CHARACTERS "@,[]\\~")) {
        learn_hidden(redactor, "", field);
        buffer_printf(out, REDACTED "%s", at && text_has_only(at + 1, PATH_CHARACTERS) ? at : "");
    } else {
        buffer_append_text(out, field);
    }
}

void redact_mounts(struct redactor *redactor, struct span text, struct buffer *out)
{
    cleanup(buffer_done) struct buffer line = {0};
    cleanup(buffer_done) struct buffer unwanted = {0};
    while (next_line(&text, &line)) {
        struct buffer *to = out;
        char *rest = NULL;
        for (char *field = strtok_r(line.data, BLANKS, &rest); field; field = strtok_r(NULL, BLANKS, &rest)) {
            if (*field == '#')
                to = &unwanted;
            append_field(redactor, field, to);
            buffer_append_text(to, *rest ? " " : "");
        }
        buffer_append_char(out, '\n');
    }
}
