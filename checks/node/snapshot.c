#include <kwarden/snapshot.h>

#include <stdlib.h>

/* Whether the message is a header of that size, followed by a string. */
static bool has_text_after(size_t header_size, const char *data, size_t size)
{
    return size > header_size && data[size - 1] == '\0';
}

const char *checkpoint_file_name(enum checkpoint_kind kind)
{
    static const char *const names[CHECKPOINT_KIND_COUNT] = {
        [CHECKPOINT_RECOVERY_POINT] = "recovery-point-offset-checkpoint",
        [CHECKPOINT_LOG_START] = "log-start-offset-checkpoint",
        [CHECKPOINT_REPLICATION] = "replication-offset-checkpoint",
        [CHECKPOINT_CLEANER] = "cleaner-offset-checkpoint",
    };
    return names[kind];
}

bool user_facts_add(void *user_facts, enum fact_type type, const void *data, size_t size)
{
    struct user_facts *facts = user_facts;
    struct user_fact user;
    if (type != FACT_USER || !TAKE(&user) || user.group_count > MAX_GROUPS)
        return false;

    facts->user = user;
    return true;
}

static bool add_setting(struct config_facts *facts, const char *data, size_t size)
{
    struct setting_fact header;
    size_t header_size = offsetof(struct setting_fact, value);
    if (!has_text_after(header_size, data, size))
        return false;

    memcpy(&header, data, header_size);
    if (header.key >= SETTING_COUNT || facts->settings[header.key].value)
        return false;

    facts->settings[header.key] = (struct setting){xstrdup(data + header_size), header.line, header.unresolved};
    return true;
}

static bool add_note(struct config_facts *facts, const void *data, size_t size)
{
    struct config_note_fact note;
    if (!TAKE(&note) || note.kind >= NOTE_KIND_COUNT ||
        facts->notes.count >= (size_t)MAX_NOTES_OF_A_KIND * NOTE_KIND_COUNT)
        return false;

    ARRAY_PUSH(facts->notes, note);
    return true;
}

bool config_facts_add(void *config_facts, enum fact_type type, const void *data, size_t size)
{
    struct config_facts *facts = config_facts;
    switch (type) {
    case FACT_CONFIG_FILE:
        return TAKE(&facts->file);
    case FACT_JAR:
        return TAKE(&facts->jar);
    case FACT_SETTING:
        return add_setting(facts, data, size);
    case FACT_CONFIG_NOTE:
        return add_note(facts, data, size);
    default:
        return false;
    }
}

bool host_facts_add(void *host_facts, enum fact_type type, const void *data, size_t size)
{
    struct host_facts *facts = host_facts;
    struct port_fact port;
    if (type == FACT_HOST)
        return TAKE(&facts->limits);
    if (type != FACT_PORT || !TAKE(&port) || port.listener >= MAX_LISTENERS ||
        facts->taken_ports.count >= MAX_LISTENERS)
        return false;

    ARRAY_PUSH(facts->taken_ports, port);
    return true;
}

bool kernel_facts_add(void *kernel_facts, enum fact_type type, const void *data, size_t size)
{
    struct kernel_facts *facts = kernel_facts;
    struct kernel_errors_fact errors;
    if (type == FACT_JOURNAL)
        return TAKE(&facts->journal);
    if (type != FACT_KERNEL_ERRORS || !TAKE(&errors) || facts->devices.count >= MAX_KERNEL_DEVICES)
        return false;

    ARRAY_PUSH(facts->devices, errors);
    return true;
}

static bool add_acceptance(struct pin_facts *facts, const void *data, size_t size)
{
    struct accepted_fact accepted;
    if (!TAKE(&accepted) || facts->accepted.count >= MAX_REMOVALS + MAX_PINS)
        return false;

    TEXT_END(accepted.name);
    ARRAY_PUSH(facts->accepted, (struct accepted){xstrdup(accepted.name), accepted.time_ms});
    return true;
}

bool pin_facts_add(void *pin_facts, enum fact_type type, const void *data, size_t size)
{
    struct pin_facts *facts = pin_facts;
    struct pin pin;
    if (type == FACT_STATE)
        return TAKE(&facts->state);
    if (type == FACT_ACCEPTED)
        return add_acceptance(facts, data, size);
    if (type != FACT_PIN || !TAKE(&pin) || pin.fingerprint_count > MAX_FINGERPRINTS || facts->all.count >= MAX_PINS)
        return false;

    ARRAY_PUSH(facts->all, pin);
    return true;
}

bool history_facts_add(void *history_facts, enum fact_type type, const void *data, size_t size)
{
    struct history_facts *facts = history_facts;
    struct history_fact log;
    if (type != FACT_HISTORY || !TAKE(&log) || log.registered_count > MAX_DIRS)
        return false;

    log.voters[sizeof(log.voters) - 1] = '\0';
    facts->log = log;
    return true;
}

bool standing_facts_add(void *standing_facts, enum fact_type type, const void *data, size_t size)
{
    struct standing_facts *facts = standing_facts;
    struct standing_fact standing;
    if (type == FACT_METADATA_LOG)
        return TAKE(&facts->log);
    if (type != FACT_STANDING || !TAKE(&standing) || standing.standing > REPLICA_LEADS ||
        (facts->all.count > 0 && standing.key <= facts->all.items[facts->all.count - 1].key))
        return false;

    ARRAY_PUSH(facts->all, standing);
    return true;
}

static bool add_checkpoint(struct dir_facts *facts, const void *data, size_t size)
{
    struct checkpoint_fact checkpoint;
    if (!TAKE(&checkpoint) || checkpoint.kind >= CHECKPOINT_KIND_COUNT)
        return false;

    facts->checkpoints[checkpoint.kind] = checkpoint;
    return true;
}

static bool add_partition(struct dir_facts *facts, const char *data, size_t size)
{
    size_t header_size = offsetof(struct partition_fact, name);
    if (!has_text_after(header_size, data, size) || size > header_size + NAME_MAX + 1 ||
        facts->partitions.count >= MAX_PARTITIONS_PER_DIR)
        return false;

    struct partition_fact *partition = memcpy(xcalloc(1, sizeof(*partition) + size - header_size), data, size);
    if (partition->topic_size > strlen(partition->name)) {
        free(partition);
        return false;
    }
    ARRAY_PUSH(facts->partitions, partition);
    return true;
}

static bool add_partition_end(struct dir_facts *facts, const void *data, size_t size)
{
    struct partition_end_fact end;
    if (!TAKE(&end) || end.index >= facts->partitions.count)
        return false;

    facts->partitions.items[end.index]->extent.end_offset = end.end_offset;
    facts->partitions.items[end.index]->extent.end_is_exact = true;
    return true;
}

static bool add_rescued(struct dir_facts *facts, const void *data, size_t size)
{
    struct rescued_fact rescued;
    if (!TAKE(&rescued) || rescued.example >= facts->examples.count || facts->rescues.count >= MAX_LOSS_EXAMPLES)
        return false;

    TEXT_END(rescued.first_file);
    ARRAY_PUSH(facts->rescues, rescued);
    return true;
}

static bool add_example(struct dir_facts *facts, const void *data, size_t size)
{
    size_t of_a_scope = MAX_EXAMPLES * FIRST_LOSS_KIND + MAX_LOSS_EXAMPLES * (ANOMALY_KIND_COUNT - FIRST_LOSS_KIND);
    struct anomaly_fact example;
    if (!TAKE(&example) || example.kind >= ANOMALY_KIND_COUNT || example.scope >= SCOPE_COUNT ||
        facts->examples.count >= of_a_scope * SCOPE_COUNT)
        return false;

    ARRAY_PUSH(facts->examples, example);
    return true;
}

static bool add_keys(struct dir_facts *facts, const void *data, size_t size)
{
    size_t count = size / sizeof(uint64_t);
    if (size % sizeof(uint64_t) || count > MAX_PARTITIONS_PER_DIR || facts->partition_keys.items)
        return false;

    facts->partition_keys.items = memcpy(xcalloc(count, sizeof(uint64_t)), data, size);
    facts->partition_keys.count = facts->partition_keys.capacity = count;
    return true;
}

bool dir_facts_add(void *dir_facts, enum fact_type type, const void *data, size_t size)
{
    struct dir_facts *facts = dir_facts;
    switch (type) {
    case FACT_PLACE:
        return TAKE(&facts->place);
    case FACT_DIR:
        return TAKE(&facts->dir);
    case FACT_SPACE:
        return TAKE(&facts->space);
    case FACT_HEALTH:
        return TAKE(&facts->health);
    case FACT_META:
        return TAKE(&facts->meta);
    case FACT_LOCK:
        return TAKE(&facts->lock);
    case FACT_WRITE:
        return TAKE(&facts->write);
    case FACT_QUORUM_STATE:
        return TAKE(&facts->quorum_state);
    case FACT_TOTALS:
        return TAKE(&facts->totals);
    case FACT_ENTRIES:
        return TAKE(&facts->entries);
    case FACT_PARTITION_KEYS:
        return add_keys(facts, data, size);
    case FACT_CHECKPOINT:
        return add_checkpoint(facts, data, size);
    case FACT_PARTITION:
        return add_partition(facts, data, size);
    case FACT_PARTITION_END:
        return add_partition_end(facts, data, size);
    case FACT_RESCUED:
        return add_rescued(facts, data, size);
    case FACT_ANOMALY:
        return add_example(facts, data, size);
    default:
        return false;
    }
}

struct snapshot *snapshot_new(void)
{
    return xcalloc(1, sizeof(struct snapshot));
}

void snapshot_resolve_node(struct snapshot *snapshot, const char *working_dir)
{
    const struct config_file_fact *file = &snapshot->config.file;
    if (reading_is_known(file->reading) && file->syntax_error_line == 0)
        node_config_resolve(snapshot->config.settings, working_dir, &snapshot->node);
}

void snapshot_resolve(struct snapshot *snapshot, const char *working_dir)
{
    snapshot_resolve_node(snapshot, working_dir);
    snapshot->dirs = xcalloc(snapshot->node.dir_count, sizeof(*snapshot->dirs));
}

void config_facts_done(struct config_facts *facts)
{
    for (size_t key = 0; key < SETTING_COUNT; key++)
        free(facts->settings[key].value);
    free(facts->notes.items);
}

void pin_facts_done(struct pin_facts *facts)
{
    for (size_t i = 0; i < facts->accepted.count; i++)
        free(facts->accepted.items[i].name);
    free(facts->accepted.items);
    free(facts->all.items);
}

void dir_facts_done(struct dir_facts *facts)
{
    for (size_t i = 0; i < facts->partitions.count; i++)
        free(facts->partitions.items[i]);
    free(facts->partitions.items);
    free(facts->examples.items);
    free(facts->rescues.items);
    free(facts->partition_keys.items);
}

void snapshot_free(struct snapshot **snapshot)
{
    struct snapshot *s = *snapshot;
    if (!s)
        return;

    for (size_t i = 0; i < s->node.dir_count + s->former_count; i++)
        dir_facts_done(&s->dirs[i]);
    config_facts_done(&s->config);
    free(s->host.taken_ports.items);
    free(s->kernel.devices.items);
    pin_facts_done(&s->pins);
    free(s->standings.all.items);
    free(s->dirs);
    node_config_done(&s->node);
    free(s);
    *snapshot = NULL;
}
