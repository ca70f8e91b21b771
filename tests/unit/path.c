#include "harness.h"

#include <kwarden/path.h>

TEST(test_absolute_path_drops_spare_slashes_and_keeps_dots)
{
    assert_string_equal(path_absolute(scratch, "/w", "//a///b/"), "/a/b");
    assert_string_equal(path_absolute(scratch, "/w/", "../a"), "/w/../a");
    assert_string_equal(path_absolute(scratch, "/w", ""), "/w");
    assert_string_equal(path_absolute(scratch, "/w", "//"), "/");
}

TEST(test_paths_are_joined_by_one_slash)
{
    assert_string_equal(path_join(scratch, "/a", "b"), "/a/b");
    assert_string_equal(path_join(scratch, "/", "b"), "/b");
    assert_string_equal(path_join(scratch, "/a", ""), "/a");
}

TEST(test_path_splits_at_its_last_slash)
{
    assert_string_equal(path_parent(scratch, "/a/b"), "/a");
    assert_string_equal(path_parent(scratch, "/a"), "/");
    assert_string_equal(path_parent(scratch, "a"), ".");
    assert_string_equal(path_last_name("/a/b"), "b");
}

TEST(test_a_path_is_within_a_dir_only_by_whole_names)
{
    assert_true(path_is_within("/data/1/kafka", "/data/1"));
    assert_true(path_is_within("/data/1", "/data/1"));
    assert_true(path_is_within("/data", "/"));
    assert_false(path_is_within("/data/10", "/data/1"));
    assert_false(path_is_within("/data", "/data/1"));
}
