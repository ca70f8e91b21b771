#include "harness.h"

#include <kwarden/transition.h>

#define EPOCH 1000000
#define DIR_PATH "/d/kafka"
#define SECTION_ALL (SECTION_CONFIG | SECTION_PINS | SECTION_MOUNT | SECTION_DIR | SECTION_FILES)

/* The test adds findings to `fresh`, and compare() makes that the standing report. */
struct rounds {
    struct tracker tracker;
    struct report standing, fresh;
    struct report_dir dir;
    uint64_t now_s;
};

static void done(void *object)
{
    struct rounds *rounds = object;
    tracker_done(&rounds->tracker);
    report_done(&rounds->standing);
    report_done(&rounds->fresh);
}

static struct rounds *new_rounds(void)
{
    struct rounds *rounds = scratch_object(sizeof(*rounds), done);
    rounds->dir = (struct report_dir){.path = DIR_PATH, .is_configured = true, .known = SECTION_ALL};
    return rounds;
}

static struct finding *add(struct rounds *rounds, enum finding_id id, const char *subject, enum severity severity)
{
    struct finding *finding = report_add(&rounds->fresh, id, OUTCOME_STARTS, subject, "A message.");
    finding->severity = severity;
    ARRAY_PUSH(finding->paths, DIR_PATH);
    return finding;
}

/* "change subject, change subject" */
static const char *compare(struct rounds *rounds, uint64_t later_s)
{
    cleanup(transitions_done) struct transitions transitions = {0};
    rounds->now_s += later_s;
    rounds->fresh.time = EPOCH + (time_t)rounds->now_s;
    rounds->fresh.known = SECTION_ALL;
    ARRAY_PUSH(rounds->fresh.dirs, rounds->dir);
    tracker_compare(&rounds->tracker, &rounds->standing, &rounds->fresh, rounds->now_s, &transitions);

    const char *all = "";
    for (size_t i = 0; i < transitions.all.count; i++) {
        const struct transition *each = &transitions.all.items[i];
        all = pool_printf(scratch, "%s%s%s %s%s", all, i ? ", " : "", change_name(each->change), each->finding->subject,
                          each->is_unwatched ? " unwatched" : "");
    }
    report_done(&rounds->standing);
    rounds->standing = rounds->fresh;
    rounds->fresh = (struct report){0};
    return all;
}

static const char *compare_with(struct rounds *rounds, enum finding_id id, enum severity severity, uint64_t later_s)
{
    add(rounds, id, "/d", severity);
    return compare(rounds, later_s);
}

static const struct finding *only_finding(const struct rounds *rounds)
{
    assert_int_equal(rounds->standing.findings.count, 1);
    return rounds->standing.findings.items[0];
}

static void flap(struct rounds *rounds, enum finding_id id, unsigned times, uint64_t pause_s)
{
    for (unsigned i = 0; i < times; i++) {
        assert_string_equal(compare_with(rounds, id, SEVERITY_WARNING, pause_s), "raised /d");
        assert_string_equal(compare(rounds, 10), "cleared /d");
    }
}

TEST(test_a_finding_is_raised_once_keeps_its_since_and_clears_once)
{
    struct rounds *rounds = new_rounds();
    assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 10), "raised /d");
    add(rounds, FINDING_SPACE_LOW, "/d", SEVERITY_WARNING)->message = "Another number.";
    assert_string_equal(compare(rounds, 10), "");
    assert_int_equal(only_finding(rounds)->since, EPOCH + 10);
    assert_string_equal(compare(rounds, 10), "cleared /d");
    assert_string_equal(compare(rounds, 10), "");
}

TEST(test_another_severity_or_effect_is_a_change_that_keeps_the_since)
{
    struct rounds *rounds = new_rounds();
    compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 10);
    assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_CRITICAL, 10), "changed /d");
    assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 10), "changed /d");
    add(rounds, FINDING_SPACE_LOW, "/d", SEVERITY_WARNING)->effect = OUTCOME_DEGRADED;
    assert_string_equal(compare(rounds, 10), "changed /d");
    assert_int_equal(only_finding(rounds)->since, EPOCH + 10);
}

TEST(test_a_finding_that_is_named_after_another_file_of_its_dir_goes_on)
{
    struct rounds *rounds = new_rounds();
    add(rounds, FINDING_DIR_FOREIGN, "a", SEVERITY_CRITICAL);
    compare(rounds, 10);
    add(rounds, FINDING_DIR_FOREIGN, "b", SEVERITY_CRITICAL);
    assert_string_equal(compare(rounds, 10), "");
    add(rounds, FINDING_DIR_FOREIGN, "b", SEVERITY_CRITICAL)->paths.items[0] = "/elsewhere";
    assert_string_equal(compare(rounds, 10), "");
    add(rounds, FINDING_DIR_FOREIGN, "c", SEVERITY_CRITICAL);
    assert_string_equal(compare(rounds, 10), "cleared b unwatched, raised c");
}

TEST(test_a_newcomer_does_not_take_the_place_of_a_finding_that_is_still_there)
{
    struct rounds *rounds = new_rounds();
    add(rounds, FINDING_DIR_FOREIGN, "b", SEVERITY_CRITICAL);
    compare(rounds, 10);
    add(rounds, FINDING_DIR_FOREIGN, "a", SEVERITY_CRITICAL);
    add(rounds, FINDING_DIR_FOREIGN, "b", SEVERITY_CRITICAL);
    assert_string_equal(compare(rounds, 10), "raised a");
}

TEST(test_what_cannot_be_seen_is_held_and_still_bears_on_the_outcome)
{
    struct rounds *rounds = new_rounds();
    add(rounds, FINDING_FS_READ_ONLY, "/d", SEVERITY_CRITICAL)->effect = OUTCOME_FAILS;
    compare(rounds, 10);
    rounds->dir.known = SECTION_MOUNT;
    for (int i = 0; i < 2; i++) {
        assert_string_equal(compare(rounds, 10), "");
        assert_true(only_finding(rounds)->is_held);
        assert_int_equal(only_finding(rounds)->since, EPOCH + 10);
        assert_int_equal(rounds->standing.outcome, OUTCOME_FAILS);
    }
    rounds->dir.known = SECTION_ALL;
    assert_string_equal(compare(rounds, 10), "cleared /d");
}

TEST(test_a_mute_clears_what_cannot_be_seen)
{
    struct rounds *rounds = new_rounds();
    compare_with(rounds, FINDING_FS_READ_ONLY, SEVERITY_CRITICAL, 10);
    rounds->dir = (struct report_dir){.path = DIR_PATH, .muted_until = EPOCH + 1000};
    assert_string_equal(compare(rounds, 10), "cleared /d unwatched");
}

TEST(test_a_measured_value_that_has_come_back_twice_must_stay_away_for_half_an_hour)
{
    const enum finding_id measured[] = {FINDING_SPACE_LOW, FINDING_INODES_LOW, FINDING_SPACE_FILLING,
                                        FINDING_INODES_FILLING, FINDING_DISK_SLOW};
    for (size_t i = 0; i < ARRAY_SIZE(measured); i++) {
        struct rounds *rounds = new_rounds();
        flap(rounds, measured[i], 2, 3599);
        assert_string_equal(compare_with(rounds, measured[i], SEVERITY_WARNING, 3599), "raised /d");
        assert_string_equal(compare(rounds, 1799), "");
        assert_true(only_finding(rounds)->is_held);
        assert_string_equal(compare_with(rounds, measured[i], SEVERITY_WARNING, 10), "");
        assert_false(only_finding(rounds)->is_held);
        assert_string_equal(compare(rounds, 1799), "");
        assert_string_equal(compare(rounds, 1), "cleared /d");
    }
}

TEST(test_a_severity_that_has_come_back_twice_is_held_too)
{
    struct rounds *rounds = new_rounds();
    compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_CRITICAL, 10);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 10), "changed /d");
        assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_CRITICAL, 10), "changed /d");
    }
    assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 1799), "");
    assert_int_equal(only_finding(rounds)->severity, SEVERITY_CRITICAL);
    assert_string_equal(compare_with(rounds, FINDING_SPACE_LOW, SEVERITY_WARNING, 1), "changed /d");
}

TEST(test_rare_relapses_and_faults_that_are_not_measured_clear_at_once)
{
    flap(new_rounds(), FINDING_SPACE_LOW, 5, 3600);
    flap(new_rounds(), FINDING_FS_READ_ONLY, 5, 10);
}

TEST(test_relapses_are_forgotten_after_an_hour)
{
    struct rounds *rounds = new_rounds();
    flap(rounds, FINDING_SPACE_LOW, 2, 10);
    compare(rounds, 3599);
    assert_int_equal(rounds->tracker.relapses.count, 1);
    compare(rounds, 1);
    assert_int_equal(rounds->tracker.relapses.count, 0);
}
