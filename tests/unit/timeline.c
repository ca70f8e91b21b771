#include "harness.h"

#include <kwarden/timeline.h>

#define EPOCH 1000000
#define DIR_PATH "/d/kafka"
#define OF_NODE (SECTION_CONFIG | SECTION_PINS | SECTION_MOUNT | SECTION_DIR | SECTION_FILES)

/* A daemon, and the file that outlives it. The test adds findings to `fresh`. */
struct runs {
    struct tracker tracker;
    struct timeline timeline;
    struct report standing, fresh;
    json_t *stored;
    unsigned known, run, listed;
    bool is_unsettled;
    uint64_t now_s;
    int64_t date_s;
    size_t raised; /* As the journal and the controller are told of the latest report. */
};

static void stop(struct runs *runs)
{
    tracker_done(&runs->tracker);
    timeline_done(&runs->timeline);
    report_done(&runs->standing);
    runs->tracker = (struct tracker){0};
    runs->timeline = (struct timeline){0};
    runs->run++;
}

static void done(void *object)
{
    struct runs *runs = object;
    stop(runs);
    json_decref(runs->stored);
}

static void restart(struct runs *runs)
{
    stop(runs);
    timeline_resume(&runs->timeline, runs->stored);
}

static struct runs *new_runs(void)
{
    struct runs *runs = scratch_object(sizeof(*runs), done);
    *runs = (struct runs){.stored = json_object(), .known = OF_NODE | SECTION_CONNECT, .now_s = 1, .date_s = EPOCH};
    restart(runs);
    return runs;
}

static struct finding *add(struct runs *runs, enum finding_id id, const char *subject)
{
    struct finding *finding = report_add(&runs->fresh, id, OUTCOME_NONE, subject, "A message.");
    if (catalogue_entry(id)->depends_on & SECTION_DIR)
        ARRAY_PUSH(finding->paths, DIR_PATH);
    return finding;
}

static void make_report(struct runs *runs, uint64_t later_s)
{
    cleanup(transitions_done) struct transitions transitions = {0};
    runs->now_s += later_s;
    runs->fresh.time = runs->date_s += (int64_t)later_s;
    runs->fresh.known = runs->known;
    if (runs->known & SECTION_CONFIG)
        ARRAY_PUSH(runs->fresh.dirs, (struct report_dir){.path = DIR_PATH, .known = runs->known});
    tracker_compare(&runs->tracker, &runs->standing, &runs->fresh, runs->now_s, &transitions);
    timeline_follow(&runs->timeline, &runs->fresh, &transitions, runs->now_s, !runs->is_unsettled);

    runs->raised = 0;
    for (size_t i = 0; i < transitions.all.count; i++)
        runs->raised += transitions.all.items[i].change == CHANGE_RAISED;
    report_done(&runs->standing);
    runs->standing = runs->fresh;
    runs->fresh = (struct report){0};
}

static void store(struct runs *runs)
{
    timeline_store(&runs->timeline, &runs->standing, pool_printf(scratch, "run %u", runs->run), runs->stored);
}

/* Makes a report and saves it. Returns the stored events that are new, with a ? for one that was not seen happening. */
static const char *round_after(struct runs *runs, uint64_t later_s)
{
    cleanup(events_read_done) struct events_read events = {0};
    make_report(runs, later_s);
    store(runs);
    timeline_saved(&runs->timeline, runs->timeline.event_count);
    timeline_read_events(runs->stored, &events);

    const char *all = "";
    for (; runs->listed < events.all.count; runs->listed++) {
        const struct event *event = &events.all.items[runs->listed];
        all = pool_printf(
            scratch, "%s%s%s %s%s", all, *all ? ", " : "", event->is_of_broker ? "broker" : change_name(event->change),
            event->is_of_broker ? broker_state_name(event->to) : event->subject, event->is_unseen ? "?" : "");
    }
    return all;
}

static int64_t since_of_first(const struct runs *runs)
{
    return runs->standing.findings.items[0]->since;
}

TEST(a_finding_that_stands_keeps_its_since_and_is_raised_again_only_for_the_other_outputs)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_FOREIGN, "odd \xff%\n");
    assert_string_equal(round_after(runs, 0), "raised odd \xff%\n");

    for (int i = 0; i < 3; i++) {
        restart(runs);
        add(runs, FINDING_DIR_FOREIGN, "odd \xff%\n");
        assert_string_equal(round_after(runs, 86400), "");
        assert_int_equal(since_of_first(runs), EPOCH);
        assert_int_equal(runs->raised, 1);
    }
    assert_string_equal(round_after(runs, 10), "cleared odd \xff%\n");
}

TEST(what_happened_while_the_daemon_was_down_is_recorded_as_such)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_FOREIGN, "gone");
    add(runs, FINDING_SPACE_LOW, "worse");
    runs->fresh.broker_state = BROKER_SERVING;
    round_after(runs, 0);

    restart(runs);
    add(runs, FINDING_SPACE_LOW, "worse")->severity = SEVERITY_CRITICAL;
    add(runs, FINDING_INODES_LOW, "new");
    runs->fresh.broker_state = BROKER_STOPPED;
    assert_string_equal(round_after(runs, 60), "broker stopped?, changed worse?, raised new, cleared gone?");
}

TEST(a_broker_state_is_recorded_only_when_it_differs_from_the_last_that_was_known)
{
    static const enum broker_state states[] = {BROKER_STARTING, BROKER_NOT_KNOWN, BROKER_STARTING, BROKER_SERVING};
    static const char *const expected[] = {"broker starting", "", "", "broker serving"};
    struct runs *runs = new_runs();
    for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
        runs->fresh.broker_state = states[i];
        assert_string_equal(round_after(runs, 10), expected[i]);
    }

    restart(runs);
    runs->fresh.broker_state = BROKER_SERVING;
    assert_string_equal(round_after(runs, 10), "");
}

TEST(a_finding_waits_for_its_source_through_any_number_of_restarts)
{
    static const struct {
        enum finding_id id;
        unsigned missing;
    } cases[] = {{FINDING_CONNECT_TASK_FAILED, SECTION_CONNECT},
                 {FINDING_DIR_FOREIGN, SECTION_DIR},
                 {FINDING_DIR_FOREIGN, SECTION_CONFIG}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct runs *runs = new_runs();
        add(runs, cases[i].id, "stays");
        round_after(runs, 0);

        runs->known &= ~cases[i].missing;
        for (int restarts = 0; restarts < 2; restarts++) {
            restart(runs);
            assert_string_equal(round_after(runs, 10), "");
            assert_string_equal(round_after(runs, 86400), "");
            assert_int_equal(runs->standing.findings.count, 0);
        }

        runs->known |= cases[i].missing;
        add(runs, cases[i].id, "stays");
        assert_string_equal(round_after(runs, 10), "");
        assert_int_equal(since_of_first(runs), EPOCH);
    }
}

TEST(nothing_is_taken_to_be_gone_before_the_second_checks_are_in)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_OFFLINE, "a");
    round_after(runs, 0);

    restart(runs);
    runs->is_unsettled = true;
    assert_string_equal(round_after(runs, 10), "");
    runs->is_unsettled = false;
    assert_string_equal(round_after(runs, 10), "cleared a?");
}

TEST(a_finding_that_takes_time_to_raise_is_given_that_time)
{
    static const enum finding_id ids[] = {FINDING_PORT_IN_USE, FINDING_CONNECT_UNASSIGNED, FINDING_REPORT_UNDELIVERED};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        struct runs *runs = new_runs();
        add(runs, ids[i], "stays");
        add(runs, ids[i], "goes");
        round_after(runs, 0);

        restart(runs);
        assert_string_equal(round_after(runs, 10), "");
        add(runs, ids[i], "stays");
        assert_string_equal(round_after(runs, TIMELINE_PATIENCE_S - 1), "");
        assert_int_equal(since_of_first(runs), EPOCH);
        add(runs, ids[i], "stays");
        assert_string_equal(round_after(runs, 1), "cleared goes?");
    }
}

TEST(a_since_never_lies_ahead_of_a_clock_that_was_set_back)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_FOREIGN, "a");
    round_after(runs, 0);

    restart(runs);
    runs->date_s = EPOCH - 5000;
    add(runs, FINDING_DIR_FOREIGN, "a");
    assert_string_equal(round_after(runs, 0), "");
    assert_int_equal(since_of_first(runs), EPOCH - 5000);
}

TEST(a_file_that_is_read_late_still_gives_the_old_since)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_FOREIGN, "old");
    round_after(runs, 0);

    stop(runs);
    add(runs, FINDING_DIR_FOREIGN, "old");
    add(runs, FINDING_SPACE_LOW, "new");
    make_report(runs, 100);

    timeline_resume(&runs->timeline, runs->stored);
    add(runs, FINDING_DIR_FOREIGN, "old");
    add(runs, FINDING_SPACE_LOW, "new");
    assert_string_equal(round_after(runs, 100), "raised new");
    assert_int_equal(report_find(&runs->standing, FINDING_DIR_FOREIGN, "old")->since, EPOCH);
    assert_int_equal(report_find(&runs->standing, FINDING_SPACE_LOW, "new")->since, EPOCH + 100);
}

TEST(a_write_that_got_through_unnoticed_is_not_repeated)
{
    struct runs *runs = new_runs();
    add(runs, FINDING_DIR_FOREIGN, "a");
    make_report(runs, 0);
    store(runs);

    assert_string_equal(round_after(runs, 10), "raised a, cleared a");
}

TEST(the_stored_timeline_is_bounded_and_keeps_the_newest)
{
    struct runs *runs = new_runs();
    const char *longest = repeated("\xff", 4096);
    for (int i = 0; i < 2 * TIMELINE_MAX_EVENTS; i++)
        add(runs, FINDING_CONNECT_TASK_FAILED, pool_printf(scratch, "%04d%s", i, longest))->message = longest;
    make_report(runs, 0);
    assert_int_equal(json_array_size(runs->timeline.events), TIMELINE_MAX_EVENTS);
    store(runs);

    runs->fresh.broker_state = BROKER_STOPPED;
    runs->known = 0;
    round_after(runs, 10);
    cleanup(events_read_done) struct events_read events = {0};
    timeline_read_events(runs->stored, &events);
    assert_int_equal(events.all.count, TIMELINE_MAX_EVENTS);
    assert_true(events.all.items[TIMELINE_MAX_EVENTS - 1].is_of_broker && timeline_is_sound(runs->stored));
    assert_in_range(json_dumpb(runs->stored, NULL, 0, JSON_INDENT(1)), 1 << 20, 8 << 20);
}
