#include "output/recovery.h"
#include "base/log.h"
#include "output/progress.h"
#include "output/terminal.h"

#include <stdio.h>
#include <sys/param.h>

/* Plain lines get rarer, so that a recovery of hours does not fill a log. */
#define SHORTEST_LINE_PAUSE_MS 5000
#define LONGEST_LINE_PAUSE_MS 60000
#define PAUSES_IN_TIME_WAITED 5

#define COARSE_NOTE                                                                                                    \
    "Only finished segments are counted, as kwarden may not read /proc/PID/task/*/io of the broker, or cannot tell "   \
    "which of its threads has which dir."

static const char *word_time(struct pool *pool, const struct recovery_progress *progress)
{
    if (progress->state == RECOVERY_FINISHED)
        return "done";
    if (progress->state == RECOVERY_STALLED && progress->stalled_seconds > 0)
        return pool_printf(pool, "STALLED %s", text_duration(pool, progress->stalled_seconds));
    if (progress->state == RECOVERY_STALLED)
        return "STALLED";
    if (progress->seconds_left == 0)
        return "time unknown";
    return pool_printf(pool, "%s left", text_duration(pool, progress->seconds_left));
}

const char *recovery_line(struct pool *pool, const struct recovery_progress *progress, bool has_bar)
{
    /* Empty logs may still be waiting when all bytes are read. */
    double share = MIN((double)progress->done_bytes / (double)MAX(progress->total_bytes, 1), 0.99);
    if (progress->state == RECOVERY_FINISHED)
        share = 1;

    const char *lead = has_bar ? progress_bar_text(pool, share) : pool_printf(pool, "%d%%", (int)(100 * share));
    return pool_printf(pool, "%s, %s of %s, %s", lead, text_bytes(pool, progress->done_bytes),
                       text_bytes(pool, progress->total_bytes), word_time(pool, progress));
}

const char *recovery_summary(struct pool *pool, const struct report *report)
{
    struct recovery_progress all = {0};
    bool is_time_known = true;
    for (size_t i = 0; i < report->dirs.count; i++) {
        const struct recovery_progress *dir = &report->dirs.items[i].recovery;
        all.done_bytes += dir->done_bytes;
        all.total_bytes += dir->total_bytes;
        all.seconds_left = MAX(all.seconds_left, dir->seconds_left);
        all.stalled_seconds = MAX(all.stalled_seconds, dir->stalled_seconds);
        is_time_known &= dir->state != RECOVERY_RUNNING || dir->seconds_left > 0;
        if (dir->state == RECOVERY_STALLED || all.state == RECOVERY_NONE ||
            (dir->state == RECOVERY_RUNNING && all.state == RECOVERY_FINISHED))
            all.state = dir->state;
    }
    if (!is_time_known)
        all.seconds_left = 0;
    return all.state == RECOVERY_NONE ? NULL : recovery_line(pool, &all, false);
}

void recovery_print(const struct report *report)
{
    struct table table = {0};
    bool is_coarse = false, is_stalled = false;
    for (size_t i = 0; i < report->dirs.count; i++) {
        const struct report_dir *dir = &report->dirs.items[i];
        if (dir->recovery.state != RECOVERY_NONE)
            table_add(&table, dir->path, recovery_line(&table.pool, &dir->recovery, true));
        is_coarse |= dir->recovery.is_coarse;
        is_stalled |= dir->recovery.state == RECOVERY_STALLED;
    }
    if (table.cells.count == 0)
        return;

    putchar('\n');
    terminal_print_paragraph("  ", "Kafka is recovering its logs. " RECOVERY_WARNING);
    table_print(&table, "  ");
    if (is_stalled)
        terminal_print_paragraph("  ", "A stalled recovery reads nothing. See whether a signal has stopped the broker, "
                                       "whether the disk answers, and in Kafka's log whether its heap is full.");
    if (is_coarse)
        terminal_print_paragraph("  ", COARSE_NOTE);
}

void recovery_display_erase(struct recovery_display *display)
{
    progress_erase_lines(display->lines_drawn);
    display->lines_drawn = 0;
}

/* A dir that has finished or stalled, or has its first estimate, is worth a line at once. */
static bool is_line_due(struct recovery_display *display, const struct recovery_fact *fact, uint64_t now_ms)
{
    uint64_t states = 0, pause_ms = (now_ms - display->began_ms) / PAUSES_IN_TIME_WAITED;
    for (size_t i = 0; i < fact->dir_count; i++)
        states = 31 * states + 2 * (uint64_t)fact->dirs[i].progress.state + (fact->dirs[i].progress.seconds_left > 0);
    if (states == display->printed_states &&
        now_ms - display->printed_ms < MIN(MAX(pause_ms, SHORTEST_LINE_PAUSE_MS), LONGEST_LINE_PAUSE_MS))
        return false;

    display->printed_states = states;
    display->printed_ms = now_ms;
    return true;
}

static void announce(struct recovery_display *display, const struct recovery_fact *fact, uint64_t now_ms)
{
    if (!display->began_ms) {
        log_notice("Kafka is recovering its logs. " RECOVERY_WARNING);
        display->began_ms = now_ms;
    }

    /* At the very first look, some threads may be yet to start. */
    for (size_t i = 0; i < fact->dir_count && !display->has_warned && now_ms > display->began_ms; i++) {
        display->has_warned = fact->dirs[i].progress.is_coarse;
        if (display->has_warned)
            log_notice(COARSE_NOTE);
    }
}

void recovery_display_update(struct recovery_display *display, const struct node_config *node,
                             const struct recovery_facts *facts, uint64_t now_ms)
{
    cleanup(pool_done) struct pool pool = {0};
    bool is_live = progress_is_shown();
    recovery_display_erase(display);
    if (!recovery_is_under_way(&facts->latest))
        return;

    announce(display, &facts->latest, now_ms);
    if (!is_live && !is_line_due(display, &facts->latest, now_ms))
        return;

    for (size_t i = 0; i < node->dir_count; i++) {
        const char *path = node->dirs[i].path;
        struct recovery_progress progress = recovery_of_dir(facts, path);
        if (progress.state == RECOVERY_NONE)
            continue;

        const char *line = recovery_line(&pool, &progress, is_live);
        if (is_live)
            display->lines_drawn += progress_draw_line(display->lines_drawn, path, line);
        else
            log_notice(pool_printf(&pool, "recovering %s: %s", path, line));
    }
}
