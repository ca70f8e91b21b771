#include "state/pins.h"
#include "host/machine.h"
#include "state/state_dir.h"
#include <kwarden/io.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DAMAGED_FILE PINS_FILE ".damaged"
#define PINS_MAX_BYTES ((size_t)16 << 20)
#define MAX_RETIRED 512
#define ACCEPTED "accepted"

static void send_state(struct fact_sink *sink, int result, const char *doing)
{
    struct state_fact state = {.reading = reading_of(result)};
    if (result < 0)
        snprintf(state.problem, sizeof(state.problem), PINS_FILE " cannot be %s: %s", doing, state_error_text(-result));
    FACT_SEND(sink, FACT_STATE, &state);
}

static int check_document(const json_t *document)
{
    const json_t *pins = json_object_get(document, "pins");
    if (!json_is_array(pins) || json_array_size(pins) > MAX_PINS ||
        !json_is_array(json_object_get(document, "retired")))
        return -ERROR_DAMAGED;

    struct pin pin;
    for (size_t i = 0; i < json_array_size(pins); i++)
        if (!pin_from_json(json_array_get(pins, i), &pin))
            return -ERROR_DAMAGED;
    return 0;
}

static json_t *empty_document(void)
{
    return json_pack("{s:i, s:[], s:[]}", "format", PIN_FORMAT, "pins", "retired");
}

/* A state dir without the file has no pins yet. */
static int load(int dir_fd, json_t **out)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_load(dir_fd, PINS_FILE, PINS_MAX_BYTES, PIN_FORMAT, &document);
    if (r == -ENOENT)
        document = empty_document();
    else if (r < 0)
        return r;

    r = check_document(document);
    if (r == 0)
        *out = json_incref(document);
    return r;
}

static bool is_from(const struct pin *pin, const struct machine *machine)
{
    return text_equal(pin->machine, machine->id) && text_equal(pin->host, machine->host);
}

void pins_read(const char *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    struct machine machine = machine_identify();
    probe_step(sink, "reading the pins");
    cleanup(close_fd) int fd = state_dir_enter(state_dir);
    int r = fd < 0 ? fd : load(fd, &document);

    const json_t *pins = json_object_get(document, "pins");
    for (size_t i = 0; i < json_array_size(pins); i++) {
        struct pin pin;
        pin_from_json(json_array_get(pins, i), &pin);
        pin.is_foreign = !is_from(&pin, &machine);
        FACT_SEND(sink, FACT_PIN, &pin);
    }
    send_state(sink, r, "read");
}

static void retire(json_t *document, size_t index, const char *reason)
{
    json_t *pins = json_object_get(document, "pins"), *retired = json_object_get(document, "retired");
    json_t *entry = json_array_get(pins, index);
    json_object_set_new(entry, "retired", json_integer(time(NULL)));
    json_object_set_new(entry, "reason", json_string(reason));
    json_array_append(retired, entry);
    json_array_remove(pins, index);
    while (json_array_size(retired) > MAX_RETIRED)
        json_array_remove(retired, 0);
}

static bool is_same_disk(const struct pin *a, const struct pin *b)
{
    return text_equal(a->identity.cluster_id, b->identity.cluster_id) && a->identity.node_id == b->identity.node_id &&
           (!a->identity.has_directory_id || uuid_equal(&a->identity.directory_id, &b->identity.directory_id));
}

static void record(json_t *document, const struct pin *proposed, const struct machine *machine)
{
    json_t *pins = json_object_get(document, "pins"), *entry = NULL;
    struct pin pin = *proposed, old;
    TEXT_COPY(pin.machine, machine->id);
    TEXT_COPY(pin.host, machine->host);

    for (size_t i = json_array_size(pins); i-- > 0;) {
        if (!pin_from_json(json_array_get(pins, i), &old) || !text_equal(old.path, pin.path))
            continue;
        if (entry || !is_from(&old, machine) || !is_same_disk(&old, &pin)) {
            retire(document, i, "replaced");
            continue;
        }
        entry = json_array_get(pins, i);
        pin.time = old.time;
    }

    /* Fields that a later release added stay, and so does the time if nothing has changed. */
    cleanup(json_decrefp) json_t *before = json_deep_copy(entry), *fields = pin_to_json(&pin);
    if (entry)
        json_object_update(entry, fields);
    else if (json_array_size(pins) < MAX_PINS)
        json_array_append(pins, entry = fields);
    if (entry && !json_equal(before, entry))
        json_object_set_new(entry, "time", json_integer(time(NULL)));
}

static bool was_accepted(const json_t *document, const char *path)
{
    const json_t *retired = json_object_get(document, "retired");
    struct pin old;
    for (size_t i = json_array_size(retired); i-- > 0;) {
        const char *reason = json_string_value(json_object_get(json_array_get(retired, i), "reason"));
        if (pin_from_json(json_array_get(retired, i), &old) && text_equal(old.path, path))
            return reason && text_equal(reason, ACCEPTED);
    }
    return false;
}

/* A dir that no broker holds may be in the middle of being wiped, moved or replaced. */
static bool loses_nothing(const json_t *document, const struct pin *pin, const struct machine *machine)
{
    const json_t *pins = json_object_get(document, "pins");
    struct pin old;
    for (size_t i = 0; i < json_array_size(pins); i++)
        if (pin_from_json(json_array_get(pins, i), &old) && text_equal(old.path, pin->path) && is_from(&old, machine))
            return is_same_disk(&old, pin) && text_equal(old.mount, pin->mount) && pin->partitions >= old.partitions &&
                   pin->held_metadata >= old.held_metadata && pin->is_voter >= old.is_voter;
    return !was_accepted(document, pin->path);
}

/* A voter's pin outlives its path until the metadata log has been seen healthy somewhere else. */
static bool is_out_of_config(const struct pins_change *change, const struct pin *pin)
{
    bool metadata_recorded = false;
    for (size_t i = 0; i < change->record_count; i++)
        metadata_recorded |= change->record[i].held_metadata;
    for (size_t i = 0; i < change->node->dir_count; i++)
        if (text_equal(change->node->dirs[i].path, pin->path))
            return pin->is_voter && metadata_recorded && !change->node->dirs[i].is_metadata;

    /* Another node on this host may share the state dir. */
    return pin->identity.node_id == change->record[0].identity.node_id &&
           text_equal(pin->identity.cluster_id, change->record[0].identity.cluster_id) &&
           (!pin->is_voter || metadata_recorded);
}

static void apply(json_t *document, const struct pins_change *change)
{
    struct machine machine = machine_identify();
    for (size_t i = 0; i < change->record_count; i++)
        if (!change->is_unused || !change->is_unused[i] || loses_nothing(document, &change->record[i], &machine))
            record(document, &change->record[i], &machine);

    const json_t *pins = json_object_get(document, "pins");
    for (size_t i = json_array_size(pins); i-- > 0;) {
        struct pin pin;
        bool accepted = false;
        if (!pin_from_json(json_array_get(pins, i), &pin))
            continue;
        for (size_t j = 0; j < change->accept_count; j++)
            accepted |= text_equal(change->accept[j], pin.path);
        if (accepted || (change->node && change->record_count > 0 && is_out_of_config(change, &pin)))
            retire(document, i, accepted ? ACCEPTED : "out of the config");
    }
}

static int update(const struct pins_change *change)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = change->owner ? state_dir_make(change->state_dir, change->owner) : 0;
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter_locked(change->state_dir);
    if (fd < 0)
        return fd;

    r = load(fd, &document);
    if (r == -ERROR_DAMAGED && change->record_count > 0) {
        r = renameat(fd, PINS_FILE, fd, DAMAGED_FILE) < 0 ? -errno : 0;
        document = empty_document();
    }
    if (r < 0)
        return r;

    cleanup(json_decrefp) json_t *before = json_deep_copy(document);
    apply(document, change);
    if (!json_equal(before, document))
        return state_save(fd, PINS_FILE, document);
    return check_access(fd, ".", W_OK);
}

void pins_update(const struct pins_change *change, struct fact_sink *sink)
{
    probe_step(sink, "writing the pins");
    send_state(sink, update(change), "written");
}
