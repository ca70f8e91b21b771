#include "harness.h"

#include <kwarden/names.h>

static const char *partition(const char *name)
{
    static const char *const states[] = {
        [LOG_CURRENT] = "current", [LOG_FUTURE] = "future", [LOG_DELETE] = "delete", [LOG_STRAY] = "stray"};
    struct partition_name parsed;
    if (!partition_name_parse(name, &parsed))
        return "refused";
    return pool_printf(scratch, "%s %d %s", text_of(parsed.topic), parsed.partition, states[parsed.state]);
}

TEST(test_any_name_that_ends_in_a_dash_and_a_number_is_a_partition)
{
    assert_string_equal(partition("my-topic.v2-17"), "my-topic.v2 17 current");
    assert_string_equal(partition(".Trash-1000"), ".Trash 1000 current");
    assert_string_equal(partition("t--01"), "t- 1 current");
}

TEST(test_a_suffix_gives_a_partition_its_state)
{
    assert_string_equal(partition("a.b-0.5f3c-future"), "a.b 0 future");
    assert_string_equal(partition("t-1.5f3c-delete"), "t 1 delete");
    assert_string_equal(partition("t-2.5f3c-stray"), "t 2 stray");
}

TEST(test_other_directory_names_are_refused)
{
    static const char *const names[] = {"",        "lost+found",   "-0",         "t-",          "t-0.bak",
                                        "t-0-old", "t-2147483648", "t-0-delete", "t-0.-delete", "a b-0.5f-delete",
                                        "-delete"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_string_equal(partition(names[i]), "refused");
}

TEST(test_a_file_has_the_kind_of_its_last_suffix_and_the_offset_before_its_first_dot)
{
    struct file_name name = file_name_parse("00000000000000000042.log.swap");
    assert_true(name.kind == FILE_SWAP && name.has_offset && name.offset == 42 && !name.canonical);
    assert_int_equal(file_name_parse("leader-epoch-checkpoint").kind, FILE_OTHER);
    assert_int_equal(file_name_parse("partition.metadata").kind, FILE_OTHER);
    assert_false(file_name_parse("notes.log").has_offset);
    assert_true(file_kind_needs_offset(FILE_LOG));
    assert_false(file_kind_needs_offset(FILE_DELETED));
}

TEST(test_only_twenty_digits_make_the_name_that_kafka_opens)
{
    assert_string_equal(file_name_format(FILE_TIME_INDEX, 42).text, "00000000000000000042.timeindex");
    assert_true(file_name_parse("00000000000000000042.timeindex").canonical);
    assert_false(file_name_parse("42.log").canonical);
    assert_false(file_name_parse("+0000000000000000042.log").canonical);
    assert_false(file_name_parse("99999999999999999999.log").has_offset);
}

TEST(test_snapshot_names_are_read_by_position)
{
    struct snapshot_id id = {0};
    assert_int_equal(snapshot_name_parse("00000000000000000120-0000000003.checkpoint", &id), SNAPSHOT_NAME_VALID);
    assert_true(id.end_offset == 120 && id.epoch == 3);
    assert_int_equal(snapshot_name_parse("00000000000000000120-00000000035.checkpoint.part", &id), SNAPSHOT_NAME_NONE);
    assert_int_equal(snapshot_name_parse("leader-epoch-checkpoint", &id), SNAPSHOT_NAME_NONE);
    assert_int_equal(snapshot_name_parse("old.checkpoint", &id), SNAPSHOT_NAME_BAD);
    assert_int_equal(snapshot_name_parse("old.checkpoint.deleted", &id), SNAPSHOT_NAME_BAD);
}
