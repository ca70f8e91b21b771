/* meta.properties: the identity of a log dir. */
#pragma once

#include <kwarden/uuid.h>

#define META_FILE "meta.properties"
#define META_MAX_BYTES ((size_t)1 << 20)
#define CLUSTER_ID_SIZE 128
#define CLUSTER_ID_KEPT_BYTES 100

/* The first reason for which Kafka cannot parse the file. */
enum meta_flaw {
    META_SOUND,
    META_BAD_ESCAPE,
    META_BAD_VERSION,
    META_BAD_NODE_ID,
    META_V1_LACKS_NODE_ID,
    META_V1_LACKS_CLUSTER_ID,
};

enum meta_contents {
    META_HAS_KEYS, /* At least one key that Kafka knows. */
    META_ZERO_LENGTH,
    META_ALL_NUL,
    META_NO_KNOWN_KEYS,
};

/* Whatever could be read is filled in, even beside a flaw. */
struct meta {
    enum meta_flaw flaw;
    enum meta_contents contents;
    int version;
    bool version_has_blanks; /* Only some releases trim it. */
    bool has_node_id;        /* Under the key that the version calls for: broker.id for 0, node.id for 1. */
    bool has_cluster_id;
    bool has_directory_id;
    bool bad_directory_id; /* Apart from `flaw`, because older releases ignore the key. */
    int32_t node_id;
    char cluster_id[CLUSTER_ID_SIZE]; /* Opaque. One that does not fit ends in a digest of the whole. */
    struct uuid directory_id;
    char bad_value[48]; /* The start of the value that could not be parsed. */
    uint64_t digest;    /* Of all keys and values, in any order. */
};

void meta_parse(struct span text, struct meta *out);

/* The ids alone, wherever they come from. */
struct identity {
    int version;
    bool has_cluster_id, has_node_id, has_directory_id;
    char cluster_id[CLUSTER_ID_SIZE];
    int32_t node_id;
    struct uuid directory_id;
};

struct identity identity_of_meta(const struct meta *meta);

/* The ids that can still be read from the whole lines of a file that Kafka may not be able to parse. */
struct identity identity_salvage(struct span text);

/* Whether a cluster id can be written as it is, and reads back the same. */
bool cluster_id_is_plain(struct span text);

/* The contents of a meta.properties, which the caller frees. The cluster id must be plain. */
char *identity_to_meta_text(const struct identity *identity);
