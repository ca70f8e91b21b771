#include "state/pins.h"
#include "host/machine.h"
#include "host/safe_open.h"
#include "host/user.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/path.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PINS_FILE "pins.json"
#define DAMAGED_FILE PINS_FILE ".damaged"
#define PINS_MAX_BYTES ((size_t)16 << 20)
#define MAX_RETIRED 512

#define ERROR_DAMAGED EPROTO
#define ERROR_NEWER EPROTONOSUPPORT
#define ERROR_DIVERTED EXDEV

static void send_state(struct fact_sink *sink, int result, const char *doing)
{
    struct state_fact state = {.reading = reading_of(result)};
    const char *why = result == -ERROR_DAMAGED    ? "it is damaged"
                      : result == -ERROR_NEWER    ? "a newer kwarden wrote it"
                      : result == -ERROR_DIVERTED ? "the way to it leads through a link that root does not own"
                                                  : error_text(-result);
    if (result < 0)
        snprintf(state.problem, sizeof(state.problem), PINS_FILE " cannot be %s: %s", doing, why);
    FACT_SEND(sink, FACT_STATE, &state);
}

static int open_as_owner(const char *state_dir)
{
    struct stat status;
    bool diverted;
    int fd = safe_open_dir(state_dir, &diverted);
    if (fd < 0 || geteuid() != 0)
        return fd;

    int r = fstat(fd, &status) < 0 ? -errno : status.st_uid == 0 && diverted ? -ERROR_DIVERTED : 0;
    if (r < 0) {
        close(fd);
        return r;
    }
    user_assume(&(struct user_fact){.uid = status.st_uid, .gid = status.st_gid});
    return fd;
}

static int check_document(const json_t *document)
{
    const json_t *format = json_object_get(document, "format"), *pins = json_object_get(document, "pins");
    if (json_integer_value(format) > PIN_FORMAT)
        return -ERROR_NEWER;
    if (json_integer_value(format) < 1 || !json_is_array(pins) || json_array_size(pins) > MAX_PINS ||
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
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(dir_fd, PINS_FILE, PINS_MAX_BYTES, &text);
    if (r == -ERROR_IS_FIFO || r == -ERROR_IS_DEVICE || r == -EFBIG || r == -ELOOP || r == -EISDIR)
        return -ERROR_DAMAGED;
    if (r < 0 && r != -ENOENT)
        return r;

    cleanup(json_decrefp) json_t *document = r < 0 ? empty_document() : json_loadb(text.data, text.size, 0, NULL);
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
    cleanup(close_fd) int fd = open_as_owner(state_dir);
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
        record(document, &change->record[i], &machine);

    const json_t *pins = json_object_get(document, "pins");
    for (size_t i = json_array_size(pins); i-- > 0;) {
        struct pin pin;
        bool accepted = false;
        if (!pin_from_json(json_array_get(pins, i), &pin))
            continue;
        for (size_t j = 0; j < change->accept_count; j++)
            accepted |= text_equal(change->accept[j], pin.path);
        if (accepted || (change->record_count > 0 && is_out_of_config(change, &pin)))
            retire(document, i, accepted ? "accepted" : "out of the config");
    }
}

static int save(int dir_fd, const json_t *document)
{
    cleanup(free_pointer) char *json = json_dumps(document, JSON_INDENT(1));
    if (!json)
        return -ENOMEM;

    cleanup(free_pointer) char *text = xasprintf("%s\n", json);
    return atomic_file_write(&(struct atomic_file){dir_fd, PINS_FILE, span_of(text), 0644, (uid_t)-1, (gid_t)-1, {0}});
}

static int make_state_dir(const char *state_dir, const struct user_fact *owner)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *name = path_last_name(state_dir);
    bool diverted;
    if (access(state_dir, F_OK) == 0)
        return 0;

    cleanup(close_fd) int parent = safe_open_dir(path_parent(&pool, state_dir), &diverted);
    if (parent < 0 || (diverted && geteuid() == 0))
        return parent < 0 ? parent : -ERROR_DIVERTED;
    if (mkdirat(parent, name, 0755) < 0)
        return errno == EEXIST ? 0 : -errno;
    if (geteuid() == 0 && fchownat(parent, name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    return fsync(parent) < 0 ? -errno : 0;
}

static int update(const struct pins_change *change)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = change->owner ? make_state_dir(change->state_dir, change->owner) : 0;
    cleanup(close_fd) int fd = r < 0 ? r : open_as_owner(change->state_dir);
    if (fd < 0)
        return fd;

    /* The lock is on the directory itself, and ends with this worker. */
    r = flock(fd, LOCK_EX) < 0 ? -errno : load(fd, &document);
    if (r == -ERROR_DAMAGED && change->record_count > 0) {
        r = renameat(fd, PINS_FILE, fd, DAMAGED_FILE) < 0 ? -errno : 0;
        document = empty_document();
    }
    if (r < 0)
        return r;

    cleanup(json_decrefp) json_t *before = json_deep_copy(document);
    apply(document, change);
    if (!json_equal(before, document))
        return save(fd, document);
    return check_access(fd, ".", W_OK);
}

void pins_update(const struct pins_change *change, struct fact_sink *sink)
{
    probe_step(sink, "writing the pins");
    send_state(sink, update(change), "written");
}
