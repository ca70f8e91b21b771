/* meta.properties: the identity of a log dir. */
#pragma once

#include <kwarden/uuid.h>

#define META_FILE "meta.properties"
#define META_MAX_BYTES ((size_t)1 << 20)
#define CLUSTER_ID_SIZE 128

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
