#include "cli/settings.h"
#include "harness.h"

static void done(void *settings)
{
    settings_done(settings);
}

static struct settings *parsed(const char *text)
{
    struct settings *settings = scratch_object(sizeof(*settings), done);
    settings_init(settings);
    settings_parse(settings, span_of(text), "k.conf");
    return settings;
}

static const char *errors_of(const struct settings *settings)
{
    const char *all = "";
    for (size_t i = 0; i < settings->errors.count; i++)
        all =
            pool_printf(scratch, "%s%s: %s\n", all, settings->errors.items[i].where, settings->errors.items[i].message);
    return all;
}

TEST(test_an_empty_file_leaves_the_documented_defaults)
{
    const struct settings *settings = parsed("");
    assert_int_equal(settings->io_timeout_ms, 10000);
    assert_int_equal(settings->gate_timeout_ms, 60000);
    assert_int_equal(settings->gate_block, OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE));
    assert_true(settings->thresholds.space_warning.percent == 15 && settings->thresholds.space_critical.percent == 5);
    assert_int_equal(settings->thresholds.space_warning.bytes, UINT64_C(500) << 30);
    assert_int_equal(settings->thresholds.space_critical.bytes, UINT64_C(100) << 30);
    assert_true(settings->thresholds.inodes_warning_percent == 10 && settings->thresholds.inodes_critical_percent == 3);
}

TEST(test_indentation_case_quotes_comments_crlf_and_a_byte_order_mark_are_taken)
{
    const struct settings *settings = parsed(
        "\xef\xbb\xbf[ Broker ] ; c\r\n  user = \"kafka\" # c\r\n  Properties = /a#b;c\r\n[gate]\r\ntimeout: 2m");
    assert_string_equal(errors_of(settings), "");
    assert_string_equal(settings->user, "kafka");
    assert_string_equal(settings->properties, "/a#b;c");
    assert_int_equal(settings->gate_timeout_ms, 120000);
}

TEST(test_a_value_of_any_length_is_kept_whole)
{
    for (size_t size = 170; size < 4000; size += size < 220 ? 1 : 1000) {
        const char *path = repeated("p", size);
        const struct settings *settings = parsed(pool_printf(scratch, "[broker]\nproperties = %s\nuser = u", path));
        assert_string_equal(settings->properties, path);
        assert_string_equal(settings->user, "u");
    }
}

TEST(test_an_unknown_key_names_its_line_and_the_nearest_key_and_the_rest_is_read)
{
    const struct settings *settings = parsed("[gate]\n\nio_timeout = 1s\ntimeout = 5s\n[findings]\nspace.lwo = off");
    assert_string_equal(errors_of(settings),
                        "k.conf:3: There is no setting gate.io_timeout. Did you mean agent.io_timeout?\n"
                        "k.conf:6: There is no finding space.lwo. Did you mean space.low?\n");
    assert_int_equal(settings->gate_timeout_ms, 5000);
}

TEST(test_a_setting_with_a_bad_value_keeps_its_earlier_one)
{
    const struct settings *settings = parsed("[gate]\ntimeout = 5s\ntimeout = 99ms\nblock = degraded\nblock = fails, "
                                             "starts\n[broker]\nversion = 4.1\nversion = new");
    assert_int_equal(settings->errors.count, 3);
    assert_int_equal(settings->gate_timeout_ms, 5000);
    assert_int_equal(settings->gate_block, OUTCOME_BIT(OUTCOME_DEGRADED));
    assert_string_equal(settings->version.text, "4.1");
}

TEST(test_an_empty_block_list_only_observes)
{
    assert_int_equal(parsed("[gate]\nblock =")->gate_block, 0);
}

TEST(test_findings_take_a_policy)
{
    const struct settings *settings = parsed("[findings]\nspace.low = block\nfs.network = OFF\nport.in_use = allow");
    assert_int_equal(settings->policies[FINDING_SPACE_LOW], POLICY_BLOCK);
    assert_int_equal(settings->policies[FINDING_FS_NETWORK], POLICY_OFF);
    assert_int_equal(settings->policies[FINDING_PORT_IN_USE], POLICY_ALLOW);
}

TEST(test_a_space_threshold_is_a_share_or_an_amount)
{
    const struct thresholds *limit = &parsed("[space]\nwarning = 20%\ncritical = 1GiB")->thresholds;
    assert_true(limit->space_warning.percent == 20 && limit->space_warning.bytes == UINT64_C(500) << 30);
    assert_true(limit->space_critical.percent == 0 && limit->space_critical.amount == 1 << 30);
}

TEST(test_a_share_that_replaces_an_amount_is_not_capped_by_it)
{
    struct settings *settings = parsed("[space]\nwarning = 1GiB");
    settings_set(settings, "space.warning", "20%", "--set");
    assert_int_equal(settings->thresholds.space_warning.bytes, UINT64_C(500) << 30);
}

TEST(test_a_line_that_is_no_assignment_is_named)
{
    assert_contains(errors_of(parsed("[gate]\r\nblock\r\n")), "k.conf:2: This line is neither");
}

TEST(test_errors_in_the_settings_are_bounded)
{
    assert_int_equal(parsed(repeated("[gate]\na = 1\n", 100))->errors.count, 20);
}

TEST(test_a_file_with_nul_bytes_is_refused_whole)
{
    struct settings *settings = parsed("");
    settings_parse(settings, BYTES("[gate]\ntimeout = 1s\n\0"), "k.conf");
    assert_contains(errors_of(settings), "k.conf: It holds NUL bytes.");
    assert_int_equal(settings->gate_timeout_ms, 60000);
}

TEST(test_a_missing_settings_file_is_an_error_only_if_it_was_asked_for)
{
    struct settings *settings = parsed("");
    settings_read(settings, scratch_path("absent"), false);
    assert_string_equal(errors_of(settings), "");
    settings_read(settings, scratch_path("absent"), true);
    assert_contains(errors_of(settings), "absent: It cannot be read");
}
