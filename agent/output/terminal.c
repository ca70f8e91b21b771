#include "output/terminal.h"

#include <kwarden/text.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define NARROWEST 40
#define WIDEST 110
#define COLUMN_GAP 3

static bool uses_colour(void)
{
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && !(term && text_equal(term, "dumb"));
}

static size_t line_width(void)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) < 0 || window.ws_col < NARROWEST)
        return SIZE_MAX;
    return MIN(window.ws_col, WIDEST);
}

static size_t characters_in(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

void terminal_print_tinted(enum tint tint, const char *text)
{
    static const char *const codes[] = {
        [TINT_BOLD] = "1", [TINT_GOOD] = "1;32", [TINT_WARNING] = "1;33", [TINT_BAD] = "1;31"};
    cleanup(pool_done) struct pool pool = {0};
    if (uses_colour())
        printf("\033[%sm%s\033[0m", codes[tint], text_printable(&pool, text));
    else
        fputs(text_printable(&pool, text), stdout);
}

void terminal_print_paragraph(const char *lead, const char *text)
{
    cleanup(pool_done) struct pool pool = {0};
    size_t width = line_width(), indent = strlen(lead), column = indent;
    fputs(lead, stdout);
    for (const char *word = text_printable(&pool, text); *word;) {
        size_t size = 1 + strcspn(word + 1, " ");
        if (column > indent && column + characters_in(word, size) >= width) {
            printf("\n%*s", (int)indent, "");
            column = indent;
            word++;
            size--;
        }
        fwrite(word, 1, size, stdout);
        column += characters_in(word, size);
        word += size;
    }
    putchar('\n');
}

void terminal_print_line(const char *lead, const char *text)
{
    cleanup(pool_done) struct pool pool = {0};
    printf("%s%s\n", lead, text_printable(&pool, text));
}

void table_add_cells(struct table *table, const char *const *cells, size_t count)
{
    assert(table->cells.count == 0 || count == table->columns);
    table->columns = count;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(table->cells, text_printable(&table->pool, cells[i]));
}

void table_print(struct table *table, const char *lead)
{
    const char **cells = table->cells.items;
    size_t columns = table->columns;
    assert(columns > 0);
    cleanup(free_pointer) size_t *widths = xcalloc(columns, sizeof(*widths));
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], characters_in(cells[i], strlen(cells[i])));

    for (size_t i = 0; i < table->cells.count; i++) {
        printf("%s%s", i % columns == 0 ? lead : "", cells[i]);
        if ((i + 1) % columns == 0)
            putchar('\n');
        else
            printf("%*s", (int)(widths[i % columns] - characters_in(cells[i], strlen(cells[i])) + COLUMN_GAP), "");
    }
    free(cells);
    pool_done(&table->pool);
}
