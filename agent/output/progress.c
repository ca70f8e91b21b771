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
#define ERASE_LINE "\r\033[K"

void progress_bar_update(struct progress_bar *bar, uint64_t now_ms, uint64_t done_bytes, uint64_t total_bytes)
{
    const char *term = getenv("TERM");
    bar->done_bytes = done_bytes;
    if (now_ms < MAX(bar->drawn_ms, bar->began_ms) + DRAW_EVERY_MS || done_bytes == 0 || !isatty(STDERR_FILENO) ||
        (term && text_equal(term, "dumb")))
        return;

    cleanup(pool_done) struct pool pool = {0};
    struct winsize window = {0};
    total_bytes = MAX(total_bytes, done_bytes);
    double share = (double)done_bytes / (double)total_bytes,
           rate = 1000.0 * (double)done_bytes / (double)(now_ms - bar->began_ms);
    const char *line =
        pool_printf(&pool, "[%-*.*s] %3d%% of %s, %s/s, %s left", (int)strlen(BAR), (int)(share * strlen(BAR)), BAR,
                    (int)(100 * share), text_bytes(&pool, total_bytes), text_bytes(&pool, (uint64_t)rate),
                    text_duration(&pool, (uint64_t)((double)(total_bytes - done_bytes) / rate) + 1));
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, ERASE_LINE "%.*s", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
    bar->drawn_ms = now_ms;
    bar->is_shown = true;
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->is_shown)
        fputs(ERASE_LINE, stderr);
    bar->is_shown = false;
}
