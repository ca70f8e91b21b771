/* Progress bars on stderr, if that is a terminal. */
#pragma once

#include <kwarden/memory.h>

#include <stdbool.h>
#include <stdint.h>

struct progress_bar {
    uint64_t began_ms, drawn_ms;
    uint64_t done_bytes;
    bool is_shown;
};

void progress_bar_update(struct progress_bar *bar, uint64_t now_ms, uint64_t done_bytes, uint64_t total_bytes);
void progress_bar_erase(struct progress_bar *bar);

/* "[######      ]  50%", for a share from 0 to 1. */
const char *progress_bar_text(struct pool *pool, double share);

/* Whether stderr is a terminal on which a line can be drawn again. */
bool progress_is_shown(void);

/* For several bars: draws one below `above` others, with as much of its label as fits. False if the screen is full. */
bool progress_draw_line(unsigned above, const char *label, const char *text);
void progress_erase_lines(unsigned count);
