#include "harness.h"

#include <kwarden/healing.h>

#define SECOND INT64_C(1000)
#define START (INT64_C(1700000000) * SECOND)

/* One connector with one task. */
struct ward {
    struct healing_policy policy;
    struct ledger ledger;
    struct connector_fact connector;
    struct trouble_fact trouble;
    enum database_state database;
    int64_t now_ms;
    uint32_t chance;
};

static void ward_done(void *ward)
{
    ledger_done(&((struct ward *)ward)->ledger);
}

static struct ward *ward_with(enum cause_kind kind)
{
    struct ward *ward = scratch_object(sizeof(*ward), ward_done);
    *ward = (struct ward){
        .policy = {HEAL_TRANSIENT, .backoff_ms = 10 * SECOND, .backoff_max_ms = 600 * SECOND, .stable_ms = 600 * SECOND,
                   .per_minute = 10},
        .connector = {"orders", .state = WORK_RUNNING},
        .trouble = {.state = WORK_FAILED, .is_on_own_worker = true, .cause = {kind, .awaits_database = true}},
        .now_ms = START,
    };
    return ward;
}

/* As the daemon does, once a second. Returns how many restarts that made. */
static unsigned watch(struct ward *ward, int64_t seconds)
{
    struct connect_facts facts = {.connectors = {.items = &ward->connector, .count = 1},
                                  .troubles = {.items = &ward->trouble, .count = ward->trouble.state != WORK_RUNNING}};
    unsigned restarts = 0;
    for (; seconds > 0; seconds--, ward->now_ms += SECOND) {
        bool asks = ledger_wants_database(&ward->ledger, &ward->policy, "orders", &ward->trouble, ward->now_ms);
        ward->trouble.database = asks ? ward->database : DATABASE_NOT_ASKED;
        ledger_observe(&ward->ledger, &ward->policy, &facts, ward->now_ms);
        for (; ledger_next(&ward->ledger, &ward->policy, &facts, ward->now_ms); restarts++)
            ledger_book(&ward->ledger, &ward->policy, "orders", &ward->trouble, ward->now_ms, ward->chance);
    }
    return restarts;
}

static int seconds_to_restart(struct ward *ward)
{
    int seconds = 1;
    while (watch(ward, 1) == 0 && seconds < 10000)
        seconds++;
    return seconds;
}

static void run_well(struct ward *ward, int64_t seconds)
{
    ward->trouble.state = WORK_RUNNING;
    assert_int_equal(watch(ward, seconds), 0);
    ward->trouble.state = WORK_FAILED;
}

TEST(test_the_pause_doubles_up_to_its_cap_and_stays_there)
{
    static const int pauses[] = {1, 10, 20, 40, 80, 160, 320};
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    for (size_t i = 0; i < 80; i++)
        assert_int_equal(seconds_to_restart(ward), i < ARRAY_SIZE(pauses) ? pauses[i] : 600);
}

TEST(test_jitter_takes_off_at_most_a_quarter)
{
    uint64_t seed = 1;
    int shortest = 600;
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    watch(ward, 2000);
    seconds_to_restart(ward);
    for (int i = 0; i < 50; i++) {
        ward->chance = next_random(&seed);
        int seconds = seconds_to_restart(ward);
        assert_in_range(seconds, 450, 600);
        shortest = seconds < shortest ? seconds : shortest;
    }
    assert_true(shortest < 500);
}

TEST(test_each_mode_restarts_only_its_causes)
{
    static const unsigned in_a_day[][3] = {
        [HEAL_TRANSIENT] = {[CAUSE_TRANSIENT] = 149}, [HEAL_ALL] = {[CAUSE_UNKNOWN] = 3, [CAUSE_TRANSIENT] = 149}};
    for (enum healing_mode mode = HEAL_NOTHING; mode <= HEAL_ALL; mode++) {
        for (enum cause_kind kind = CAUSE_UNKNOWN; kind <= CAUSE_PERMANENT; kind++) {
            struct ward *ward = ward_with(kind);
            ward->policy.mode = mode;
            assert_int_equal(watch(ward, 86400), in_a_day[mode][kind]);
        }
    }
}

TEST(test_nothing_paused_stopped_unassigned_or_elsewhere_is_restarted)
{
    struct ward *wards[5];
    for (size_t i = 0; i < ARRAY_SIZE(wards); i++)
        wards[i] = ward_with(CAUSE_TRANSIENT);
    wards[0]->connector.state = WORK_PAUSED;
    wards[1]->connector.state = WORK_STOPPED;
    wards[2]->connector.name_is_cut = true;
    wards[3]->trouble.state = WORK_UNASSIGNED;
    wards[4]->trouble.is_on_own_worker = false;
    for (size_t i = 0; i < ARRAY_SIZE(wards); i++)
        assert_int_equal(watch(wards[i], 2000), 0);
}

TEST(test_the_count_begins_anew_only_after_a_stable_spell)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    assert_int_equal(watch(ward, 11), 2);
    run_well(ward, 599);
    assert_int_equal(watch(ward, 1), 1);
    assert_int_equal(seconds_to_restart(ward), 40);
    run_well(ward, 600);
    assert_int_equal(watch(ward, 1), 1);
    assert_int_equal(seconds_to_restart(ward), 10);
}

TEST(test_the_return_of_the_database_ends_the_pause_after_each_outage)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    ward->policy.backoff_ms = 600 * SECOND;
    for (int outage = 0; outage < 3; outage++) {
        ward->database = DATABASE_DOWN;
        assert_int_equal(watch(ward, 100), 0);
        ward->database = DATABASE_UP;
        assert_int_equal(watch(ward, 1), 1);

        /* The worker's status can lag behind a restart. */
        watch(ward, outage);
        run_well(ward, outage);
    }
}

TEST(test_a_database_that_seems_down_for_ever_gets_a_try_at_the_cap)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    ward->database = DATABASE_DOWN;
    assert_int_equal(watch(ward, 6001), 10);
    ward->database = DATABASE_UP;
    assert_int_equal(watch(ward, 1), 1);
}

TEST(test_a_task_that_crashes_its_database_falls_back_to_the_pauses)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    unsigned restarts = 0;
    while (ward->now_ms < START + 3600 * SECOND) {
        ward->database = ward->database == DATABASE_DOWN ? DATABASE_UP : DATABASE_DOWN;
        restarts += watch(ward, 5);
    }
    assert_in_range(restarts, 6, 13);
}

TEST(test_a_date_that_is_set_back_costs_at_most_the_cap)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    watch(ward, 1);
    ward->now_ms -= 86400 * SECOND;
    assert_in_range(seconds_to_restart(ward), 1, 601);
}

TEST(test_the_count_and_the_pause_survive_in_json)
{
    struct ward *before = ward_with(CAUSE_TRANSIENT), *after = ward_with(CAUSE_TRANSIENT);
    assert_int_equal(watch(before, 31), 3);
    cleanup(json_decrefp) json_t *document = ledger_to_json(&before->ledger);
    after->now_ms = before->now_ms;
    ledger_from_json(document, after->now_ms, &after->ledger);
    assert_int_equal(seconds_to_restart(after), 40);
    assert_int_equal(seconds_to_restart(after), 80);
}

TEST(test_an_unknown_cause_has_its_tries_whatever_was_restarted_before_and_between)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    ward->policy.mode = HEAL_ALL;
    assert_int_equal(watch(ward, 100), 4);
    ward->trouble.cause.kind = CAUSE_UNKNOWN;
    assert_int_equal(watch(ward, 86400), 3);
    ward->trouble.cause.kind = CAUSE_TRANSIENT;
    assert_int_equal(watch(ward, 1), 1);
    ward->trouble.cause.kind = CAUSE_UNKNOWN;
    assert_int_equal(watch(ward, 86400), 0);
}

TEST(test_a_try_that_did_not_happen_is_given_back)
{
    struct ward *ward = ward_with(CAUSE_UNKNOWN);
    ward->policy.mode = HEAL_ALL;
    assert_int_equal(watch(ward, 1), 1);
    ledger_cancel(&ward->ledger, "orders", &ward->trouble, ward->now_ms);
    assert_int_equal(watch(ward, 86400), 3);
}

static unsigned tries_left_by(const json_t *document)
{
    struct ward *ward = ward_with(CAUSE_UNKNOWN);
    ward->policy.mode = HEAL_ALL;
    ledger_from_json(document, ward->now_ms, &ward->ledger);
    return watch(ward, 86400);
}

TEST(test_the_tries_survive_in_json_and_without_their_field_every_restart_was_one)
{
    struct ward *ward = ward_with(CAUSE_TRANSIENT);
    ward->policy.mode = HEAL_ALL;
    assert_int_equal(watch(ward, 1), 1);
    ward->trouble.cause.kind = CAUSE_UNKNOWN;
    seconds_to_restart(ward);

    cleanup(json_decrefp) json_t *document = ledger_to_json(&ward->ledger);
    assert_int_equal(tries_left_by(document), 2);
    json_object_del(json_array_get(json_object_get(document, "tasks"), 0), "tries");
    assert_int_equal(tries_left_by(document), 1);
}
