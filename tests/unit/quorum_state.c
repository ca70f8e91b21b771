#include "harness.h"

#include <kwarden/quorum_state.h>

static struct quorum_state parsed(const char *text)
{
    struct quorum_state quorum;
    quorum_state_parse(span_of(text), &quorum);
    return quorum;
}

TEST(test_stored_voters_are_compared_as_a_set)
{
    struct quorum_state quorum = parsed("{\"currentVoters\":[{\"voterId\":3},{\"voterId\":1}],\"data_version\":0}");
    assert_int_equal(quorum.flaw, QUORUM_STATE_SOUND);
    assert_true(voter_ids_equal(&quorum.voters, &(struct voter_ids){.count = 2, .ids = {1, 3}}));
    assert_false(voter_ids_equal(&quorum.voters, &(struct voter_ids){.count = 1, .ids = {1}}));
    assert_false(voter_ids_equal(&quorum.voters, &(struct voter_ids){.count = 3, .ids = {1, 2, 3}}));
}

TEST(test_only_the_first_value_on_the_first_line_of_quorum_state_counts)
{
    assert_int_equal(parsed("{\"data_version\":1}junk\njunk").flaw, QUORUM_STATE_SOUND);
    assert_int_equal(parsed("{\n\"data_version\":1}").flaw, QUORUM_STATE_NOT_JSON);
}

TEST(test_quorum_state_needs_a_known_data_version)
{
    assert_int_equal(parsed("").flaw, QUORUM_STATE_NOT_JSON);
    assert_int_equal(parsed("[]").flaw, QUORUM_STATE_NOT_JSON);
    assert_int_equal(parsed("{\"leaderId\":1}").flaw, QUORUM_STATE_NOT_JSON);
    assert_int_equal(parsed("{\"data_version\":2}").flaw, QUORUM_STATE_UNKNOWN_VERSION);
}

TEST(test_no_more_voters_are_kept_than_fit)
{
    const char *voters = repeated("{\"voterId\":1},", 100);
    assert_int_equal(parsed(pool_printf(scratch, "{\"data_version\":0,\"currentVoters\":[%s{}]}", voters)).voters.count,
                     MAX_VOTERS);
}
