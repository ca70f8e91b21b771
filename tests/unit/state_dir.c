#include "state/state_dir.h"
#include "harness.h"

#include <unistd.h>

TEST(test_only_a_dir_of_kwardens_own_is_handed_over)
{
    struct user_fact owner = {.uid = geteuid(), .gid = getegid()};
    scratch_file("pins.json.damaged", BYTES(""));
    assert_int_equal(state_dir_hand_over(scratch_path("."), &owner), 0);

    scratch_file("server.properties", BYTES(""));
    assert_int_equal(state_dir_hand_over(scratch_path("."), &owner), -ERROR_SHARED);
}
