#include "state/pins.h"
#include "host/machine.h"
#include "state/state_dir.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define COPY_FILE "pins.copy.json"
#define DAMAGED_FILE PINS_FILE ".damaged"
#define PINS_MAX_BYTES ((size_t)16 << 20)
#define MAX_RETIRED 512
#define ACCEPTED "accepted"

/* On the state dir itself, so that a dir that was emptied can be told from a new one. */
#define HAD_PINS_XATTR "user.kwarden.had_pins"

/* What the two files hold. */
struct stored {
    json_t *document; /* Empty if there are no pins yet, or they are lost. */
    int main_error;   /* Why the first file could not be used, or 0. */
    bool used_copy, are_lost;
    bool copy_is_current, copy_is_newer;
};

static void stored_done(struct stored *stored)
{
    json_decref(stored->document);
}

static struct state_fact state_of(int result, const char *doing)
{
    struct state_fact state = {.reading = reading_of(result)};
    if (result < 0)
        snprintf(state.problem, sizeof(state.problem), PINS_FILE " cannot be %s: %s", doing, state_error_text(-result));
    return state;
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

static int load_file(int dir_fd, const char *name, json_t **out)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_load(dir_fd, name, PINS_MAX_BYTES, PIN_FORMAT, &document);
    if (r == 0)
        r = check_document(document);
    if (r == 0)
        *out = json_incref(document);
    return r;
}

static bool is_gone(int result)
{
    return result == -ENOENT || result == -ERROR_DAMAGED;
}

/* kwarden never takes a pin out without a trace, so a file that has neither pins nor history was emptied by hand. */
static bool is_blank(const json_t *document)
{
    return json_array_size(json_object_get(document, "pins")) + json_array_size(json_object_get(document, "retired")) ==
           0;
}

/*
 * Returns an error only if a file may still hold the pins, and cannot be read. A reader takes no lock. It looks in the
 * reverse of the order in which the first pins are saved, so that a save under way does not look like a loss.
 */
static int load(int dir_fd, struct stored *out)
{
    cleanup(json_decrefp) json_t *copy = NULL;
    bool had_pins = fgetxattr(dir_fd, HAD_PINS_XATTR, NULL, 0) >= 0;
    int copy_result = load_file(dir_fd, COPY_FILE, &copy);
    int r = load_file(dir_fd, PINS_FILE, &out->document);
    had_pins |= !is_blank(copy);
    if (r == 0 && had_pins && is_blank(out->document))
        r = -ERROR_DAMAGED;
    if (copy_result == 0 && had_pins && is_blank(copy))
        copy_result = -ERROR_DAMAGED;
    out->main_error = -r;
    out->copy_is_current = json_equal(copy, out->document);
    out->copy_is_newer = copy_result == -ERROR_NEWER;
    if (r == 0 || r == -ERROR_NEWER)
        return r;

    out->used_copy = copy_result == 0;
    if (out->used_copy) {
        json_decref(out->document);
        out->document = json_incref(copy);
        return 0;
    }
    if (!is_gone(r) || !is_gone(copy_result))
        return is_gone(r) ? copy_result : r;

    if (!out->document)
        out->document = empty_document();
    out->are_lost = r != -ENOENT || copy_result != -ENOENT || had_pins;
    return 0;
}

static bool is_of_another_machine(const struct pin *pin, const struct machine *machine)
{
    return pin->machine[0] && machine->id[0] && !text_equal(pin->machine, machine->id);
}

static void send_accepted(struct fact_sink *sink, const char *name, int64_t time_ms)
{
    struct accepted_fact accepted = {.time_ms = time_ms};
    TEXT_COPY(accepted.name, name);

    /* One that is dated ahead would cover every loss until then. */
    if (time_ms <= clock_wall_ms())
        FACT_SEND(sink, FACT_ACCEPTED, &accepted);
}

static bool is_retired_as_accepted(const json_t *entry)
{
    const char *reason = json_string_value(json_object_get(entry, "reason"));
    return reason && text_equal(reason, ACCEPTED);
}

static void send_acceptances(const json_t *document, struct fact_sink *sink)
{
    const json_t *retired = json_object_get(document, "retired"), *removals = json_object_get(document, "removals");
    struct pin pin;
    for (size_t i = 0; i < json_array_size(retired) && i < MAX_RETIRED; i++) {
        const json_t *entry = json_array_get(retired, i);
        json_int_t seconds = json_integer_value(json_object_get(entry, "retired"));
        if (is_retired_as_accepted(entry) && seconds > 0 && seconds < INT64_MAX / 1000 && pin_from_json(entry, &pin))
            send_accepted(sink, pin.path, seconds * 1000);
    }
    for (size_t i = 0; i < json_array_size(removals) && i < MAX_REMOVALS; i++) {
        const json_t *entry = json_array_get(removals, i);
        const char *partition = json_string_value(json_object_get(entry, "partition"));
        if (partition)
            send_accepted(sink, partition, json_integer_value(json_object_get(entry, "time_ms")));
    }
}

void pins_read(const char *state_dir, struct fact_sink *sink)
{
    cleanup(stored_done) struct stored stored = {0};
    struct machine machine = machine_identify();
    probe_step(sink, "reading the pins");
    cleanup(close_fd) int fd = state_dir_enter(state_dir);
    int r = fd < 0 ? fd : load(fd, &stored);

    const json_t *pins = json_object_get(stored.document, "pins");
    for (size_t i = 0; i < json_array_size(pins); i++) {
        struct pin pin;
        pin_from_json(json_array_get(pins, i), &pin);
        pin.is_foreign = is_of_another_machine(&pin, &machine);
        pin.is_renamed = !text_equal(pin.machine, machine.id) || !text_equal(pin.host, machine.host);
        FACT_SEND(sink, FACT_PIN, &pin);
    }
    send_acceptances(stored.document, sink);

    struct state_fact state = state_of(stored.used_copy || stored.are_lost ? -stored.main_error : r, "read");
    state.reading = reading_of(stored.are_lost ? -ERROR_DAMAGED : r);
    state.used_copy = stored.used_copy;
    state.are_lost = stored.are_lost;
    FACT_SEND(sink, FACT_STATE, &state);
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
        if (entry || is_of_another_machine(&old, machine) || !is_same_disk(&old, &pin)) {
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
        if (pin_from_json(json_array_get(retired, i), &old) && text_equal(old.path, path))
            return is_retired_as_accepted(json_array_get(retired, i));
    }
    return false;
}

/* A dir that no broker holds may be in the middle of being wiped, moved or replaced. */
static bool loses_nothing(const json_t *document, const struct pin *pin, const struct machine *machine)
{
    const json_t *pins = json_object_get(document, "pins");
    struct pin old;
    for (size_t i = 0; i < json_array_size(pins); i++)
        if (pin_from_json(json_array_get(pins, i), &old) && text_equal(old.path, pin->path) &&
            !is_of_another_machine(&old, machine))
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

static void record_removals(json_t *document, const struct pins_change *change)
{
    if (change->removal_count > 0 && !json_is_array(json_object_get(document, "removals")))
        json_object_set_new(document, "removals", json_array());

    json_t *removals = json_object_get(document, "removals");
    for (size_t i = 0; i < change->removal_count; i++)
        json_array_append_new(removals, json_pack("{s:s, s:I}", "partition", change->removals[i], "time_ms",
                                                  (json_int_t)clock_wall_ms()));
    while (json_array_size(removals) > MAX_REMOVALS)
        json_array_remove(removals, 0);
}

static void apply(json_t *document, const struct pins_change *change)
{
    struct machine machine = machine_identify();
    record_removals(document, change);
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

static int save_copy(int dir_fd, const struct stored *stored, bool has_changed)
{
    bool is_due = !stored->copy_is_newer && (has_changed || !stored->copy_is_current);
    return is_due ? state_save(dir_fd, COPY_FILE, stored->document) : 0;
}

/*
 * The copy goes first, so that the file that is read is never newer than the one that stands in for it. But the first
 * pins go there last, since pins that only the copy has are a sign of damage.
 */
static int save(int dir_fd, const struct stored *stored, bool has_changed, bool was_blank)
{
    int r = was_blank ? 0 : save_copy(dir_fd, stored, has_changed);
    if (r == 0 && stored->main_error == ERROR_DAMAGED && renameat(dir_fd, PINS_FILE, dir_fd, DAMAGED_FILE) < 0)
        r = -errno;
    if (r == 0 && (has_changed || stored->main_error))
        r = state_save(dir_fd, PINS_FILE, stored->document);
    if (r == 0 && was_blank)
        r = save_copy(dir_fd, stored, has_changed);

    /* On a filesystem without such attributes, only the loss of both files at once goes unnoticed. */
    if (r == 0 && !is_blank(stored->document) && fgetxattr(dir_fd, HAD_PINS_XATTR, NULL, 0) < 0)
        (void)fsetxattr(dir_fd, HAD_PINS_XATTR, "", 0, 0);
    return r;
}

static int update(const struct pins_change *change)
{
    cleanup(stored_done) struct stored stored = {0};
    int r = change->owner ? state_dir_make(change->state_dir, change->owner) : 0;
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter_locked(change->state_dir);
    if (fd < 0)
        return fd;

    r = load(fd, &stored);
    if (r < 0)
        return r;

    /* A file that is there and cannot be read may be newer than its copy, and is not written over. */
    if (stored.main_error && !is_gone(-stored.main_error))
        return -stored.main_error;

    cleanup(json_decrefp) json_t *before = json_deep_copy(stored.document);
    apply(stored.document, change);
    bool has_changed = !json_equal(before, stored.document);
    if (has_changed || !is_blank(stored.document))
        r = save(fd, &stored, has_changed, is_blank(before));
    return r < 0 ? r : check_access(fd, ".", W_OK);
}

void pins_update(const struct pins_change *change, struct fact_sink *sink)
{
    probe_step(sink, "writing the pins");
    struct state_fact state = state_of(update(change), "written");
    FACT_SEND(sink, FACT_STATE, &state);
}
