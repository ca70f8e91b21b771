#include "state/mutes.h"
#include "state/state_file.h"

#include <kwarden/json_bytes.h>

#define MAX_MUTES 1024

enum { FACT_MUTE = FIRST_OWN_FACT, FACT_NODE_MUTE };

static bool mute_from_json(const json_t *entry, struct mute *out)
{
    *out = (struct mute){.until = json_integer_value(json_object_get(entry, "until"))};
    return out->until > 0 && json_get_bytes(entry, "path", out->path, sizeof(out->path)) && out->path[0] == '/';
}

static bool is_sound(const json_t *document)
{
    struct mute mute;
    const json_t *mutes = json_object_get(document, "mutes");
    for (size_t i = 0; i < json_array_size(mutes); i++)
        if (!mute_from_json(json_array_get(mutes, i), &mute))
            return false;
    return json_is_array(mutes) && json_array_size(mutes) <= MAX_MUTES;
}

static const struct state_file file = {
    .name = MUTES_FILE, .format = 1, .max_bytes = (size_t)8 << 20, .is_sound = is_sound};

static void send_result(struct fact_sink *sink, int result, const char *doing)
{
    cleanup(free_pointer) char *problem =
        result == -E2BIG ? xasprintf(MUTES_FILE " holds at most %d mutes", MAX_MUTES)
                         : xasprintf(MUTES_FILE " cannot be %s: %s", doing, state_error_text(-result));
    job_send_result(sink, result, problem);
}

void mutes_read(const char *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_read(state_dir, &file, &document);

    struct mute mute;
    const json_t *mutes = json_object_get(document, "mutes");
    for (size_t i = 0; i < json_array_size(mutes); i++)
        if (mute_from_json(json_array_get(mutes, i), &mute))
            FACT_SEND(sink, FACT_MUTE, &mute);

    int64_t node_until = json_integer_value(json_object_get(document, "node_until"));
    FACT_SEND(sink, FACT_NODE_MUTE, &node_until);
    send_result(sink, r == -ENOENT ? 0 : r, "read");
}

static bool check_mute(const void *section, void *fact)
{
    (void)section;
    TEXT_END(((struct mute *)fact)->path);
    return true;
}

static const struct fact_row rows[] = {{FACT_LIST(FACT_MUTE, mute_facts, all, MAX_MUTES), .check = check_mute},
                                       {FACT_ONE(FACT_NODE_MUTE, mute_facts, node_until)}};
const struct fact_table mute_table = {FACT_TABLE(mute_facts, rows)};

static int apply(json_t *document, const void *input)
{
    const struct mute_change *change = input;
    if (!json_object_get(document, "mutes"))
        json_object_set_new(document, "mutes", json_array());
    if (!change->path)
        return json_object_set_new(document, "node_until", json_integer(change->until)) < 0 ? -ENOMEM : 0;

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
    return json_array_size(mutes) > MAX_MUTES ? -E2BIG : 0;
}

static void write_change(const void *input, struct fact_sink *sink)
{
    const struct mute_change *change = input;
    send_result(sink, state_update(change->state_dir, &file, apply, change), "written");
}

struct job mute_change_job(const struct mute_change *change)
{
    return (struct job){.name = "change_mute", .subject = change->state_dir, .run = write_change, .input = change};
}

int64_t mute_facts_until(const struct mute_facts *facts, const char *path, int64_t now)
{
    if (!path)
        return state_is_in_force(facts->node_until, now, MUTE_LONGEST_S) ? facts->node_until : 0;

    for (size_t i = 0; i < facts->all.count; i++)
        if (state_is_in_force(facts->all.items[i].until, now, MUTE_LONGEST_S) &&
            text_equal(facts->all.items[i].path, path))
            return facts->all.items[i].until;
    return 0;
}
