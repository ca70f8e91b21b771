#include "state/bypass.h"
#include "state/state_file.h"

#include <kwarden/io.h>
#include <kwarden/json_bytes.h>
#include <kwarden/path.h>

#include <sys/stat.h>

static const struct state_file file = {.name = "bypass.json", .format = 1, .max_bytes = 4096};

static void take(const void *dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter(dir);
    int r = fd < 0 ? fd : state_load(fd, &file, &document);

    char who[256];
    int64_t until = json_integer_value(json_object_get(document, "until"));
    if (state_is_in_force(until, time(NULL), BYPASS_LONGEST_S) && json_get_bytes(document, "who", who, sizeof(who)))
        job_send_text(sink, span_of(who));
    if (fd >= 0 && r != -ENOENT)
        r = state_remove(fd, &file);
    job_send_result(sink, r == -ENOENT ? 0 : r, state_error_text(-r));
}

struct job bypass_take_job(const char *dir)
{
    return (struct job){.name = "take_bypass", .subject = dir, .run = take, .input = dir};
}

/* A gate that blocks the very first start has made no dir. It can use one that belongs to the owner of the parent. */
static int make_dir(const char *path)
{
    cleanup(pool_done) struct pool pool = {0};
    struct stat parent;
    if (stat(path_parent(&pool, path), &parent) < 0)
        return -errno;
    return state_dir_make(path, &(struct user_fact){.uid = parent.st_uid, .gid = parent.st_gid});
}

static int fill_in(json_t *document, const void *input)
{
    const struct bypass *bypass = input;
    json_object_set_new(document, "until", json_integer(bypass->until));
    json_object_set_new(document, "who", json_of_bytes(bypass->who));
    return 0;
}

static void grant(const void *input, struct fact_sink *sink)
{
    const struct bypass *bypass = input;
    int r = make_dir(bypass->dir);
    if (r == 0)
        r = state_update(bypass->dir, &file, fill_in, bypass);
    job_send_result(sink, r, state_error_text(-r));
}

struct job bypass_grant_job(const struct bypass *bypass)
{
    return (struct job){.name = "grant_bypass", .subject = bypass->dir, .run = grant, .input = bypass};
}
