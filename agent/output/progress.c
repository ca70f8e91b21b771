#include "output/progress.h"

#include <kwarden/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define DRAW_EVERY_MS 200
#define BAR "########################"
#define USUAL_COLUMNS 80
#define USUAL_ROWS 24
#define SHORTEST_LABEL 12
#define LONGEST_TEXT 66 /* A bar with its bytes and the time left. */
#define ERASE_LINE "\r\033[K"
#define ERASE_LINE_ABOVE "\033[A" ERASE_LINE

bool progress_is_shown(void)
{
    const char *term = getenv("TERM");
    return isatty(STDERR_FILENO) && !(term && text_equal(term, "dumb"));
}

static struct winsize window_size(void)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return (struct winsize){.ws_row = window.ws_row ? window.ws_row : USUAL_ROWS,
                            .ws_col = window.ws_col ? window.ws_col : USUAL_COLUMNS};
}

const char *progress_bar_text(struct pool *pool, double share)
{
    return pool_printf(pool, "[%-*.*s] %3d%%", (int)strlen(BAR), (int)(share * strlen(BAR)), BAR, (int)(100 * share));
}

void progress_bar_update(struct progress_bar *bar, uint64_t now_ms, uint64_t done_bytes, uint64_t total_bytes)
{
    bar->done_bytes = done_bytes;
    if (now_ms < MAX(bar->drawn_ms, bar->began_ms) + DRAW_EVERY_MS || done_bytes == 0 || !progress_is_shown())
        return;

    cleanup(pool_done) struct pool pool = {0};
    total_bytes = MAX(total_bytes, done_bytes);
    double share = (double)done_bytes / (double)total_bytes,
           rate = 1000.0 * (double)done_bytes / (double)(now_ms - bar->began_ms);
    const char *line = pool_printf(&pool, "%s of %s, %s/s, %s left", progress_bar_text(&pool, share),
                                   text_bytes(&pool, total_bytes), text_bytes(&pool, (uint64_t)rate),
                                   text_duration(&pool, (uint64_t)((double)(total_bytes - done_bytes) / rate) + 1));
    fprintf(stderr, ERASE_LINE "%.*s", window_size().ws_col - 1, line);
    bar->drawn_ms = now_ms;
    bar->is_shown = true;
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->is_shown)
        fputs(ERASE_LINE, stderr);
    bar->is_shown = false;
}

/* A line that wraps, or that scrolls off the screen, could not be erased. Paths differ at their end. */
bool progress_draw_line(unsigned above, const char *label, const char *text)
{
    cleanup(pool_done) struct pool pool = {0};
    struct winsize window = window_size();
    if (above + 1 >= window.ws_row)
        return false;

    label = text_printable(&pool, label);
    size_t room = (size_t)MAX(window.ws_col - 2 - LONGEST_TEXT, SHORTEST_LABEL), size = strlen(label);
    if (size > room) {
        const char *end = label + size - room + strlen("...");
        while ((*end & 0xC0) == 0x80)
            end++;
        label = pool_printf(&pool, "...%s", end);
    }
    fprintf(stderr, "%.*s\n", window.ws_col - 1, pool_printf(&pool, "%s %s", label, text));
    return true;
}

void progress_erase_lines(unsigned count)
{
    while (count-- > 0)
        fputs(ERASE_LINE_ABOVE, stderr);
}
