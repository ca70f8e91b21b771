#include "output/unit_files.h"

#include <kwarden/buffer.h>

#include <inttypes.h>
#include <sys/param.h>

#define HEADING "# Written by kwarden setup, which replaces it. To remove it: kwarden setup --undo\n"

/* One word of a setting that takes a list. In a command, $ must be doubled too. */
static const char *quoted(struct pool *pool, const char *text, bool in_command)
{
    struct buffer word = {0};
    bool is_plain = true;
    for (const char *c = text; *c; c++) {
        unsigned char byte = (unsigned char)*c;
        is_plain &= byte > ' ' && !strchr("\"'\\;", byte);
        if (byte == '%' || (byte == '$' && in_command))
            buffer_append_char(&word, *c);
        if (byte == '"' || byte == '\\')
            buffer_append_char(&word, '\\');
        if (byte < ' ')
            buffer_printf(&word, "\\x%02x", byte);
        else
            buffer_append_char(&word, *c);
    }
    const char *inside = pool_adopt(pool, buffer_take(&word));
    return is_plain ? inside : pool_printf(pool, "\"%s\"", inside);
}

const char *unit_of_mount(struct pool *pool, const char *path)
{
    struct buffer name = {0};
    for (const char *c = path + 1; *c; c++) {
        bool is_plain = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z') || (*c >= '0' && *c <= '9') ||
                        strchr(":_", *c) || (*c == '.' && c > path + 1);
        if (is_plain || *c == '/')
            buffer_append_char(&name, (char)(is_plain ? *c : '-'));
        else
            buffer_printf(&name, "\\x%02x", (unsigned char)*c);
    }
    buffer_append_text(&name, name.size ? ".mount" : "-.mount");
    return pool_adopt(pool, buffer_take(&name));
}

/* An interval that is just the longest is from an earlier setup, and must stay. */
bool drop_in_shortens_start_limit(const struct drop_in_input *input)
{
    const struct unit_retry *retry = &input->unit->retry;
    return retry->burst > 0 && !input->observes &&
           retry->interval_ms >= gate_longest_interval_ms(input->unit, input->gate_timeout_ms);
}

static void add_start_limit(const struct drop_in_input *input, struct buffer *text)
{
    if (drop_in_shortens_start_limit(input))
        buffer_printf(text,
                      "# With the unit's own, longer interval, systemd would give up on a start that stays blocked.\n"
                      "StartLimitIntervalSec=%" PRIu64 "\n",
                      gate_longest_interval_ms(input->unit, input->gate_timeout_ms) / 1000);
}

/*
 * A shell that stands in the unit itself cannot go missing with the package. A damaged binary is read as a script, and
 * its syntax error is a 2 as well, so a 2 counts only from a program that can still say its version. An empty one
 * exits 0.
 */
static void add_gate(struct pool *pool, const struct drop_in_input *input, struct buffer *text)
{
    uint64_t limit_ms = gate_kill_ms(input->unit, input->gate_timeout_ms);
    const char *binary = quoted(pool, input->binary, true);
    buffer_printf(
        text,
        "# Only the gate's exit status 2 blocks the start. If it crashes, hangs or is gone, the broker starts.\n"
        "ExecStartPre=/bin/sh -c '" GATE_KILLER "%" PRIu64 ".%" PRIu64 " \"$$0\" gate --unit \"$$1\"%s; s=$$?; \\\n"
        "    [ -s \"$$0\" ] || s=127; \\\n"
        "    if [ $$s = 2 ] && \"$$0\" --version >/dev/null; then exit 2; fi; \\\n"
        "    [ $$s = 0 ] || echo \"<3>kwarden: the gate failed with status $$s; the start is let through\" >&2; \\\n"
        "    exit 0' %s %%n\n"
        "ExecStopPost=-%s note-stop --unit %%n\n",
        limit_ms / 1000, MAX(limit_ms % 1000 / 100, limit_ms < 100), input->observes ? " --observe" : "", binary,
        binary);
}

const char *unit_file_for_gate(struct pool *pool, const struct drop_in_input *input)
{
    const struct unit_sandbox *sandbox = &input->unit->sandbox;
    cleanup(buffer_done) struct buffer section = {0};
    add_start_limit(input, &section);
    if (input->mounts.all.count > 0)
        buffer_append_text(&section, "# Only an order, so that one dead disk does not hold back the others.\n");
    for (size_t i = 0; i < input->mounts.all.count; i++)
        buffer_printf(&section, "After=%s\n", unit_of_mount(pool, input->mounts.all.items[i]));

    struct buffer text = {0};
    buffer_append_text(&text, HEADING);
    if (section.size > 0)
        buffer_printf(&text, "[Unit]\n%s\n", section.data);
    buffer_append_text(&text, "[Service]\n");
    add_gate(pool, input, &text);

    /* Either would give a unit without a sandbox its own mounts, and StateDirectory= would fail it on a full disk. */
    if (sandbox->hides_files || sandbox->is_confined)
        buffer_printf(&text, "%s=%s %s\n", sandbox->hides_files ? "BindPaths" : "ReadWritePaths",
                      quoted(pool, pool_printf(pool, "-%s", input->state_dir), false),
                      quoted(pool, pool_printf(pool, "-%s", input->run_dir), false));
    return pool_adopt(pool, buffer_take(&text));
}

static void add_path(struct buffer *text, const char *setting, const char *path)
{
    buffer_append_text(text, setting);
    for (const char *c = path; *c; c++)
        buffer_append(text, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
    buffer_append_char(text, '\n');
}

const char *unit_file_for_agent(struct pool *pool, const struct drop_in_input *input)
{
    const struct unit_launch *launch = &input->unit->launch;
    bool has_units_groups = !launch->switches_user && text_equal(input->user, launch->user);
    struct buffer text = {0};
    buffer_append_text(&text, HEADING "[Service]\n");
    add_path(&text, "User=", input->user);
    if (has_units_groups && launch->group[0])
        add_path(&text, "Group=", launch->group);
    FOR_EACH_LISTED (group, has_units_groups ? launch->groups : "")
        buffer_printf(&text, "SupplementaryGroups=%s\n", quoted(pool, group, false));
    if (!text_equal(input->user, "root") && !text_equal(input->user, "0"))
        buffer_append_text(&text, "CapabilityBoundingSet=\n");

    if (input->unit->environment_files[0])
        buffer_append_text(&text, "# For those of the broker's files that only root can read.\n"
                                  "Environment=KWARDEN_HAS_BROKER_ENVIRONMENT=1\n");
    FOR_EACH_LISTED (file, input->unit->environment_files)
        add_path(&text, "EnvironmentFile=-", file);
    return pool_adopt(pool, buffer_take(&text));
}
