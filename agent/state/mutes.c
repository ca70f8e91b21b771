#include "state/mutes.h"
#include "state/state_dir.h"

#include <kwarden/io.h>
#include <kwarden/json_bytes.h>

#include <stdlib.h>

#define MUTES_FORMAT 1
#define MUTES_MAX_BYTES ((size_t)8 << 20)
#define MAX_MUTES 1024

static bool mute_from_json(const json_t *entry, struct mute *out)
{
    *out = (struct mute){.until = json_integer_value(json_object_get(entry, "until"))};
    return out->until > 0 && json_get_bytes(entry, "path", out->path, sizeof(out->path)) && out->path[0] == '/';
}

static int load(int dir_fd, json_t **out)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_load(dir_fd, MUTES_FILE, MUTES_MAX_BYTES, MUTES_FORMAT, &document);
    if (r < 0)
        return r;

    struct mute mute;
    const json_t *mutes = json_object_get(document, "mutes");
    if (!json_is_array(mutes) || json_array_size(mutes) > MAX_MUTES)
        return -ERROR_DAMAGED;
    for (size_t i = 0; i < json_array_size(mutes); i++)
        if (!mute_from_json(json_array_get(mutes, i), &mute))
            return -ERROR_DAMAGED;

    *out = json_incref(document);
    return 0;
}

static void send_result(struct fact_sink *sink, int result, const char *doing)
{
    cleanup(free_pointer) char *problem =
        result == -E2BIG ? xasprintf(MUTES_FILE " holds at most %d mutes", MAX_MUTES)
                         : xasprintf(MUTES_FILE " cannot be %s: %s", doing, state_error_text(-result));
    errand_send_result(sink, result, problem);
}

static void work_on_reading(const void *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter(state_dir);
    int r = fd < 0 ? fd : load(fd, &document);

    struct mute mute;
    const json_t *mutes = json_object_get(document, "mutes");
    for (size_t i = 0; i < json_array_size(mutes); i++)
        if (mute_from_json(json_array_get(mutes, i), &mute))
            FACT_SEND(sink, FACT_MUTE, &mute);
    send_result(sink, r == -ENOENT ? 0 : r, "read");
}

static bool add(void *mute_facts, enum fact_type type, const void *data, size_t size)
{
    struct mute_facts *facts = mute_facts;
    struct mute mute;
    if (type != FACT_MUTE)
        return errand_add(&facts->errand, type, data, size);
    if (size != sizeof(mute) || facts->all.count == MAX_MUTES)
        return false;

    memcpy(&mute, data, size);
    mute.path[sizeof(mute.path) - 1] = '\0';
    ARRAY_PUSH(facts->all, mute);
    return true;
}

struct task task_for_mutes(const char *state_dir, struct mute_facts *out)
{
    return (struct task){work_on_reading, state_dir, add, out, &out->errand.run, 0};
}

static int update(const struct mute_change *change)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter_locked(change->state_dir);
    int r = fd < 0 ? fd : load(fd, &document);
    if (r < 0 && (fd < 0 || (r != -ENOENT && r != -ERROR_DAMAGED)))
        return r;
    if (!document)
        document = json_pack("{s:i, s:[]}", "format", MUTES_FORMAT, "mutes");

    struct mute mute;
    json_t *mutes = json_object_get(document, "mutes");
    for (size_t i = json_array_size(mutes); i-- > 0;)
        if (mute_from_json(json_array_get(mutes, i), &mute) &&
            (!state_is_in_force(mute.until, time(NULL), MUTE_LONGEST_S) || text_equal(mute.path, change->path)))
            json_array_remove(mutes, i);

    if (change->until) {
        json_t *entry = json_pack("{s:I}", "until", (json_int_t)change->until);
        json_object_set_new(entry, "path", json_of_bytes(change->path));
        json_array_append_new(mutes, entry);
    }
    return json_array_size(mutes) > MAX_MUTES ? -E2BIG : state_save(fd, MUTES_FILE, document);
}

static void work_on_change(const void *change, struct fact_sink *sink)
{
    send_result(sink, update(change), "written");
}

struct task task_for_mute_change(const struct mute_change *change, struct errand *out)
{
    return task_for_errand(work_on_change, change, out);
}

int64_t mute_facts_until(const struct mute_facts *facts, const char *path, int64_t now)
{
    for (size_t i = 0; i < facts->all.count; i++)
        if (state_is_in_force(facts->all.items[i].until, now, MUTE_LONGEST_S) &&
            text_equal(facts->all.items[i].path, path))
            return facts->all.items[i].until;
    return 0;
}

void mute_facts_done(struct mute_facts *facts)
{
    errand_done(&facts->errand);
    free(facts->all.items);
    *facts = (struct mute_facts){0};
}
