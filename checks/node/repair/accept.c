/* What it takes to bring a node back after its pin was retired. */
#include <kwarden/repair.h>

#include <errno.h>

#define ADD_STEP(...) ARRAY_PUSH(out->all, pool_printf(pool, __VA_ARGS__))

const char *accept_doubt(struct pool *pool, const struct pin *pin, const struct dir_facts *facts)
{
    const char *mount = dir_facts_missing_mount(facts, pin);
    if (!facts->dir.reading.reached)
        return "its disk is not responding, so kwarden cannot tell what is mounted there";
    if (mount)
        return pool_printf(
            pool, "it looks unmounted: nothing is mounted at %s, and Kafka would fill the parent filesystem", mount);
    if (pin->is_voter)
        return "it is a controller's metadata dir. An empty controller is safe only while a majority of the others has "
               "a leader";
    return NULL;
}

/* Whoever can write the state dir chose what the pin says, so a command gets only its ids, quoted. */
void accept_list_steps(struct pool *pool, const struct pin *pin, const struct dir_facts *facts, const char *properties,
                       bool retires_all, struct words *out)
{
    bool is_missing = facts->dir.reading.error == ENOENT;
    size_t first = out->all.count;

    if (facts->place.missing_mount[0])
        ADD_STEP("  - Mount %s, or remove its line from fstab.", facts->place.missing_mount);
    if (is_missing || facts->dir.reading.error == EACCES || facts->write.reading.error == EACCES)
        ADD_STEP("  - If the dir stays in the config, %sgive it to the broker's user.",
                 is_missing ? "create it and " : "");
    if ((pin->is_kraft || pin->identity.version == 1) && (is_missing || facts->meta.reading.error == ENOENT)) {
        ADD_STEP("  - Run kwarden check to make sure that no dir with data is missing its " META_FILE
                 ": formatting would give that dir a new id too.");
        ADD_STEP("  - Format it as the broker's user%s: kafka-storage.sh format --ignore-formatted%s --cluster-id=%s "
                 "--config %s",
                 retires_all ? ", with the new cluster's id if the host has moved" : "",
                 pin->formats_as_joiner || pin->is_dynamic ? " --no-initial-controllers" : "",
                 text_shell_word(pool, pin->identity.cluster_id),
                 text_shell_word(pool, properties ? properties : "server.properties"));
    }
    if (pin->is_dynamic && pin->identity.has_directory_id)
        ADD_STEP("  - If its directory id is new, run kafka-metadata-quorum.sh remove-controller --controller-id %d "
                 "--controller-directory-id %s, and add-controller once it has caught up.",
                 pin->identity.node_id, uuid_to_text(&pin->identity.directory_id).text);
    ADD_STEP("  - %s the node, or restart it if it is running: Kafka brings a dir online only at startup. Wait until "
             "it is back in sync before you stop another.",
             out->all.count > first ? "Then start" : "Start");
}
