#include "harness.h"

#include <kwarden/pin.h>

/* Format 1, which every release must read. */
static const char stored[] =
    "{\"path\": \"/d%200/100%25\", \"machine\": \"m\", \"host\": \"h\", \"time\": 1767225600, \"meta_version\": 1,"
    " \"cluster_id\": \"one\", \"node_id\": 3, \"directory_id\": \"AQIAAAAAAAAAAAAAAAAAAA\", \"mount\": \"/d%200\","
    " \"fs_type\": \"xfs\", \"fs_id\": \"f\", \"partitions\": 2, \"metadata_log\": true, \"voter\": true,"
    " \"dynamic_quorum\": true, \"fingerprints\": [\"0000000000000010\", \"ffffffffffffffff\"]}";

static void release_json(void *json)
{
    json_decref(*(json_t **)json);
}

static json_t *kept(json_t *json)
{
    assert_non_null(json);
    *(json_t **)scratch_object(sizeof(void *), release_json) = json;
    return json;
}

/* Reads the stored pin with one field set to a JSON value, or left out for NULL. */
static bool read_with(const char *key, const char *value, struct pin *out)
{
    json_t *object = kept(json_loads(stored, 0, NULL));
    if (value)
        json_object_set(object, key, kept(json_loads(value, JSON_DECODE_ANY, NULL)));
    else
        json_object_del(object, key);
    return pin_from_json(object, out);
}

TEST(test_a_stored_pin_is_read_and_an_unknown_field_passed_over)
{
    struct pin pin;
    assert_true(read_with("from_a_later_release", "[1]", &pin));
    assert_string_equal(pool_printf(scratch, "%s|%s|%s|%s|%s|%s|%s", pin.path, pin.machine, pin.host,
                                    pin.identity.cluster_id, pin.mount, pin.fs_type, pin.fs_id),
                        "/d 0/100%|m|h|one|/d 0|xfs|f");
    assert_int_equal(pin.time, 1767225600);
    assert_int_equal(pin.identity.version, 1);
    assert_int_equal(pin.identity.node_id, 3);
    assert_true(uuid_equal(&pin.identity.directory_id, &(struct uuid){{1, 2}}));
    assert_true(pin.identity.has_cluster_id && pin.identity.has_node_id && pin.identity.has_directory_id);
    assert_true(pin.partitions == 2 && pin.held_metadata && pin.is_voter && pin.is_dynamic && !pin.is_foreign);
    assert_true(pin.fingerprint_count == 2 && pin.fingerprints[0] == 16 && pin.fingerprints[1] == UINT64_MAX);
}

TEST(test_a_pin_with_any_bytes_in_the_longest_path_is_stored_and_read_back)
{
    struct pin pin, back;
    for (int has_directory_id = 0; has_directory_id <= 1; has_directory_id++) {
        assert_true(read_with(has_directory_id ? "other" : "directory_id", "null", &pin));
        assert_int_equal(pin.identity.has_directory_id, has_directory_id);
        for (size_t i = 1; i < sizeof(pin.path) - 1; i++)
            pin.path[i] = (char)(1 + i % 255);

        const char *text = pool_adopt(scratch, json_dumps(kept(pin_to_json(&pin)), 0));
        assert_true(text_is_ascii(text));
        assert_true(pin_from_json(kept(json_loads(text, 0, NULL)), &back));
        assert_memory_equal(&back, &pin, sizeof(pin));
    }
}

TEST(test_a_pin_that_lacks_a_needed_field_or_has_one_of_the_wrong_type_is_refused)
{
    static const char *const needed[] = {"path",    "machine",      "host",  "time",    "meta_version", "cluster_id",
                                         "node_id", "directory_id", "mount", "fs_type", "fs_id",        "partitions"};
    struct pin pin;
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
        assert_false(read_with(needed[i], NULL, &pin));
        assert_false(read_with(needed[i], "[]", &pin));
    }
    assert_false(pin_from_json(NULL, &pin));
    assert_false(pin_from_json(kept(json_array()), &pin));
}

TEST(test_a_pin_with_an_impossible_value_is_refused)
{
    const char *const cases[][2] = {
        {"path", "\"relative\""},
        {"path", "\"/a%\""},
        {"path", "\"/a%4\""},
        {"path", "\"/a%zz\""},
        {"path", "\"/a%00b\""},
        {"path", pool_printf(scratch, "\"%s\"", repeated("/", PATH_MAX))},
        {"fs_id", pool_printf(scratch, "\"%s\"", repeated("%41", FS_ID_SIZE))},
        {"meta_version", "2"},
        {"node_id", "-1"},
        {"node_id", "2147483648"},
        {"node_id", "1.5"},
        {"partitions", "4294967296"},
        {"directory_id", "\"short\""},
    };
    struct pin pin;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        if (read_with(cases[i][0], cases[i][1], &pin))
            FAIL("%s was accepted as %s.", cases[i][1], cases[i][0]);
}

TEST(test_a_fingerprint_is_the_documented_digest_of_the_partition_and_its_topic_id)
{
    assert_int_equal(pin_fingerprint("orders-0", &(struct uuid){{1, 2}}), UINT64_C(0x5084a24931d672a9));
}

TEST(test_a_pin_keeps_the_smallest_fingerprints_in_whatever_order_they_come)
{
    enum { PRIME = 101 };
    for (uint64_t stride = 1; stride < PRIME; stride++) {
        struct pin pin = {0};
        for (uint64_t i = 1; i < PRIME; i++)
            pin_add_fingerprint(&pin, i * stride % PRIME);

        assert_int_equal(pin.fingerprint_count, MAX_FINGERPRINTS);
        for (uint64_t value = 0; value < PRIME; value++)
            assert_int_equal(pin_has_fingerprint(&pin, value), value >= 1 && value <= MAX_FINGERPRINTS);
    }
}

TEST(test_an_unused_place_for_a_fingerprint_matches_nothing)
{
    assert_false(pin_has_fingerprint(&(struct pin){0}, 0));
}
