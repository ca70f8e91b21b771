/* kwarden meta write: one meta.properties from the ids that are given, for provisioning. */
#include "cli/commands.h"
#include "output/json.h"
#include "output/log.h"
#include "output/plan.h"

#include <kwarden/io.h>

#include <errno.h>
#include <stdlib.h>

static bool parse_node_id(const char *text, int32_t *out)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || text[digits] || digits > 10 || strtoll(text, NULL, 10) > INT32_MAX)
        return false;

    *out = (int32_t)strtol(text, NULL, 10);
    return true;
}

static bool parse_identity(const struct options *options, struct identity *out)
{
    const char *version = options->format_version ? options->format_version : "1";
    *out = (struct identity){.version = version[0] - '0',
                             .has_cluster_id = true,
                             .has_node_id = true,
                             .has_directory_id = options->directory_id != NULL};
    if (!options->cluster_id || !options->node_id)
        log_error("meta write needs --cluster-id and --node-id");
    else if (!parse_node_id(options->node_id, &out->node_id))
        log_error("--node-id is \"%s\", and must be a number from 0 to %d", options->node_id, INT32_MAX);
    else if (!text_equal(version, "0") && !text_equal(version, "1"))
        log_error("--format-version is \"%s\", and must be 1 for KRaft or 0 for ZooKeeper mode", version);
    else if (out->has_directory_id && !uuid_from_text(span_of(options->directory_id), &out->directory_id))
        log_error("--directory-id is \"%s\", and must be 22 characters of URL-safe base64", options->directory_id);
    else if (out->has_directory_id && uuid_is_reserved(&out->directory_id))
        log_error("--directory-id is %s, which Kafka reserves", options->directory_id);
    else if (options_check_cluster_id(options)) {
        TEXT_COPY(out->cluster_id, options->cluster_id);
        return true;
    }
    return false;
}

static bool holds_data(const struct dir_facts *facts)
{
    return dir_facts_hold_data(facts) || facts->dir.has_metadata_log;
}

/* Returns why the dir must not be written to, or NULL. */
static const char *objection(struct pool *pool, const struct dir_facts *facts, const struct pin *pin,
                             const struct meta_write *write, bool force)
{
    const char *mount = dir_facts_missing_mount(facts, pin);
    if (facts->dir.reading.error)
        return pool_printf(pool, "it cannot be opened: %s. kwarden never creates a log dir",
                           error_text(facts->dir.reading.error));
    if (facts->lock.held)
        return pool_printf(pool, "process %d holds its lock, so the broker is running", facts->lock.pid);
    if (mount && !force)
        return pool_printf(pool, "it looks unmounted: nothing is mounted at %s. --force writes all the same", mount);
    if ((facts->meta.reading.error != ENOENT || facts->meta.is_link) && !force)
        return "it has a " META_FILE ". kwarden meta repair restores a damaged one, and --force replaces it";
    if (write->needs_new_directory_id && pin && pin->identity.has_directory_id && holds_data(facts) && !force)
        return "it holds data, and its pin has the old directory id, which kwarden meta repair restores. --force gives "
               "it a new one";
    return NULL;
}

/* A file that is replaced stays of its version, which belongs to the node's mode, unless another is asked for. */
static void settle_version(const struct meta_fact *old, const struct pin *pin, struct identity *identity)
{
    if (reading_is_known(old->reading) && old->meta.flaw == META_SOUND && old->meta.has_node_id)
        identity->version = old->meta.version;
    else if (pin)
        identity->version = pin->identity.version;
}

static bool may_use_directory_ids(const struct kafka_version *version)
{
    struct behaviours rows[MAX_BEHAVIOUR_ROWS];
    size_t count = kafka_version_rows(version, true, rows);
    return behaviours_have(rows[count - 1], KAFKA_HAS_DIRECTORY_IDS);
}

/* A file that is replaced for the same node keeps its directory id, unless another is given. */
static void settle_directory_id(const struct meta_fact *old, struct meta_write *write)
{
    struct identity *identity = &write->identity;
    const struct identity *remains = &old->remains;
    if (identity->has_directory_id || identity->version == 0)
        return;

    bool is_other_node = (remains->has_cluster_id && !text_equal(remains->cluster_id, identity->cluster_id)) ||
                         (remains->has_node_id && remains->node_id != identity->node_id);
    identity->has_directory_id = remains->has_directory_id && !is_other_node;
    identity->directory_id = remains->directory_id;
    write->needs_new_directory_id = !identity->has_directory_id;
}

static int write_file(struct survey *survey, struct options *options, struct meta_write write)
{
    cleanup(dir_facts_done) struct dir_facts facts = {0};
    cleanup(pin_facts_done) struct pin_facts pins = {0};
    struct user_facts user = {0};
    cleanup(meta_writes_done) struct meta_writes writes = {.user = &user, .command = "meta write"};

    survey_user(survey, &user);
    if (!options_user_was_assumed(&user))
        return STATUS_UNKNOWN;

    survey_pins(survey, &pins);
    survey_lone_dir(survey, &user.user, write.dir, &facts);
    if (facts.run.state != RUN_DONE) {
        log_error("%s could not be examined; nothing was written", write.dir);
        return STATUS_UNKNOWN;
    }

    const struct pin *pin = pin_facts_find(&pins, write.dir, facts.place.real_path);
    if (!options->format_version)
        settle_version(&facts.meta, pin, &write.identity);
    if (may_use_directory_ids(&options->settings.version))
        settle_directory_id(&facts.meta, &write);

    const char *reason = objection(&writes.pool, &facts, pin, &write, options->force);
    if (reason) {
        log_error("refused to write in %s: %s", write.dir, reason);
        return STATUS_CRITICAL;
    }

    if (write.needs_new_directory_id && holds_data(&facts))
        log_error("%s holds data, and gets a fresh directory id", write.dir);
    write.seen = &facts.meta;
    ARRAY_PUSH(writes.all, write);
    bool done = meta_writes_apply(survey, &writes);
    if (options->json)
        json_print(json_of_write(&writes.all.items[0]));
    else
        writes_print_text(&writes);
    return done ? STATUS_OK : STATUS_CRITICAL;
}

int command_meta_write(struct options *options)
{
    struct meta_write write = {0};
    if (options->arguments.count != 1) {
        log_error("name one log dir");
        return STATUS_UNKNOWN;
    }
    if (!options_report_errors(options) || !parse_identity(options, &write.identity))
        return STATUS_UNKNOWN;

    struct target target = options_bare_target(options);
    target.owned_dir = write.dir = options_path(options, options->arguments.items[0]);

    cleanup(survey_end) struct survey survey;
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    return write_file(&survey, options, write);
}
