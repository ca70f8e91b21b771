/* A node made of plain structs, healthy until a test changes a fact. It lasts until the test ends. */
#pragma once

#include "harness.h"

#include <kwarden/rules.h>

#define GIB (UINT64_C(1) << 30)

/* Node 1, a KRaft broker of cluster "one" with /d0/kafka and /d1/kafka, each on its own ext4, about to be started. */
struct node_plan {
    const char *version; /* "" for an unknown one. The default is 3.9.1. */
    bool zookeeper;
    const char *settings[SETTING_COUNT]; /* In place of the usual values, or UNSET. */
    unsigned unresolved;                 /* One bit for each setting_key. */
};

extern const char UNSET[];

struct node {
    struct snapshot *snapshot;
    const struct node_config *config;
    struct dir_facts *dirs;
    struct rules_input input;
    enum finding_policy policies[FINDING_COUNT];
};

#define KRAFT .zookeeper = false
#define ZOOKEEPER .zookeeper = true
#define NODE(...) node_new((struct node_plan){__VA_ARGS__})
__attribute__((returns_nonnull)) struct node *node_new(struct node_plan plan);

/* The broker holds its locks, and the look is a check, not the gate. */
void node_set_running(struct node *node);

/* A `topic_id` of 0 is none. */
struct partition_fact *dir_add_partition(struct dir_facts *dir, const char *name, uint8_t topic_id);
void dir_add_anomaly(struct dir_facts *dir, enum anomaly_kind kind, enum anomaly_scope scope, const char *path);
void dir_damage_checkpoint(struct dir_facts *dir); /* Which takes the dir offline in every release. */

__attribute__((returns_nonnull)) const struct report *judged(const struct node *node);

/* "id:effect id:effect", worst first. */
const char *findings_of(const struct node *node);
#define assert_findings(node, expected) assert_string_equal(findings_of(node), (expected))

/* Fails the test unless there is exactly one of that id. */
__attribute__((returns_nonnull)) const struct finding *finding_of(const struct node *node, enum finding_id id);

/* The id of the finding for which the gate refuses by default, or "nothing". */
const char *blocker_of(const struct node *node);
