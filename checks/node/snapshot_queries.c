/* Questions about a snapshot that both the rules and the repair planner ask. */
#include <kwarden/path.h>
#include <kwarden/snapshot.h>

#include <errno.h>

bool dir_facts_hold_metadata(const struct dir_facts *facts)
{
    return facts->totals.metadata_bytes > 0 || facts->totals.metadata_snapshots > 0;
}

bool dir_facts_hold_data(const struct dir_facts *facts)
{
    return facts->partitions.count > 0 || facts->totals.partitions_listed > 0 || dir_facts_hold_metadata(facts);
}

static bool settings_equal(const struct setting *a, const struct setting *b)
{
    return a->line == b->line && a->unresolved == b->unresolved &&
           (a->value && b->value ? text_equal(a->value, b->value) : a->value == b->value);
}

static bool notes_equal(const struct config_note_fact *a, const struct config_note_fact *b)
{
    return a->kind == b->kind && a->line == b->line && a->earlier_line == b->earlier_line &&
           text_equal(a->key, b->key) && text_equal(a->detail, b->detail);
}

bool config_facts_equal(const struct config_facts *a, const struct config_facts *b)
{
    bool equal = a->file.reading.reached == b->file.reading.reached && a->file.reading.error == b->file.reading.error &&
                 a->file.syntax_error_line == b->file.syntax_error_line && a->notes.count == b->notes.count &&
                 a->jar.ambiguous == b->jar.ambiguous && text_equal(a->jar.version.text, b->jar.version.text);
    for (size_t key = 0; equal && key < SETTING_COUNT; key++)
        equal = settings_equal(&a->settings[key], &b->settings[key]);
    for (size_t i = 0; equal && i < a->notes.count; i++)
        equal = notes_equal(&a->notes.items[i], &b->notes.items[i]);
    return equal;
}

const struct lock_fact *snapshot_broker_lock(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->node.dir_count + snapshot->former_count; i++)
        if (snapshot->dirs[i].lock.held && !snapshot->dirs[i].lock.holder_is_not_kafka)
            return &snapshot->dirs[i].lock;
    return NULL;
}

bool snapshot_is_same_dir(const struct snapshot *snapshot, size_t a, size_t b)
{
    const struct dir_fact *left = &snapshot->dirs[a].dir, *right = &snapshot->dirs[b].dir;
    return text_equal(snapshot->node.dirs[a].path, snapshot->node.dirs[b].path) ||
           (reading_is_known(left->reading) && reading_is_known(right->reading) && left->device == right->device &&
            left->inode == right->inode);
}

bool snapshot_is_alias(const struct snapshot *snapshot, size_t dir)
{
    for (size_t earlier = 0; earlier < dir; earlier++)
        if (snapshot_is_same_dir(snapshot, earlier, dir))
            return true;
    return false;
}

const struct pin *pin_facts_find(const struct pin_facts *facts, const char *path, bool foreign)
{
    for (size_t i = 0; i < facts->all.count; i++)
        if (facts->all.items[i].is_foreign == foreign && text_equal(facts->all.items[i].path, path))
            return &facts->all.items[i];
    return NULL;
}

const char *pin_facts_problem(const struct pin_facts *facts)
{
    if (!facts->state.reading.reached)
        return facts->run.state == RUN_NOT_STARTED ? NULL : "reading the pins did not finish";
    return facts->state.reading.error && facts->state.reading.error != ENOENT ? facts->state.problem : NULL;
}

const struct pin *snapshot_pin_of(const struct snapshot *snapshot, size_t dir)
{
    return pin_facts_find(&snapshot->pins, snapshot->node.dirs[dir].path, false);
}

const struct pin *snapshot_foreign_pin(const struct snapshot *snapshot)
{
    const struct pin *pin = NULL;
    for (size_t dir = 0; !pin && dir < snapshot->node.dir_count; dir++)
        pin = pin_facts_find(&snapshot->pins, snapshot->node.dirs[dir].path, true);
    return pin;
}

bool dir_facts_on_pinned_filesystem(const struct dir_facts *facts, const struct pin *pin)
{
    return reading_is_known(facts->space.reading) && text_equal(pin->fs_type, facts->place.fs_type) &&
           text_equal(pin->fs_id, facts->space.fs_id) &&
           (pin->fs_id[0] || text_equal(pin->mount, facts->place.mount) || dir_facts_hold_data(facts));
}

const char *dir_facts_missing_mount(const struct dir_facts *facts, const struct pin *pin)
{
    const struct place_fact *place = &facts->place;
    if (place->missing_mount[0])
        return place->missing_mount;

    if (!pin || !reading_is_known(place->reading) || strlen(pin->mount) <= strlen(place->mount) ||
        !path_is_within(place->real_path, pin->mount))
        return NULL;

    /* Data on a mount that was not beneath the volume before is a new disk, mounted further up. */
    bool is_new_disk = pin->beneath[0] && strlen(place->mount) > strlen(pin->beneath) && dir_facts_hold_data(facts);
    return is_new_disk ? NULL : pin->mount;
}

const char *snapshot_missing_mount(const struct snapshot *snapshot, size_t dir)
{
    return dir_facts_missing_mount(&snapshot->dirs[dir], snapshot_pin_of(snapshot, dir));
}

bool snapshot_is_dynamic_voter(const struct snapshot *snapshot, size_t dir)
{
    const struct quorum_state_fact *state = &snapshot->dirs[dir].quorum_state;
    const struct pin *pin = snapshot_pin_of(snapshot, dir);
    if (!snapshot->node.controller || !snapshot->node.dirs[dir].is_metadata)
        return false;

    /* quorum-state goes to version 1 with kraft.version 1, which makes the quorum dynamic. */
    if (reading_is_known(state->reading) && state->state.flaw == QUORUM_STATE_SOUND)
        return state->state.version == 1;
    return pin && pin->is_dynamic;
}

bool snapshot_voter_id_changed(const struct snapshot *snapshot, size_t dir)
{
    const struct meta *meta = &snapshot->dirs[dir].meta.meta;
    const struct pin *pin = snapshot_pin_of(snapshot, dir);
    return pin && pin->is_dynamic && snapshot_is_dynamic_voter(snapshot, dir) && meta->has_directory_id &&
           pin->identity.has_directory_id && !uuid_equal(&meta->directory_id, &pin->identity.directory_id);
}
