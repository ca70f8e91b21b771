/* A progress bar on stderr, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress_bar {
    uint64_t began_ms, drawn_ms;
    uint64_t done_bytes;
    bool is_shown;
};

void progress_bar_update(struct progress_bar *bar, uint64_t now_ms, uint64_t done_bytes, uint64_t total_bytes);
void progress_bar_erase(struct progress_bar *bar);
