#include <kwarden/bundle.h>
#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_PARTS 1024
#define PART_MAX_BYTES ((size_t)32 << 20)
#define PIECE_MAX_BYTES (FACT_MAX_BYTES / 2)

/* The mount table of a host with thousands of containers is the largest. */
#define FILE_MAX_BYTES ((size_t)4 << 20)

/* A piece is its kind as one byte, then its name, origin and problem with a NUL each, and then its text. */
enum { FACT_PIECE = FIRST_OWN_FACT };

static void put_text(struct buffer *message, const char *text)
{
    buffer_append(message, text, strlen(text) + 1);
}

void part_send(struct fact_sink *sink, struct part_piece piece)
{
    cleanup(buffer_done) struct buffer message = {0};
    size_t at = 0;
    do {
        size_t size = MIN(piece.text.size - at, PIECE_MAX_BYTES);
        buffer_clear(&message);
        buffer_append_char(&message, (char)piece.kind);
        put_text(&message, piece.name);
        put_text(&message, piece.origin ? piece.origin : "");
        put_text(&message, piece.problem ? piece.problem : "");
        if (size > 0)
            buffer_append(&message, piece.text.data + at, size);
        sink->send(sink, FACT_PIECE, message.data, message.size);
        at += size;
    } while (at < piece.text.size);
}

void part_send_file(struct fact_sink *sink, enum part_kind kind, const char *name, const char *path, bool is_optional)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(pool_done) struct pool pool = {0};
    probe_step(sink, pool_printf(&pool, "reading %s", name));
    int r = read_bounded(AT_FDCWD, path, FILE_MAX_BYTES, &text);
    if (r == 0)
        part_send(sink, (struct part_piece){kind, name, path, NULL, {text.data, text.size}});
    else if (r != -ENOENT || !is_optional)
        part_send(sink, (struct part_piece){kind, name, path, read_error_text(&pool, -r, FILE_MAX_BYTES), {0}});
}

static const char *take_text(struct span *rest)
{
    const char *text = rest->data, *end = memchr(text, '\0', rest->size);
    if (end)
        *rest = (struct span){end + 1, rest->size - (size_t)(end + 1 - text)};
    return end ? text : NULL;
}

static struct part *find_part(struct part_facts *facts, enum part_kind kind, const char *name)
{
    for (size_t i = 0; i < facts->all.count; i++)
        if (text_equal(facts->all.items[i].name, name))
            return &facts->all.items[i];
    if (facts->all.count == MAX_PARTS)
        return NULL;

    ARRAY_PUSH(facts->all, (struct part){kind, xstrdup(name), xstrdup(""), xstrdup(""), {0}});
    return &facts->all.items[facts->all.count - 1];
}

static void set_if_given(char **field, const char *text)
{
    if (!*text)
        return;
    free(*field);
    *field = xstrdup(text);
}

static bool store_piece(void *section, const void *data, size_t size)
{
    const unsigned char *kind = data;
    if (size == 0 || *kind >= PART_KIND_COUNT)
        return false;

    struct span rest = {(const char *)data + 1, size - 1};
    const char *name = take_text(&rest), *origin = take_text(&rest), *problem = take_text(&rest);
    if (!problem || name[0] == '/' || strstr(name, ".."))
        return false;

    struct part *part = find_part(section, *kind, name);
    if (!part || part->text.size + rest.size > PART_MAX_BYTES)
        return false;

    set_if_given(&part->origin, origin);
    set_if_given(&part->problem, problem);
    buffer_append(&part->text, rest.data, rest.size);
    return true;
}

static void free_parts(void *section)
{
    struct part_facts *facts = section;
    for (struct part *part = facts->all.items; part && part < facts->all.items + facts->all.count; part++) {
        free(part->name);
        free(part->origin);
        free(part->problem);
        buffer_done(&part->text);
    }
    free(facts->all.items);
}

static const struct fact_row rows[] = {{.type = FACT_PIECE, .name = "pieces", .store = store_piece}};
const struct fact_table part_table = {FACT_TABLE(part_facts, rows), .free_stored = free_parts};
