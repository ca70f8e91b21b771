#include "harness.h"

#include <kwarden/usage.h>

#include <math.h>

#define HOUR INT64_C(3600)
#define TOTAL 1e12
#define SAMPLE_S 60
#define HOURS_TO_FULL 80.0

/* A host whose disk fills at a steady rate, whether or not a daemon watches. */
struct host {
    struct usage usage;
    struct moment now;
    int64_t age_s;
    const char *fs_id;
    double total;
};

static void done(void *object)
{
    usage_done(&((struct host *)object)->usage);
}

static void pass(struct host *host, int64_t seconds)
{
    host->now.uptime_s += (uint64_t)seconds;
    host->now.date_s += seconds;
    host->age_s += seconds;
}

static struct forecast sample(struct host *host)
{
    double free = TOTAL * (1 - (double)host->age_s / HOUR / HOURS_TO_FULL);
    struct dir_usage *dir = usage_of(&host->usage, "/d", host->fs_id, host->now.uptime_s);
    return trend_add(&dir->bytes, host->now.uptime_s, (uint64_t)free, (uint64_t)host->total);
}

static struct host *watched_for(int64_t hours)
{
    struct host *host = scratch_object(sizeof(*host), done);
    *host = (struct host){.now = {"first boot", 1000, 1700000000}, .fs_id = "one", .total = TOTAL};
    for (; host->age_s < hours * HOUR; pass(host, SAMPLE_S))
        sample(host);
    return host;
}

/* Through text, as the file is. */
static const char *stop(struct host *host)
{
    cleanup(json_decrefp) json_t *stored = json_object();
    usage_store(&host->usage, &host->now, stored);
    usage_done(&host->usage);
    host->usage = (struct usage){0};
    return pool_adopt(scratch, json_dumps(stored, 0));
}

static void start(struct host *host, const char *text)
{
    cleanup(json_decrefp) json_t *stored = json_loads(text, 0, NULL);
    struct dir_usage *dir = scratch_object(sizeof(*dir), NULL);
    for (size_t i = 0; i < usage_stored_count(stored); i++)
        if (usage_read(stored, i, &host->now, dir))
            usage_adopt(&host->usage, dir);
}

static bool forecasts_well(struct host *host)
{
    struct forecast forecast = sample(host);
    double left_s = HOURS_TO_FULL * HOUR - (double)host->age_s;
    if (forecast.loss_per_second > 0 && fabs(forecast.seconds_left / left_s - 1) > 0.25)
        FAIL("%.0f s are forecast and %.0f s are left, at an uptime of %.0f s", forecast.seconds_left, left_s,
             (double)host->now.uptime_s);
    return forecast.loss_per_second > 0;
}

TEST(a_restart_changes_no_forecast_also_after_the_ring_has_gone_round)
{
    struct host *steady = watched_for(50), *restarted = watched_for(50);
    start(restarted, stop(restarted));
    for (int i = 0; i < 120; i++) {
        struct forecast a = sample(steady), b = sample(restarted);
        assert_true(a.loss_per_second > 0 && a.loss_per_second == b.loss_per_second &&
                    a.seconds_left == b.seconds_left);
        pass(steady, SAMPLE_S);
        pass(restarted, SAMPLE_S);
    }
    assert_in_range(strlen(stop(restarted)), 22 << 10, 24 << 10);
}

TEST(a_forecast_outlasts_a_gap_of_under_an_hour_whatever_the_clocks_did)
{
    static const struct {
        const char *name;
        int64_t gap_s, date_jump_s;
        uint64_t new_uptime_s; /* 0 for the same boot. */
        bool is_kept;
    } cases[] = {
        {"a restart", 10, 0, 0, true},
        {"a long pause", 3400, 0, 0, true},
        {"too long a pause", 4000, 0, 0, false},
        {"a date that jumped ahead", 10, 1000 * HOUR, 0, true},
        {"a date that hides the pause", 4000, -4000, 0, false},
        {"a reboot", 900, 0, 30, true},
        {"a move to a host that has been up for long", 60, 0, 5000 * HOUR, true},
        {"a boot with the date not yet set", 300, -1600000000, 30, true},
        {"such a boot long ago", 2 * HOUR, -1600000000, 2 * HOUR, false},
        {"a day without power", 24 * HOUR, 0, 30, false},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct host *host = watched_for(12);
        const char *text = stop(host);
        pass(host, cases[i].gap_s);
        host->now.date_s += cases[i].date_jump_s;
        if (cases[i].new_uptime_s)
            host->now = (struct moment){"second boot", cases[i].new_uptime_s, host->now.date_s};
        start(host, text);

        /* The daemon may be restarted again before it has a sample. */
        start(host, stop(host));
        for (int minute = 0; minute < 30; minute++, pass(host, SAMPLE_S))
            if (forecasts_well(host) != cases[i].is_kept)
                FAIL("%s, after %d min", cases[i].name, minute);
    }
}

TEST(another_filesystem_or_another_size_starts_over)
{
    struct host *replaced = watched_for(12), *grown = watched_for(12);
    start(replaced, stop(replaced));
    start(grown, stop(grown));
    replaced->fs_id = "two";
    grown->total *= 1.5;
    assert_false(forecasts_well(replaced));
    assert_false(forecasts_well(grown));

    /* It was only mounted late. */
    pass(replaced, 600);
    replaced->fs_id = "one";
    assert_true(forecasts_well(replaced));
}

TEST(dirs_that_are_no_longer_sampled_are_forgotten_and_their_number_is_bounded)
{
    struct host *host = watched_for(1);
    for (size_t i = 0; i < 2 * USAGE_MAX_DIRS; i++) {
        host->fs_id = pool_printf(scratch, "%zu", i);
        sample(host);
    }
    assert_int_equal(host->usage.dirs.count, USAGE_MAX_DIRS);
    assert_true(usage_is_worth_storing(&host->usage));

    pass(host, 2 * HOUR);
    sample(host);
    assert_int_equal(host->usage.dirs.count, 1);
}

TEST(stored_numbers_that_make_no_sense_are_refused)
{
    static const char *const changes[] = {"{\"buckets\": \"7fc000007fc00000\"}",
                                          "{\"buckets\": \"bf800000bf800000\"}",
                                          "{\"buckets\": \"\"}",
                                          "{\"buckets\": \"3f00000z3f000000\"}",
                                          "{\"loss_per_second\": 1e300}",
                                          "{\"seconds_left\": -1}",
                                          "{\"number\": 999999999}",
                                          "{\"total\": \"large\"}"};
    struct host *host = watched_for(1);
    struct dir_usage *dir = scratch_object(sizeof(*dir), NULL);
    const char *text = stop(host);
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
        cleanup(json_decrefp) json_t *stored = json_loads(text, 0, NULL), *change = json_loads(changes[i], 0, NULL);
        assert_true(usage_read(stored, 0, &host->now, dir));
        json_object_update(json_object_get(json_array_get(json_object_get(stored, "dirs"), 0), "bytes"), change);
        assert_false(usage_read(stored, 0, &host->now, dir));
    }
}
