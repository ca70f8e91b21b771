/* quorum-state: a KRaft node's last known election. */
#pragma once

#include <kwarden/uuid.h>

#define QUORUM_STATE_FILE "quorum-state"
#define MAX_VOTERS 64

enum quorum_state_flaw {
    QUORUM_STATE_SOUND,
    QUORUM_STATE_NOT_JSON, /* The first line is not a JSON object with a data_version. */
    QUORUM_STATE_UNKNOWN_VERSION,
};

struct voter_ids {
    uint32_t count;
    int32_t ids[MAX_VOTERS];
};

struct quorum_state {
    enum quorum_state_flaw flaw;
    int version;
    struct voter_ids voters; /* Only version 0 lists them. */
    int32_t voted_id;
    struct uuid voted_directory_id; /* Of the node that was voted for. Zero unless version 1 has one. */
};

void quorum_state_parse(struct span text, struct quorum_state *out);

bool voter_ids_contain(const struct voter_ids *voters, int32_t id);
bool voter_ids_equal(const struct voter_ids *a, const struct voter_ids *b);
