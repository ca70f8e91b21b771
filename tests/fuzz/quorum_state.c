#include "fuzz.h"

#include <kwarden/quorum_state.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    struct quorum_state state;
    quorum_state_parse(input, &state);
    REQUIRE(state.flaw != QUORUM_STATE_SOUND || state.version == 0 || state.version == 1);
    REQUIRE(state.voters.count <= MAX_VOTERS && voter_ids_equal(&state.voters, &state.voters));
}
