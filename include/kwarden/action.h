/* The cures that `kwarden fix` can carry out. A rule proposes them, and only the executor changes anything. */
#pragma once

#include <kwarden/node_facts.h>

/* In the order in which they are carried out. */
enum action_kind {
    ACTION_FINISH, /* The step at which an earlier run was interrupted. */
    ACTION_GIVE_BACK,
    ACTION_SPEND_BALLAST,
    ACTION_DELETE_MARKED,
    ACTION_MOVE,
    ACTION_SET_ASIDE,
    ACTION_RESTORE_META,
    ACTION_WRITE_TOPIC_ID,
    ACTION_REBUILD_EPOCHS,
    ACTION_REWRITE_CHECKPOINT,
    ACTION_DROP_COPY,
    ACTION_MEND_SEGMENT,
    ACTION_ACCEPT_LOSS,
    ACTION_FORGET_EPOCH, /* Only that part of it, for `kwarden accept`. */
    ACTION_DROP_SNAPSHOT,
    ACTION_DROP_METADATA_LOG,
    ACTION_MAKE_BALLAST,
    ACTION_KIND_COUNT,
};

/* What a cure does about the records that the damage has cost. */
enum loss {
    LOSS_NONE,
    LOSS_UNFLUSHED, /* A crash took them. What recovery would cut with them is saved. */
    LOSS_UNSETTLED, /* The plan makes it one of the next two, or holds the cure back. */
    LOSS_REFETCHED, /* Another broker leads. The log is made to end at the damage, so that it fetches the rest. */
    LOSS_FINAL,     /* Nobody else has them. Every record that is still sound stays in the log. */
};

struct meta_write;

/* A kind uses the members that its sentence in the plan names. */
struct action {
    enum action_kind kind;
    size_t dir;       /* Its place in the config. */
    const char *path; /* Relative to that dir, or empty for the dir itself. */

    size_t other_dir;       /* Where a partition is moved to, or where the copy lies that is kept. */
    const char *other_path; /* The name of that copy. */
    enum checkpoint_kind checkpoint;
    struct uuid topic_id;    /* To write. Or that of a copy which is dropped for being of an earlier topic. */
    struct meta_write *meta; /* The plan fills it in. */
    uint64_t bytes;          /* That it frees, moves or reserves. */

    const char *instead; /* From a rule that finds it unsafe: what to do in place of the finding's usual fix. */

    enum loss loss;
    struct stake stake;
    struct cut cut;
};

/* The ballast: a file that only holds room, so that a full disk has some to give. An empty one is spent. */
#define BALLAST_FILE "kwarden-ballast"

/* The journal of intents, and root's record of the owners that it has changed. Kafka passes over a plain file. */
#define INTENTS_FILE ".kwarden-fix"
#define OWNERS_FILE ".kwarden-fix-owners"

/* A journal ends in this unless a step is under way. */
#define INTENTS_SETTLED "\"settled\":true}\n"

/* Where a move copies to. Kafka refuses to start while it is there, even without the gate. */
#define STAGING_DIR ".kwarden-move"

/* After a log dir's path, it names the directory beside it. The name of all that is set aside has it too. */
#define ASIDE_MARK ".kwarden-aside"
