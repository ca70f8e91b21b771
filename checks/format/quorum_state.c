#include "format/java.h"

#include <kwarden/quorum_state.h>

#include <jansson.h>

static void read_voters(const json_t *array, struct voter_ids *out)
{
    for (size_t i = 0; i < json_array_size(array) && out->count < MAX_VOTERS; i++)
        out->ids[out->count++] = (int32_t)json_integer_value(json_object_get(json_array_get(array, i), "voterId"));
}

void quorum_state_parse(struct span text, struct quorum_state *out)
{
    struct span line;
    *out = (struct quorum_state){.flaw = QUORUM_STATE_NOT_JSON};
    if (!java_next_line(&text, &line))
        return;

    /* Kafka's parser stops at the end of the first value, whatever follows. */
    json_t *root = json_loadb(line.data, line.size, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    const json_t *version = json_object_get(root, "data_version");
    if (version) {
        out->version = (int16_t)json_integer_value(version);
        out->flaw = out->version == 0 || out->version == 1 ? QUORUM_STATE_SOUND : QUORUM_STATE_UNKNOWN_VERSION;
        read_voters(json_object_get(root, "currentVoters"), &out->voters);

        const char *voted = json_string_value(json_object_get(root, "votedDirectoryId"));
        out->voted_id = (int32_t)json_integer_value(json_object_get(root, "votedId"));
        uuid_from_text(span_of(voted ? voted : ""), &out->voted_directory_id);
    }
    json_decref(root);
}

bool voter_ids_contain(const struct voter_ids *voters, int32_t id)
{
    for (uint32_t i = 0; i < voters->count && i < MAX_VOTERS; i++)
        if (voters->ids[i] == id)
            return true;
    return false;
}

static bool contain_all(const struct voter_ids *voters, const struct voter_ids *others)
{
    for (uint32_t i = 0; i < others->count && i < MAX_VOTERS; i++)
        if (!voter_ids_contain(voters, others->ids[i]))
            return false;
    return true;
}

bool voter_ids_equal(const struct voter_ids *a, const struct voter_ids *b)
{
    return contain_all(a, b) && contain_all(b, a);
}
