#include "format/checkpoint.h"
#include "harness.h"

#define TOPIC_ID "AQAAAAAAAAAAAAAAAAAAAA"

#define assert_verdict(result, expected_damage, expected_line)                                                         \
    do {                                                                                                               \
        struct text_verdict verdict = (result);                                                                        \
        assert_int_equal(verdict.damage, (expected_damage));                                                           \
        assert_int_equal(verdict.line, (expected_line));                                                               \
    } while (0)

static struct text_verdict offsets(const char *text)
{
    return checkpoint_parse_offsets(span_of(text), NULL);
}

static struct text_verdict topic_id(const char *text)
{
    struct partition_metadata file;
    return partition_metadata_parse(span_of(text), &file);
}

TEST(test_offsets_are_found_by_topic_and_partition)
{
    cleanup(offset_table_done) struct offset_table table = {0};
    assert_verdict(checkpoint_parse_offsets(BYTES("0\r\n3\nab 1 5000000000\na\t1  7 \na 0 9"), &table), TEXT_SOUND, 0);
    assert_int_equal(offset_table_find(&table, span_of("ab"), 1), 5000000000);
    assert_int_equal(offset_table_find(&table, span_of("a"), 1), 7);
    assert_int_equal(offset_table_find(&table, span_of("a"), 0), 9);
    assert_int_equal(offset_table_find(&table, span_of("ab"), 0), 0);
}

TEST(test_a_checkpoint_that_ends_before_its_count_is_sound)
{
    assert_verdict(offsets(""), TEXT_SOUND, 0);
    assert_verdict(offsets("0\n"), TEXT_SOUND, 0);
}

TEST(test_a_checkpoint_of_the_wrong_shape_is_malformed)
{
    assert_verdict(offsets("1\n0\n"), TEXT_MALFORMED, 1);
    assert_verdict(offsets("0\n0 \n"), TEXT_MALFORMED, 2);
    assert_verdict(offsets("0\n1\n t 0 1\n"), TEXT_MALFORMED, 3);
    assert_verdict(offsets("0\n1\nt 0 1\n\n"), TEXT_MALFORMED, 4);
    assert_verdict(offsets("0\n1\n\xff 0 1\n"), TEXT_MALFORMED, 3);
    assert_string_equal(checkpoint_parse_offsets(BYTES("\0\0\0"), NULL).reason, "holds NUL bytes");
}

TEST(test_a_checkpoint_with_a_wrong_count_yields_no_offsets)
{
    cleanup(offset_table_done) struct offset_table table = {0};
    assert_verdict(checkpoint_parse_offsets(BYTES("0\n2\nt 0 1\n"), &table), TEXT_MALFORMED, 2);
    assert_int_equal(offset_table_find(&table, span_of("t"), 0), 0);
}

TEST(test_a_bad_number_in_a_checkpoint_is_a_bad_value)
{
    assert_verdict(offsets("0\n1\nt 0 x\n"), TEXT_BAD_VALUE, 3);
    assert_verdict(offsets("0\n1\nt 2147483648 1\n"), TEXT_BAD_VALUE, 3);
    assert_verdict(offsets("0\n-1\n"), TEXT_BAD_VALUE, 2);
}

TEST(test_a_negative_epoch_counts_only_in_a_file_of_the_right_shape)
{
    assert_verdict(checkpoint_parse_epochs(BYTES("0\n2\n0 0\n4 90\n"), NULL), TEXT_SOUND, 0);
    assert_verdict(checkpoint_parse_epochs(BYTES("0\n1\n-1 0\n"), NULL), TEXT_BAD_VALUE, 3);
    assert_verdict(checkpoint_parse_epochs(BYTES("0\n2\n-1 0\n"), NULL), TEXT_MALFORMED, 2);
}

TEST(test_partition_metadata_yields_its_topic_id_whatever_the_keys_are_called)
{
    struct partition_metadata file = {0};
    assert_verdict(partition_metadata_parse(BYTES("version: 1\ntopic_id: " TOPIC_ID), &file), TEXT_SOUND, 0);
    assert_string_equal(uuid_to_text(&file.topic_id).text, TOPIC_ID);
    assert_int_equal(file.version, 1);
    assert_verdict(topic_id("a:\t 0\nb: " TOPIC_ID "\nmore"), TEXT_SOUND, 0);
}

TEST(test_partition_metadata_that_is_empty_or_cut_in_the_id_is_a_bad_value)
{
    assert_verdict(topic_id(""), TEXT_BAD_VALUE, 1);
    assert_verdict(topic_id("version: 0\n"), TEXT_BAD_VALUE, 2);
    assert_verdict(topic_id("version: 0\ntopic_id: AQAAAA"), TEXT_BAD_VALUE, 2);
}

TEST(test_partition_metadata_of_the_wrong_shape_is_malformed)
{
    assert_verdict(topic_id("version:0\ntopic_id: " TOPIC_ID), TEXT_MALFORMED, 1);
    assert_verdict(topic_id("version: 0: 1\ntopic_id: " TOPIC_ID), TEXT_MALFORMED, 1);
    assert_verdict(topic_id("version: 0\ntopic_id: "), TEXT_MALFORMED, 2);
    assert_verdict(topic_id("version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAAAA"), TEXT_MALFORMED, 2);
}
