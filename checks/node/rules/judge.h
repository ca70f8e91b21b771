/*
 * What the rules share. A `judge` applies them for one set of Kafka's behaviours. A rule states what was found and
 * the effect; the sentence that says what Kafka then does is added at the end, when the effect is final.
 */
#pragma once

#include <kwarden/path.h>
#include <kwarden/rules.h>

struct judge;

/* One log dir, and how far Kafka gets with it. */
struct dir_view {
    struct judge *judge;
    size_t index;
    const struct log_dir *dir;
    const struct dir_facts *facts;

    bool loaded;   /* The node is a broker that looks for partitions here. */
    bool is_alias; /* An earlier entry leads to the same directory, and has its findings. */
    bool is_unmounted;
    bool is_above_log_dir;   /* It has no partitions of its own, and holds what may be the real log dir. */
    bool is_unused;          /* The broker is running without it. */
    bool disk_failed;        /* One finding already explains every I/O error here. */
    bool left_out;           /* It is offline before Kafka locks it. */
    bool not_listed;         /* It is offline before Kafka looks at its entries. */
    bool not_opened;         /* It is offline before Kafka gets through any partition. */
    bool denied_to_caller;   /* Whether the broker would be denied too is not known. */
    const struct meta *meta; /* If Kafka accepts the file. */
    enum outcome worst;

    /* How many things take it offline, and how many of them only once the broker has taken up its partitions. */
    unsigned offline_causes, late_offline_causes;
    bool is_out_of_room; /* It goes offline at one of the first writes, if not while it is loaded. */
};

struct judge {
    const struct snapshot *snapshot;
    const struct node_config *node;
    const struct rules_input *input;
    struct behaviours kafka;
    struct report *report;
    struct pool *pool;

    bool mode_is_valid;
    bool as_broker;                  /* What is denied to the workers is denied to the broker. */
    const struct lock_fact *running; /* The lock of this node's own broker, unless that is about to be started. */
    struct dir_view dirs[MAX_DIRS];

    bool has_replicas; /* See replicas_of(). */
    struct replica_index replicas;
};

#define FOR_EACH_DIR(view, judge)                                                                                      \
    for (struct dir_view * (view) = (judge)->dirs; (view) < (judge)->dirs + (judge)->node->dir_count; (view)++)

static inline bool kafka_has(const struct judge *judge, enum behaviour behaviour)
{
    return behaviours_have(judge->kafka, behaviour);
}

/* Text that lives as long as the report. */
PRINTF_LIKE(2) const char *words(const struct judge *judge, const char *format, ...);
const char *shell(const struct judge *judge, const char *text);
const char *path_in(const struct dir_view *view, const char *name);
const char *mount_of(const struct dir_view *view);

/* "FILE:LINE", or the file alone for what is not set, or "--override KEY". */
const char *config_line(const struct judge *judge, unsigned line, const char *key);
const char *setting_place(const struct judge *judge, enum setting_key key);

/* report_add() for a log dir. Dirs that share a subject, such as a mount, share the finding. */
#define found_in(...) found_in_by(__func__, __VA_ARGS__)
PRINTF_LIKE(6)
struct finding *found_in_by(const char *rule, struct dir_view *view, enum finding_id id, enum outcome effect,
                            const char *subject, const char *format, ...);

/* Adds an action to a finding, and makes `kwarden fix` its command. */
void propose(const struct judge *judge, struct finding *finding, struct action action);

/* "kwarden COMMAND PROPERTIES", with the options that name this node. */
const char *command_for_node(const struct judge *judge, const char *command);

/* The effect of an I/O error that Kafka's log manager meets in this dir. */
enum outcome offline_effect(const struct dir_view *view);

/* The effect of one that Kafka meets before that, as it reads meta.properties. Marks the dir as left out. */
enum outcome leave_out(struct dir_view *view);

/* Reports that the user may not use `subject`, or returns NULL if that says nothing about the broker. */
struct finding *found_denied(struct dir_view *view, enum outcome effect, const char *subject, const char *what);

/* Reports kwarden's own failure to look at `subject`. */
void found_trouble(struct dir_view *view, const char *subject, int error);

/* Whether to report something that a running broker may just be in the middle of. */
bool seen_twice(struct judge *judge, enum finding_id id, const char *subject);

/* Whether the daemon's latest report has this finding. */
bool stands(const struct judge *judge, enum finding_id id, const char *subject, enum severity least);

/* The node's partitions in order. They are sorted only if a rule asks. */
const struct replica_index *replicas_of(struct judge *judge);

const char *command_accepting(const struct judge *judge, const struct pin *pin, bool force);

/* The behaviours of each release that could be meant, oldest first. */
size_t releases_that_fit(const struct snapshot *snapshot, const struct kafka_version *version,
                         struct behaviours rows[static MAX_BEHAVIOUR_ROWS]);

/* Whether the release has all that the node uses. */
bool release_could_run(const struct snapshot *snapshot, const struct kafka_version *version);

/* Whether Kafka's own word on the config's values stands in place of the rules'. */
bool kafka_has_judged_config(const struct judge *judge);

void rule_unread_sources(struct judge *judge);
void rule_dir_job(struct dir_view *view);
void rule_user(struct judge *judge);
void rule_config_file(struct judge *judge);
void rule_config_values(struct judge *judge);
void rule_listeners(struct judge *judge);
void rule_config_answer(struct judge *judge);
void rule_security(struct judge *judge);
void rule_jvm(struct judge *judge);
void rule_aliases(struct judge *judge);
void rule_dir(struct dir_view *view);
void rule_meta_file(struct dir_view *view);
void rule_writable(struct dir_view *view);
void rule_capacity(struct dir_view *view);
void rule_fsck(struct dir_view *view);
void rule_lock(struct dir_view *view);
void rule_offline(struct dir_view *view);
void rule_shutdown(struct dir_view *view);
void rule_checkpoints(struct dir_view *view);
void rule_anomalies(struct dir_view *view);
void rule_losses(struct dir_view *view);
void rule_recovery(struct dir_view *view);
void rule_room_to_recover(struct dir_view *view);
void rule_metadata_log(struct dir_view *view);
void rule_own_files(struct dir_view *view);
void rule_full_disks(struct judge *judge);
void rule_identity(struct judge *judge);
void rule_duplicate_partitions(struct judge *judge);
void rule_mount_tables(struct judge *judge);
void rule_strays(struct judge *judge);
void rule_dropped_dirs(struct judge *judge);
void rule_limits(struct judge *judge);
void rule_stop(struct judge *judge);
void rule_pins(struct judge *judge);
void rule_trends(struct dir_view *view);
void rule_muted(struct dir_view *view);
void rule_crash_loop(struct judge *judge);

/* Watches the disks of the dirs that a running broker still uses, and that its next start will not. */
void rule_former_dirs(struct judge *judge);

/* Replaces the findings from `first` on with the one that explains them, if the dir's volume is not mounted. */
void rule_mounted(struct dir_view *view, size_t first);

/* The same for a dir that is not what its pin remembers. */
void rule_pin(struct dir_view *view, size_t first);
bool has_other_owner(const struct meta *meta, const struct pin *pin);
bool keeps_identity(const struct dir_view *view, const struct pin *pin);
const struct pin *missing_disk(const struct dir_view *view, const struct pin *pin);

/* Fills in the report's pins. */
void propose_pins(struct judge *judge);

/* The one place where an offline dir becomes a failed start. */
void fold_offline_dirs(struct judge *judge);

/* Of the dirs that are still only offline after that, the ones whose partitions Kafka makes anew are unsafe. */
void rule_remade_partitions(struct judge *judge);

/* Fills in the report's header and its table of dirs. */
void describe_node(struct judge *judge);
const char *shutdown_state(const struct dir_view *view);

/* For a dir that was stopped uncleanly: the seconds that its recovery will take, or NOT_KNOWN. */
int64_t recovery_forecast_of(const struct dir_view *view);

/* Findings and advice that several rules give. */
void found_xfs_shutdown(struct dir_view *view, enum outcome effect);
void advise_fsck(const struct dir_view *view, struct finding *finding);
void advise_restoring_meta(const struct dir_view *view, struct finding *finding);
void foresee_emptied_segment(struct dir_view *view, const char *partition, struct finding *finding);
bool lacks_room_to_recover(const struct dir_view *view);

/* Whether Kafka makes the dir's partitions anew in another even if it fails only once it is loaded. */
bool remakes_logs_of_failing_dir(const struct dir_view *view);
void foresee_recovery_without_room(struct dir_view *view, struct finding *finding);
bool has_recorded_errors(const struct dir_view *view);
bool belongs_to_filesystem(const char *name);
bool is_sole_voter(const struct judge *judge);

/* Whether a move or a cure is half done. Its finding then stands for what that has left lying about. */
bool has_unfinished_step(const struct judge *judge);

static inline bool holds_data(const struct dir_view *view)
{
    return dir_facts_hold_data(view->facts);
}
