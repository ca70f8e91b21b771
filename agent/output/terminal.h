/* Laying text out on stdout. Everything passed in may hold outside text, and is escaped here. */
#pragma once

#include <kwarden/memory.h>

enum tint {
    TINT_BOLD,
    TINT_GOOD,
    TINT_WARNING,
    TINT_BAD,
};

/* Colour is used only on a terminal, and not with NO_COLOR. */
void terminal_print_tinted(enum tint tint, const char *text);

/* One paragraph after `lead`. On a terminal it is wrapped; in a log it stays one line. */
void terminal_print_paragraph(const char *lead, const char *text);

/* One line that is never wrapped, so that it can be copied. */
void terminal_print_line(const char *lead, const char *text);

/* `cells` holds the rows one after another. Columns are as wide as their widest cell. */
void terminal_print_table(const char *lead, const char *const *cells, size_t rows, size_t columns);
