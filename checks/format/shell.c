#include "format/shell.h"

#include <kwarden/buffer.h>

#define BLANKS " \t"
#define SEPARATORS ";&|()\n"
#define WORD_ENDS BLANKS SEPARATORS "<>"

/* A variable can be made to double with each assignment. */
#define WORD_MAX_BYTES 65536
#define MAX_WORDS 4096

struct word {
    struct buffer text;
    bool is_begun, is_assignment;
};

static void append(struct word *word, const char *text, size_t size)
{
    if (word->text.size + size <= WORD_MAX_BYTES)
        buffer_append(&word->text, text, size);
    else if (word->text.size <= WORD_MAX_BYTES)
        buffer_append_text(&word->text, UNKNOWN_PART);
    word->is_begun = true;
}

static void end_word(struct shell *shell, struct word *word, struct words *out)
{
    if (word->is_begun && out->all.count < MAX_WORDS)
        ARRAY_PUSH(out->all, pool_adopt(&shell->environment->pool, buffer_take(&word->text)));
    else if (word->is_begun)
        out->all.items[MAX_WORDS - 1] = UNKNOWN_PART;
    buffer_done(&word->text);
    word->is_begun = false;
}

/* From an opening bracket to after its match. */
static const char *skip_brackets(const char *at, char open, char close)
{
    for (int depth = 0; *at; at++) {
        depth += (*at == open) - (*at == close);
        if (depth == 0)
            return at + 1;
    }
    return at;
}

/* ${NAME} and ${NAME:-plain text}. ${NAME:=text} may also assign. */
static const char *take_braces(struct shell *shell)
{
    const char *inside = shell->at + 1;
    shell->at = skip_brackets(shell->at, '{', '}');

    struct span name = {inside, environment_name_size(inside)};
    const char *rest = inside + name.size, *value = environment_get(shell->environment, name);
    if (name.size > 0 && (*rest == '=' || text_starts_with(rest, ":=")))
        environment_put(shell->environment,
                        pool_printf(&shell->environment->pool, "%.*s=" UNKNOWN_PART, (int)name.size, name.data));
    if (name.size > 0 && (*rest == '}' || (text_starts_with(rest, ":-") && *value)))
        return value;
    if (name.size == 0 || !text_starts_with(rest, ":-") || rest[2 + strcspn(rest + 2, "}$`'\"\\~")] != '}')
        return UNKNOWN_PART;
    return pool_printf(&shell->environment->pool, "%.*s", (int)strcspn(rest + 2, "}"), rest + 2);
}

/* At a $ or a backquote. */
static const char *take_expansion(struct shell *shell)
{
    if (*shell->at++ == '`') {
        shell->at += strcspn(shell->at, "`");
        shell->at += *shell->at != '\0';
        return UNKNOWN_PART;
    }
    if (*shell->at == '{')
        return take_braces(shell);
    if (*shell->at == '(') {
        shell->at = skip_brackets(shell->at, '(', ')');
        return UNKNOWN_PART;
    }

    struct span name = {shell->at, environment_name_size(shell->at)};
    shell->at += name.size;
    return name.size > 0 ? environment_get(shell->environment, name) : UNKNOWN_PART;
}

static void take_quoted(struct shell *shell, struct word *word)
{
    char quote = *shell->at++;
    word->is_begun = true;
    while (*shell->at && *shell->at != quote) {
        if (quote == '"' && strchr("$`", *shell->at)) {
            const char *value = take_expansion(shell);
            append(word, value, strlen(value));
            continue;
        }
        bool is_escaped = quote == '"' && shell->at[0] == '\\' && shell->at[1] && strchr("$`\"\\\n", shell->at[1]);
        shell->at += is_escaped;
        append(word, shell->at, !(is_escaped && *shell->at == '\n'));
        shell->at++;
    }
    shell->at += *shell->at != '\0';
}

static void append_unquoted(struct word *word, char c)
{
    bool is_pattern = (strchr("*?[{", c) && !word->is_assignment) || (c == '~' && word->text.size == 0);
    append(word, &c, 1);
    if (is_pattern)
        append(word, UNKNOWN_PART, 1);
}

/* One word of the text can become none or several. */
static void take_word(struct shell *shell, struct words *out)
{
    size_t name_size = environment_name_size(shell->at);
    struct word word = {.is_assignment = name_size > 0 && shell->at[name_size] == '='};
    while (*shell->at && !strchr(WORD_ENDS, *shell->at)) {
        if (strchr("'\"", *shell->at)) {
            take_quoted(shell, &word);
        } else if (strchr("$`", *shell->at)) {
            for (const char *c = take_expansion(shell); *c; c++)
                if (strchr(BLANKS "\n", *c) && !word.is_assignment)
                    end_word(shell, &word, out);
                else
                    append_unquoted(&word, *c);
        } else if (shell->at[0] == '\\' && shell->at[1]) {
            if (shell->at[1] != '\n')
                append(&word, shell->at + 1, 1);
            shell->at += 2;
        } else {
            append_unquoted(&word, *shell->at++);
        }
    }
    end_word(shell, &word, out);
}

static bool skip_redirection(struct shell *shell)
{
    cleanup(words_done) struct words target = {0};
    const char *at = shell->at + (text_starts_with(shell->at, "&>") ? 1 : strspn(shell->at, "0123456789"));
    if (*at != '<' && *at != '>')
        return false;

    bool is_stderr = shell->at[0] == '2' || shell->at[0] == '&';
    bool is_output = *at == '>' && (at == shell->at || (at == shell->at + 1 && strchr("12&", *shell->at)));
    at += strspn(at, "<>");
    is_output &= *at != '&';
    at += *at == '&' || *at == '|';
    shell->at = at + strspn(at, BLANKS);
    take_word(shell, &target);
    if (is_output && target.all.count == 1 && !text_starts_with(target.all.items[0], "/dev/") &&
        (is_stderr || !shell->output))
        shell->output = target.all.items[0];
    return true;
}

bool shell_next_command(struct shell *shell, struct words *out)
{
    out->all.count = 0;
    shell->output = NULL;
    while (*(shell->at += strspn(shell->at, BLANKS))) {
        if (skip_redirection(shell))
            continue;
        if (*shell->at == '#') {
            shell->at += strcspn(shell->at, "\n");
        } else if (!strchr(SEPARATORS, *shell->at)) {
            take_word(shell, out);
        } else if (out->all.count > 0) {
            break;
        } else {
            shell->has_branched |= *shell->at == '(' || text_starts_with(shell->at, "||");
            shell->at++;
        }
    }
    return out->all.count > 0;
}
