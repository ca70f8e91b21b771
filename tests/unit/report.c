#include "harness.h"

#include <kwarden/report.h>

#define BLOCK (OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE))

static struct finding *add(struct report *report, enum finding_id id, enum outcome effect, const char *subject)
{
    struct finding *finding = report_add(report, id, effect, subject, "Found.");
    report_conclude(report);
    return finding;
}

TEST(test_findings_are_sorted_by_severity_then_effect_then_subject)
{
    cleanup(report_done) struct report report = {0};
    add(&report, FINDING_VERSION_UNKNOWN, OUTCOME_NONE, "info");
    add(&report, FINDING_SPACE_LOW, OUTCOME_STARTS, "/d10");
    add(&report, FINDING_SPACE_LOW, OUTCOME_STARTS, "/d2");
    add(&report, FINDING_FS_READ_ONLY, OUTCOME_DEGRADED, "degraded");
    add(&report, FINDING_PORT_IN_USE, OUTCOME_FAILS, "fails");

    static const char *const order[] = {"fails", "degraded", "/d2", "/d10", "info"};
    for (size_t i = 0; i < ARRAY_SIZE(order); i++)
        assert_string_equal(report.findings.items[i]->subject, order[i]);
}

TEST(test_each_outcome_hides_the_lesser_ones)
{
    static const enum outcome rising[] = {OUTCOME_STARTS, OUTCOME_DEGRADED, OUTCOME_UNKNOWN, OUTCOME_UNSAFE,
                                          OUTCOME_FAILS};
    static const char *const names[] = {"starts", "degraded", "unknown", "unsafe", "fails"};
    cleanup(report_done) struct report report = {0};
    for (size_t i = 0; i < ARRAY_SIZE(rising); i++) {
        add(&report, FINDING_SPACE_LOW, rising[i], "/d");
        assert_string_equal(outcome_name(report.outcome), names[i]);
    }
}

TEST(test_status_rises_from_ok_through_warning_and_unknown_to_critical)
{
    cleanup(report_done) struct report report = {0};
    add(&report, FINDING_VERSION_UNKNOWN, OUTCOME_NONE, "a");
    assert_int_equal(report.status, 0);
    add(&report, FINDING_SPACE_LOW, OUTCOME_STARTS, "b");
    assert_int_equal(report.status, 1);
    add(&report, FINDING_PROBE_FAILED, OUTCOME_UNKNOWN, "c");
    assert_int_equal(report.status, 3);
    assert_int_equal(add(&report, FINDING_DIR_MISSING, OUTCOME_DEGRADED, "d")->severity, SEVERITY_CRITICAL);
    assert_int_equal(report.status, 2);
}

TEST(test_any_listed_effect_blocks_even_when_a_worse_one_hides_it)
{
    enum finding_policy policies[FINDING_COUNT] = {0};
    cleanup(report_done) struct report report = {0};
    struct finding *degraded = add(&report, FINDING_FS_READ_ONLY, OUTCOME_DEGRADED, "a");
    add(&report, FINDING_DISK_HUNG, OUTCOME_UNKNOWN, "b");
    assert_null(report_blocker(&report, BLOCK, policies));
    assert_ptr_equal(report_blocker(&report, OUTCOME_BIT(OUTCOME_DEGRADED), policies), degraded);
}

TEST(test_a_volume_that_is_gone_blocks_as_unsafe_though_kafka_would_fail_on_it)
{
    static const enum finding_id gone[] = {FINDING_MOUNT_MISSING, FINDING_PIN_WIPED};
    enum finding_policy policies[FINDING_COUNT] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(gone); i++) {
        cleanup(report_done) struct report report = {0};
        add(&report, FINDING_META_EMPTY, OUTCOME_FAILS, "a");
        add(&report, gone[i], OUTCOME_DEGRADED, "b");
        assert_null(report_blocker(&report, OUTCOME_BIT(OUTCOME_UNSAFE), policies));

        struct finding *fatal = add(&report, gone[i], OUTCOME_FAILS, "c");
        assert_ptr_equal(report_blocker(&report, OUTCOME_BIT(OUTCOME_UNSAFE), policies), fatal);
        assert_null(report_blocker(&report, 0, policies));
    }
}

TEST(test_a_policy_overrides_the_list_of_blocking_effects)
{
    enum finding_policy policies[FINDING_COUNT] = {0};
    cleanup(report_done) struct report report = {0};
    struct finding *low = add(&report, FINDING_SPACE_LOW, OUTCOME_STARTS, "a");
    struct finding *fatal = add(&report, FINDING_PORT_IN_USE, OUTCOME_FAILS, "b");
    assert_ptr_equal(report_blocker(&report, BLOCK, policies), fatal);
    assert_null(report_blocker(&report, 0, policies));
    policies[FINDING_PORT_IN_USE] = POLICY_ALLOW;
    assert_null(report_blocker(&report, BLOCK, policies));
    policies[FINDING_SPACE_LOW] = POLICY_BLOCK;
    assert_ptr_equal(report_blocker(&report, BLOCK, policies), low);
}

TEST(test_a_job_that_did_not_end_is_one_finding_that_says_why)
{
    cleanup(report_done) struct report report = {0};
    struct job_failure failure = {FINDING_PROBE_FAILED, OUTCOME_UNKNOWN, "/a"};
    struct job_result hung = {JOB_HUNG, 5000, .step = "listing it"}, late = {.state = JOB_CUT_SHORT};

    report_add_failure(&report, &hung, failure);
    report_add_failure(&report, &hung, failure);
    report_add_failure(&report, &late, failure);

    assert_int_equal(report.findings.count, 2);
    assert_int_equal(report.findings.items[0]->id, FINDING_PROBE_FAILED);
    assert_int_equal(report.findings.items[0]->effect, OUTCOME_UNKNOWN);
    assert_contains(report.findings.items[0]->message, "for 5 s while kwarden was listing it");
    assert_int_equal(report.findings.items[1]->id, FINDING_PROBE_TIMEOUT);
}
