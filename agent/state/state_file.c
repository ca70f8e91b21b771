#include "state/state_file.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>

#include <assert.h>
#include <unistd.h>

/* The clock may have been corrected since a date was written. */
#define CLOCK_SLACK_S 300

bool state_is_lost(int result)
{
    return result == -ENOENT || result == -ERROR_DAMAGED;
}

int state_load(int dir_fd, const struct state_file *file, json_t **out)
{
    /* A newer format may be larger, so the file's own limit counts only once its format is known. */
    cleanup(buffer_done) struct buffer text = {0};
    assert(file->format >= 1 && file->max_bytes <= STATE_MAX_BYTES);
    int r = read_bounded(dir_fd, file->name, STATE_MAX_BYTES, &text);
    if (r == -ERROR_IS_FIFO || r == -ERROR_IS_DEVICE || r == -EFBIG || r == -ELOOP || r == -EISDIR)
        return -ERROR_DAMAGED;
    if (r < 0)
        return r;

    cleanup(json_decrefp) json_t *document = json_loadb(text.data, text.size, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(document, "format"));
    if (format > file->format)
        return -ERROR_NEWER;
    if (format < 1 || text.size > file->max_bytes || (file->is_sound && !file->is_sound(document)))
        return -ERROR_DAMAGED;

    *out = json_incref(document);
    return 0;
}

int state_read(const char *dir, const struct state_file *file, json_t **out)
{
    cleanup(close_fd) int fd = state_dir_enter(dir);
    return fd < 0 ? fd : state_load(fd, file, out);
}

static int require_replaceable(int dir_fd, const struct state_file *file)
{
    cleanup(json_decrefp) json_t *old = NULL;
    int r = state_load(dir_fd, file, &old);
    return state_is_lost(r) ? 0 : r;
}

int state_remove(int dir_fd, const struct state_file *file)
{
    int r = require_replaceable(dir_fd, file);
    if (r < 0)
        return r;
    return unlinkat(dir_fd, file->name, 0) < 0 && errno != ENOENT ? -errno : 0;
}

int state_save(int dir_fd, const struct state_file *file, json_t *document)
{
    int r = require_replaceable(dir_fd, file);
    if (r < 0)
        return r;

    json_object_set_new(document, "format", json_integer(file->format));
    cleanup(free_pointer) char *json = json_dumps(document, JSON_INDENT(1));
    if (!json)
        return -ENOMEM;

    cleanup(free_pointer) char *text = xasprintf("%s\n", json);
    return atomic_file_write(&(struct atomic_file){dir_fd, file->name, span_of(text), file->is_private ? 0600 : 0644,
                                                   (uid_t)-1, (gid_t)-1, .is_fleeting = false});
}

int state_update(const char *dir, const struct state_file *file, int (*change)(json_t *document, const void *input),
                 const void *input)
{
    cleanup(close_fd) int fd = state_dir_enter_locked(dir);
    if (fd < 0)
        return fd;

    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_load(fd, file, &document);
    if (state_is_lost(r))
        document = json_pack("{s:i}", "format", file->format);
    else if (r < 0)
        return r;

    r = change(document, input);
    return r < 0 ? r : state_save(fd, file, document);
}

bool state_is_in_force(int64_t until, int64_t now, int64_t longest_s)
{
    return until > now && until <= now + longest_s + CLOCK_SLACK_S;
}
