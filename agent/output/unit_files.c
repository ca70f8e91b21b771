#include "output/unit_files.h"

#include <inttypes.h>
#include <sys/param.h>

#define HEADING "# Written by kwarden setup, which replaces it. To remove it: kwarden setup --undo\n"
#define OVERTIME_MS 20000

/* systemd counts a start a little before the gate's clock begins. */
#define START_LIMIT_MARGIN_MS 500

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

uint64_t gate_time_limit_ms(uint64_t gate_timeout_ms, uint64_t start_timeout_ms)
{
    return start_timeout_ms ? MAX(1, MIN(gate_timeout_ms, start_timeout_ms * 2 / 3)) : gate_timeout_ms;
}

static uint64_t gate_kill_ms(const struct unit *unit, uint64_t gate_timeout_ms)
{
    return unit->start_timeout_ms ? unit->start_timeout_ms * 8 / 9 : gate_timeout_ms + OVERTIME_MS;
}

static uint64_t longest_hold_ms(uint64_t kill_ms)
{
    return kill_ms * 3 / 4;
}

/* The first start is not held, so that `systemctl start` answers at once, unless the limit allows no second. */
static uint32_t held_starts(const struct unit_retry *retry)
{
    return retry->burst > 1 ? retry->burst - 1 : 1;
}

/* The longest StartLimitIntervalSec= that the held starts outlast, in whole seconds. */
static uint64_t longest_interval_ms(const struct unit_retry *retry, uint64_t kill_ms)
{
    uint64_t cycle_ms = longest_hold_ms(kill_ms) + retry->delay_ms, all_ms;
    if (__builtin_mul_overflow(cycle_ms, (uint64_t)held_starts(retry), &all_ms))
        return UINT64_MAX;
    return all_ms > START_LIMIT_MARGIN_MS ? (all_ms - START_LIMIT_MARGIN_MS) / 1000 * 1000 : 0;
}

struct gate_hold gate_hold_for(const struct unit *unit, uint64_t gate_timeout_ms)
{
    const struct unit_retry *retry = &unit->retry;
    uint64_t kill_ms = gate_kill_ms(unit, gate_timeout_ms);
    if (retry->gate_kill_ms)
        kill_ms = MIN(kill_ms, retry->gate_kill_ms);
    if (retry->burst == 0)
        return (struct gate_hold){0};

    /* Half of the limit is left for crashes that came before, and for starts by hand. */
    uint64_t cycle_ms = retry->interval_ms / MAX(1, held_starts(retry) / 2) + START_LIMIT_MARGIN_MS;
    struct gate_hold hold = {.deadline_ms = kill_ms * 7 / 8,
                             .is_too_short = retry->interval_ms > longest_interval_ms(retry, kill_ms)};
    if (cycle_ms > retry->delay_ms && (retry->is_retry || retry->burst == 1))
        hold.ms = MIN(cycle_ms - retry->delay_ms, longest_hold_ms(kill_ms));
    return hold;
}

/* An interval that is just the longest is from an earlier setup, and must stay. */
static void add_start_limit(const struct wiring *wiring, struct buffer *text)
{
    const struct unit_retry *retry = &wiring->unit->retry;
    uint64_t longest_ms = longest_interval_ms(retry, gate_kill_ms(wiring->unit, wiring->gate_timeout_ms));
    if (retry->burst > 0 && retry->interval_ms >= longest_ms && !wiring->observes)
        buffer_printf(text,
                      "# With the unit's own, longer interval, systemd would give up on a start that stays blocked.\n"
                      "StartLimitIntervalSec=%" PRIu64 "\n",
                      longest_ms / 1000);
}

/*
 * A shell that stands in the unit itself cannot go missing with the package. A damaged binary is read as a script, and
 * its syntax error is a 2 as well, so a 2 counts only from a program that can still say its version. An empty one
 * exits 0.
 */
static void add_gate(struct pool *pool, const struct wiring *wiring, struct buffer *text)
{
    uint64_t limit_ms = gate_kill_ms(wiring->unit, wiring->gate_timeout_ms);
    const char *binary = quoted(pool, wiring->binary, true);
    buffer_printf(
        text,
        "# Only the gate's exit status 2 blocks the start. If it crashes, hangs or is gone, the broker starts.\n"
        "ExecStartPre=/bin/sh -c '" GATE_KILLER "%" PRIu64 ".%" PRIu64 " \"$$0\" gate --unit \"$$1\"%s; s=$$?; \\\n"
        "    [ -s \"$$0\" ] || s=127; \\\n"
        "    if [ $$s = 2 ] && \"$$0\" --version >/dev/null; then exit 2; fi; \\\n"
        "    [ $$s = 0 ] || echo \"<3>kwarden: the gate failed with status $$s; the start is let through\" >&2; \\\n"
        "    exit 0' %s %%n\n"
        "ExecStopPost=-%s note-stop --unit %%n\n",
        limit_ms / 1000, MAX(limit_ms % 1000 / 100, limit_ms < 100), wiring->observes ? " --observe" : "", binary,
        binary);
}

const char *unit_file_for_gate(struct pool *pool, const struct wiring *wiring)
{
    const struct unit_fittings *fittings = &wiring->unit->fittings;
    cleanup(buffer_done) struct buffer section = {0};
    add_start_limit(wiring, &section);
    if (wiring->mounts.all.count > 0)
        buffer_append_text(&section, "# Only an order, so that one dead disk does not hold back the others.\n");
    for (size_t i = 0; i < wiring->mounts.all.count; i++)
        buffer_printf(&section, "After=%s\n", unit_of_mount(pool, wiring->mounts.all.items[i]));

    struct buffer text = {0};
    buffer_append_text(&text, HEADING);
    if (section.size > 0)
        buffer_printf(&text, "[Unit]\n%s\n", section.data);
    buffer_append_text(&text, "[Service]\n");
    add_gate(pool, wiring, &text);

    /* Either would give a unit without a sandbox its own mounts, and StateDirectory= would fail it on a full disk. */
    if (fittings->hides_files || fittings->is_confined)
        buffer_printf(&text, "%s=%s %s\n", fittings->hides_files ? "BindPaths" : "ReadWritePaths",
                      quoted(pool, pool_printf(pool, "-%s", wiring->state_dir), false),
                      quoted(pool, pool_printf(pool, "-%s", wiring->run_dir), false));
    return pool_adopt(pool, buffer_take(&text));
}

static void add_path(struct buffer *text, const char *setting, const char *path)
{
    buffer_append_text(text, setting);
    for (const char *c = path; *c; c++)
        buffer_append(text, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
    buffer_append_char(text, '\n');
}

const char *unit_file_for_agent(struct pool *pool, const struct wiring *wiring)
{
    const struct unit_launch *launch = &wiring->unit->launch;
    bool has_units_groups = !launch->switches_user && text_equal(wiring->user, launch->user);
    struct buffer text = {0};
    buffer_append_text(&text, HEADING "[Service]\n");
    add_path(&text, "User=", wiring->user);
    if (has_units_groups && launch->group[0])
        add_path(&text, "Group=", launch->group);
    FOR_EACH_LISTED (group, has_units_groups ? launch->groups : "")
        buffer_printf(&text, "SupplementaryGroups=%s\n", quoted(pool, group, false));
    if (!text_equal(wiring->user, "root") && !text_equal(wiring->user, "0"))
        buffer_append_text(&text, "CapabilityBoundingSet=\n");

    if (wiring->unit->fittings.environment_files[0])
        buffer_append_text(&text, "# For those of the broker's files that only root can read.\n"
                                  "Environment=KWARDEN_HAS_BROKER_ENVIRONMENT=1\n");
    FOR_EACH_LISTED (file, wiring->unit->fittings.environment_files)
        add_path(&text, "EnvironmentFile=-", file);
    return pool_adopt(pool, buffer_take(&text));
}
