#include "config/settings.h"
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
    const struct settings *settings = parsed(repeated("[gate]\na = 1\n", 100));
    assert_int_equal(settings->errors.count, 20);
    assert_contains(errors_of(settings), "only 20 errors are named");
    assert_true(settings->is_unusable);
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

TEST(test_the_daemon_has_the_documented_defaults)
{
    const struct settings *settings = parsed("");
    assert_int_equal(settings->interval_ms, 10000);
    assert_int_equal(settings->scan_interval_ms, 600000);
    assert_int_equal(settings->report_interval_ms, 300000);
    assert_int_equal(settings->slow_write_ms, 2000);
    assert_int_equal(settings->controller.timeout_ms, 10000);
    assert_int_equal(settings->thresholds.full_warning_ms, 24 * 3600000);
    assert_int_equal(settings->thresholds.full_critical_ms, 4 * 3600000);
    assert_true(!settings->controller.url && !settings->controller.socket && !settings->prometheus_file);
}

TEST(test_each_of_the_daemons_settings_reaches_its_own_field)
{
    const struct settings *settings =
        parsed("[agent]\nrun_dir = /r\ninterval = 10ms\nscan_interval = 30d\nreport_interval = 3s\nslow_write = 0\n"
               "[forecast]\nwarning = 2h\ncritical = 0\n"
               "[report]\ncontroller_url = HTTPS://localhost/a\ncontroller_socket = /s\ncontroller_token_file = /t\n"
               "controller_ca_file = /c\ncontroller_timeout = 4s\nprometheus_file = /p");
    assert_string_equal(errors_of(settings), "");
    assert_string_equal(settings->run_dir, "/r");
    assert_int_equal(settings->interval_ms, 10);
    assert_int_equal(settings->scan_interval_ms, UINT64_C(30) * 24 * 3600000);
    assert_int_equal(settings->report_interval_ms, 3000);
    assert_int_equal(settings->slow_write_ms, 0);
    assert_int_equal(settings->thresholds.full_warning_ms, 2 * 3600000);
    assert_int_equal(settings->thresholds.full_critical_ms, 0);
    assert_string_equal(settings->controller.url, "HTTPS://localhost/a");
    assert_string_equal(settings->controller.socket, "/s");
    assert_string_equal(settings->controller.token_file, "/t");
    assert_string_equal(settings->controller.ca_file, "/c");
    assert_int_equal(settings->controller.timeout_ms, 4000);
    assert_string_equal(settings->prometheus_file, "/p");
}

TEST(test_values_that_the_daemon_cannot_use_are_refused)
{
    static const char *const bad[][2] = {
        {"agent.interval", "9ms"},
        {"agent.scan_interval", "31d"},
        {"agent.report_interval", "0"},
        {"agent.slow_write", "soon"},
        {"forecast.warning", "-1h"},
        {"report.controller_url", "ftp://localhost/"},
        {"report.controller_url", "http://"},
        {"report.controller_url", "http://localhost/a b"},
        {"report.controller_socket", "relative"},
        {"report.controller_timeout", "99ms"},
        {"report.prometheus_file", "/a/dir/"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        struct settings *settings = parsed("");
        settings_set(settings, bad[i][0], bad[i][1], "--set");
        assert_contains(errors_of(settings), bad[i][0]);
        assert_contains(errors_of(settings), "must be");
    }
}

TEST(test_a_listener_is_a_numeric_address_and_a_port)
{
    static const char *const good[][2] = {
        {"127.0.0.1:8469", "127.0.0.1:8469"},
        {"0.0.0.0:65535", "0.0.0.0:65535"},
        {"[0:0::1]:01", "[::1]:1"},
        {"[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535", "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535"},
        {"", ""},
    };
    static const char *const bad[] = {"8469",        ":8469",          "127.0.0.1",          "127.0.0.1:",
                                      "127.0.0.1:0", "127.0.0.1:-1",   "127.0.0.1:65536",    "127.1:8469",
                                      "::1:8469",    "[::1]",          "[127.0.0.1]:8469",   "[:8469",
                                      "[]:8469",     "localhost:8469", "http://127.0.0.1:1", "127.0.0.1:1/metrics"};
    assert_string_equal(parsed("")->listen.text, "");
    for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
        struct settings *settings = parsed("[report]\nlisten = 127.0.0.1:2");
        assert_true(settings_set(settings, "report.listen", good[i][0], "--set"));
        assert_string_equal(settings->listen.text, good[i][1]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        struct settings *settings = parsed("");
        settings_set(settings, "report.listen", bad[i], "--set");
        assert_contains(errors_of(settings), "must be an IP address and a port, such as");
        assert_string_equal(settings->listen.text, "");
    }
}

TEST(test_an_empty_value_turns_an_outlet_off_again)
{
    const struct settings *settings = parsed(
        "[report]\ncontroller_url = http://localhost\nprometheus_file = /p\ncontroller_url =\nprometheus_file =");
    assert_string_equal(errors_of(settings), "");
    assert_true(!settings->controller.url && !settings->prometheus_file);
}

TEST(test_an_error_does_not_repeat_what_may_be_a_secret)
{
    const struct settings *settings =
        parsed("[report]\ncontroller_url = ftp://me:secret@localhost\ncontroller_token_file = secret");
    assert_int_equal(settings->errors.count, 2);
    assert_null(strstr(errors_of(settings), "secret"));
}

TEST(test_an_override_without_its_equals_sign_is_not_repeated)
{
    assert_string_equal(errors_of(parsed("[broker]\noverride = ssl.key.password hunter2")),
                        "k.conf:2: broker.override must be of the form KEY=VALUE.\n");
}

TEST(test_an_error_leaves_in_doubt_what_the_key_that_was_meant_decides)
{
    static const struct {
        const char *text;
        unsigned doubts;
    } cases[] = {
        {"[agent]\nio_timout = 1s\ninterval = soon\ncolour = red\n[findings]\nuser = off", 0},
        {"[agent]\nstate_directory = /s", DECIDES_STATE_DIR},
        {"[agent]\nState-Dir /s", DECIDES_STATE_DIR},
        {"state_dir = /s", DECIDES_STATE_DIR},
        {"[agent]\nstatedir = /s\nstate_dir = /t", 0},
        {"[broker]\nusername = kafka", DECIDES_NODE},
        {"[broker]\noverride = a\noverride = b=c", DECIDES_NODE},
        {"[report]\ncontroller_socket = relative", DECIDES_CONTROLLER},
        {"[report]\ncontroller_url http://localhost/", DECIDES_CONTROLLER},
        {"[connect]\npassword = p", DECIDES_CONNECT},
        {"[connect]\nblacklist = orders", DECIDES_RESTARTS},
        {"[signatures]\nmine = permanent", DECIDES_RESTARTS},
        {"[gate]\nrepiar = no", DECIDES_REPAIR},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct settings *settings = parsed(cases[i].text);
        assert_false(settings->is_unusable);
        assert_int_equal(settings_doubts(settings), cases[i].doubts);
    }
}

TEST(test_a_file_of_another_kind_is_unusable)
{
    assert_true(parsed("node.id=1")->is_unusable);
    assert_true(parsed("node.id=1\nlog.dirs=/a\n[gate]\ntimeout=1s")->is_unusable);
}

TEST(test_every_bad_line_is_named_and_a_broken_heading_puts_no_key_into_the_section_before)
{
    const struct settings *settings = parsed("[space]\nsome words\n[inodes\nwarning = 1%\n[gate] timeout = 1s");
    assert_int_equal(settings->errors.count, 3);
    assert_true(settings->thresholds.space_warning.percent == 15 && settings->thresholds.inodes_warning_percent == 1);
}

TEST(test_a_file_that_is_too_large_names_the_limit)
{
    struct settings *settings = parsed("");
    scratch_file("large", span_of(repeated("#", SETTINGS_MAX_BYTES + 1)));
    settings_read(settings, scratch_path("large"), true);
    assert_contains(errors_of(settings), "limit of 1.0 MiB");
}

TEST(test_a_no_break_space_is_a_blank)
{
    const struct settings *settings = parsed("[agent]\nstate_dir\u00a0=\u00a0/s\n[gate]\nblock = fails,\u00a0unsafe");
    assert_string_equal(errors_of(settings), "");
    assert_string_equal(settings->state_dir, "/s");
}

TEST(test_no_comment_starts_within_quotes)
{
    const struct settings *settings = parsed("[agent]\nstate_dir = \"/a #1 ;2\" # c\n# run_dir = '/b'");
    assert_string_equal(settings->state_dir, "/a #1 ;2");
    assert_null(settings->run_dir);
}
