/* Everything that is known of a node, gathered from the facts that its workers sent. */
#pragma once

#include <kwarden/facts.h>

#define MAX_PARTITIONS_PER_DIR 250000

/* In a function that adds a fact: copies its `data` to the target, and is true, if its `size` is the target's. */
#define TAKE(target) (size == sizeof(*(target)) && memcpy((target), data, size))

enum run_state {
    RUN_NOT_STARTED,
    RUN_DONE,
    RUN_HUNG,      /* It made no progress for agent.io_timeout. */
    RUN_CUT_SHORT, /* It was making progress when the time for the whole survey ran out. */
    RUN_FAILED,    /* It could not be started, or it crashed. */
};

/* How one worker fared. */
struct run {
    enum run_state state;
    struct step_fact step;
    char failure[80];
};

struct config_facts {
    struct run run;
    struct config_file_fact file;
    struct setting settings[SETTING_COUNT];
    ARRAY(struct config_note_fact) notes;
    struct jar_fact jar;
};

struct host_facts {
    struct run run;
    struct host_fact limits;
    ARRAY(struct port_fact) taken_ports;
};

struct kernel_facts {
    struct run run;
    struct reading journal;
    ARRAY(struct kernel_errors_fact) devices;
};

/* Where free bytes or inodes are heading. All zeros is nowhere. */
struct forecast {
    double seconds_left, loss_per_second;
    unsigned observed_seconds;
};

/* What the daemon remembers of a dir. A single look leaves it all zeros. */
struct dir_history {
    int64_t muted_until; /* While it is set, the dir is not looked at. */
    bool was_locked;     /* By the broker that is running now. */
    bool awaits_scan;    /* It has been waiting for its first one for a long time. */
    struct forecast bytes, inodes;
    unsigned slow_writes, fast_writes; /* The latest run of each. */
};

struct dir_facts {
    struct run run;
    struct place_fact place;
    struct dir_fact dir;
    struct space_fact space;
    struct health_fact health;
    struct meta_fact meta;
    struct lock_fact lock;
    struct write_fact write;
    struct checkpoint_fact checkpoints[CHECKPOINT_KIND_COUNT];
    struct quorum_state_fact quorum_state;
    struct totals_fact totals;
    ARRAY(struct partition_fact *) partitions;
    ARRAY(struct anomaly_fact) examples;
    struct run rescue_run; /* Only the gate starts it. */
    ARRAY(struct rescued_fact) rescues;
    struct entries_fact entries;
    ARRAY(uint64_t) partition_keys;
    struct dir_history history;
};

/* Whose eyes the workers looked with. */
enum viewpoint {
    VIEW_BROKER,  /* The broker's user: named, or inherited by the gate. */
    VIEW_OWNER,   /* Root ran a check, and took the owner of the log dirs for the broker's user. */
    VIEW_CALLER,  /* Somebody ran a check as themselves, and may or may not be the broker's user. */
    VIEW_FOREIGN, /* The broker's user was named, but could not be assumed. */
};

struct user_facts {
    struct run run;
    enum viewpoint viewpoint;
    struct user_fact user;
    char problem[160]; /* Why the viewpoint is VIEW_FOREIGN. */
};

struct accepted {
    char *name;
    int64_t time_ms;
};

struct pin_facts {
    struct run run;
    struct state_fact state;
    ARRAY(struct pin) all;
    ARRAY(struct accepted) accepted;
};

/* Gathered only for a repair, or for a voter whose id has changed. */
struct history_facts {
    struct run run;
    struct history_fact log;
};

/* Gathered only where snapshot_wants_standings(), and never by the daemon. */
struct standing_facts {
    struct run run;
    struct metadata_log_fact log;
    ARRAY(struct standing_fact) all; /* By key. */
};

struct snapshot {
    struct user_facts user;
    struct pin_facts pins;
    struct history_facts history;
    struct standing_facts standings;
    struct config_facts config;
    struct node_config node;
    struct host_facts host;
    struct kernel_facts kernel;
    struct dir_facts *dirs; /* One for each of node.dirs. */

    /*
     * Dirs that the config no longer names: those that the daemon still watches, or else those that have a pin. They
     * follow the others in both arrays.
     */
    size_t former_count;
};

/* Each files one message in its section. They return false for one of the wrong type or size, or one too many. */
bool user_facts_add(void *user_facts, enum fact_type type, const void *data, size_t size);
bool config_facts_add(void *config_facts, enum fact_type type, const void *data, size_t size);
bool host_facts_add(void *host_facts, enum fact_type type, const void *data, size_t size);
bool kernel_facts_add(void *kernel_facts, enum fact_type type, const void *data, size_t size);
bool pin_facts_add(void *pin_facts, enum fact_type type, const void *data, size_t size);
bool history_facts_add(void *history_facts, enum fact_type type, const void *data, size_t size);
bool standing_facts_add(void *standing_facts, enum fact_type type, const void *data, size_t size);
bool dir_facts_add(void *dir_facts, enum fact_type type, const void *data, size_t size);

struct snapshot *snapshot_new(void);

/* Works out the node, which must be empty, from the config's facts. */
void snapshot_resolve_node(struct snapshot *snapshot, const char *working_dir);

/* The same for a new snapshot, with room for its dirs. */
void snapshot_resolve(struct snapshot *snapshot, const char *working_dir);

/* Adds the pinned dirs of this node that the config no longer names, as former dirs that are yet to be looked at. */
void snapshot_add_dropped_dirs(struct snapshot *snapshot);

/* For cleanup(). */
void config_facts_done(struct config_facts *facts);
void pin_facts_done(struct pin_facts *facts);
void dir_facts_done(struct dir_facts *facts);
void snapshot_free(struct snapshot **snapshot);

/* Each moves one section of a dir's facts, and leaves it empty in `from`. */
void dir_facts_take_surface(struct dir_facts *to, struct dir_facts *from);
void dir_facts_take_scan(struct dir_facts *to, struct dir_facts *from);
void dir_facts_forget_scan(struct dir_facts *facts);

/* Whether two readings of the config say the same. */
bool config_facts_equal(const struct config_facts *a, const struct config_facts *b);

/* The lock by which this node's broker is known to be running, or NULL. */
const struct lock_fact *snapshot_broker_lock(const struct snapshot *snapshot);

bool dir_facts_hold_metadata(const struct dir_facts *facts);

/* Whether a broker has really used the dir: it holds partitions or metadata records. */
bool dir_facts_hold_data(const struct dir_facts *facts);

/* More than the recovery of the dir can need, and enough for the broker to get going. */
uint64_t dir_facts_ample_room(const struct dir_facts *facts);

bool snapshot_is_same_dir(const struct snapshot *snapshot, size_t a, size_t b);

/* Whether an earlier entry leads to the same directory. */
bool snapshot_is_alias(const struct snapshot *snapshot, size_t dir);

/* Whether it speaks of this node's disks, and did not come with a cloned image. */
bool snapshot_pin_counts(const struct snapshot *snapshot, const struct pin *pin);

/* The pin that counts for the dir, or NULL. It is found by the dir's path, its real path or its directory id. */
const struct pin *snapshot_pin_of(const struct snapshot *snapshot, size_t dir);

/* A pin for the dir's path that does not count, or NULL. */
const struct pin *snapshot_foreign_pin_of(const struct snapshot *snapshot, size_t dir);
const struct pin *snapshot_foreign_pin(const struct snapshot *snapshot);

/* For commands that have no config: the pin of a path, or of what it leads to, that is not another machine's. */
const struct pin *pin_facts_find(const struct pin_facts *facts, const char *path, const char *real_path);

/* When `kwarden accept` was last told of a path or a TOPIC-N, in ms since 1970, or 0. */
int64_t pin_facts_accepted(const struct pin_facts *facts, const char *name);

/* Why the pins could not be read, or NULL. A state dir that does not exist simply has none. */
const char *pin_facts_problem(const struct pin_facts *facts);

bool dir_facts_on_pinned_filesystem(const struct dir_facts *facts, const struct pin *pin);

/* The mount point that fstab or the pin has above the dir, and that has nothing on it, or NULL. */
const char *dir_facts_missing_mount(const struct dir_facts *facts, const struct pin *pin);
const char *snapshot_missing_mount(const struct snapshot *snapshot, size_t dir);

/* Whether a dynamic quorum knows this controller by the dir's id. */
bool snapshot_is_dynamic_voter(const struct snapshot *snapshot, size_t dir);

/* Whether such a dir has another id than its pin. The rules then want the history. */
bool snapshot_voter_id_changed(const struct snapshot *snapshot, size_t dir);

/* Whether the rules need to know what the metadata log says of this node's partitions. */
bool snapshot_wants_standings(const struct snapshot *snapshot);

/* Whether the node may be the only voter, so that nobody can give it its metadata log back. */
bool snapshot_may_be_sole_voter(const struct snapshot *snapshot);

/* What the log says of a partition, by the name of its directory or a path in it. NULL if the log is no witness. */
const struct standing_fact *snapshot_standing(const struct snapshot *snapshot, const char *path);

/* By topic, number, and then the current log before a future one. */
int partition_facts_compare(const struct partition_fact *a, const struct partition_fact *b);

struct replica_place {
    const struct partition_fact *partition;
    size_t dir;
};

/* The partitions in the dirs of the config, in that order. */
struct replica_index {
    ARRAY(struct replica_place) all;
};

void replica_index_make(const struct snapshot *snapshot, struct replica_index *out);

/* Returns how many copies there are of the partition that a path starts with, and the first of them. */
size_t replica_index_find(const struct replica_index *index, const char *path, const struct replica_place **first);
void replica_index_done(struct replica_index *index);
