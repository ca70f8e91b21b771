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

/* All zeros is an empty table. Columns are as wide as their widest cell. */
struct table {
    size_t columns;
    ARRAY(const char *) cells;
    struct pool pool; /* For the caller to make cells in. */
};

/* Every row has as many cells as the first. */
#define table_add(table, ...)                                                                                          \
    table_add_cells((table), (const char *[]){__VA_ARGS__}, ARRAY_SIZE(((const char *[]){__VA_ARGS__})))
void table_add_cells(struct table *table, const char *const *cells, size_t count);

/* Prints it, and frees it. */
void table_print(struct table *table, const char *lead);
