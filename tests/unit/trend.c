#include "harness.h"

#include <kwarden/trend.h>

#include <sys/param.h>

#define MINUTE UINT64_C(60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define TOTAL UINT64_C(1000000000000)
#define SAMPLE_S 20
#define NEVER UINT64_MAX

/* What happens to the free share of a disk. */
struct course {
    double free;
    double tooth; /* Taken in each period, and given back at its end. */
    uint64_t period_s;
    double loss_per_hour; /* From `from_s` on. */
    double step;          /* Taken once, at `from_s`. */
    uint64_t from_s;
};

struct disk {
    struct trend trend;
    uint64_t now_s;
    struct forecast forecast;
};

static struct disk *new_disk(void)
{
    return scratch_object(sizeof(struct disk), NULL);
}

static double free_at(const struct course *course, uint64_t time_s)
{
    double free = course->free;
    if (course->period_s)
        free -= course->tooth * (double)(time_s % course->period_s) / (double)course->period_s;
    if (time_s >= course->from_s)
        free -= course->step + course->loss_per_hour * (double)(time_s - course->from_s) / HOUR;
    return MAX(free, 0);
}

static struct forecast sample(struct disk *disk, double free, uint64_t total)
{
    disk->forecast = trend_add(&disk->trend, disk->now_s, (uint64_t)(free * (double)total), total);
    disk->now_s += SAMPLE_S;
    return disk->forecast;
}

/* Returns when the first forecast came that gives less time than `within_s`, or NEVER. */
static uint64_t follow(struct disk *disk, struct course course, uint64_t until_s, uint64_t within_s)
{
    while (disk->now_s < until_s) {
        struct forecast forecast = sample(disk, free_at(&course, disk->now_s), TOTAL);
        if (forecast.loss_per_second > 0 && forecast.seconds_left < (double)within_s)
            return disk->now_s;
    }
    return NEVER;
}

static struct disk *climbing_disk(void)
{
    struct disk *disk = new_disk();
    assert_int_not_equal(follow(disk, (struct course){.free = 0.5, .loss_per_hour = 0.1}, DAY, DAY), NEVER);
    return disk;
}

static const uint64_t periods[] = {MINUTE, 5 * MINUTE, 7 * MINUTE + 11, 31 * MINUTE, HOUR, 6 * HOUR, 17 * HOUR, DAY};

TEST(test_a_disk_that_stays_as_it_is_or_empties_has_no_forecast)
{
    assert_int_equal(follow(new_disk(), (struct course){.free = 0.01}, 3 * DAY, NEVER), NEVER);
    assert_int_equal(follow(new_disk(), (struct course){.free = 0.1, .loss_per_hour = -0.01}, 3 * DAY, NEVER), NEVER);
}

TEST(test_a_steady_sawtooth_of_under_an_eighth_of_the_free_space_is_quiet_from_its_first_tooth)
{
    for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
        struct course course = {.free = 0.5, .tooth = 0.05, .period_s = periods[i]};
        uint64_t warned_s = follow(new_disk(), course, 5 * DAY, DAY);
        if (warned_s != NEVER)
            FAIL("A period of %ju s warns after %ju s.", (uintmax_t)periods[i], (uintmax_t)warned_s);
    }
}

TEST(test_a_steady_sawtooth_of_half_the_free_space_is_quiet_after_two_teeth)
{
    for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
        struct disk *disk = new_disk();
        struct course course = {.free = 0.6, .tooth = 0.3, .period_s = periods[i]};
        follow(disk, course, 2 * periods[i], 0);
        uint64_t warned_s = follow(disk, course, 5 * DAY, DAY);
        if (warned_s != NEVER)
            FAIL("A period of %ju s warns after %ju s.", (uintmax_t)periods[i], (uintmax_t)warned_s);
    }
}

TEST(test_a_slow_climb_warns_a_day_ahead_and_is_critical_four_hours_ahead)
{
    struct disk *disk = new_disk();
    struct course course = {.free = 0.6, .loss_per_hour = 0.01};
    uint64_t full_s = 60 * HOUR;
    assert_in_range(full_s - follow(disk, course, full_s, DAY), DAY - 10 * MINUTE, DAY + 10 * MINUTE);
    assert_float_equal(disk->forecast.loss_per_second * HOUR / TOTAL, 0.01, 0.0001);
    assert_in_range(full_s - follow(disk, course, full_s, 4 * HOUR), 4 * HOUR - 10 * MINUTE, 4 * HOUR + 10 * MINUTE);
}

TEST(test_a_sudden_climb_is_critical_within_half_an_hour)
{
    struct course course = {.free = 0.6, .loss_per_hour = 0.2, .from_s = 3 * DAY};
    assert_in_range(follow(new_disk(), course, 4 * DAY, 4 * HOUR), 3 * DAY + 1, 3 * DAY + 30 * MINUTE);
}

TEST(test_a_climb_beneath_a_sawtooth_warns_at_least_20_hours_before_a_tooth_fills_the_disk)
{
    for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
        struct course course = {
            .free = 0.65, .tooth = 0.05, .period_s = periods[i], .loss_per_hour = 0.01, .from_s = 2 * DAY};
        uint64_t full_s = course.from_s + 60 * HOUR, warned_s = follow(new_disk(), course, full_s, DAY);
        if (warned_s < course.from_s || warned_s > full_s - 20 * HOUR)
            FAIL("A period of %ju s warns after %ju s.", (uintmax_t)periods[i], (uintmax_t)warned_s);
    }
}

TEST(test_one_step_is_no_climb_even_on_a_disk_that_creeps)
{
    struct course step = {.free = 0.6, .step = 0.5, .from_s = 5 * HOUR};
    assert_int_equal(follow(new_disk(), step, 3 * DAY, NEVER), NEVER);

    struct disk *disk = new_disk();
    assert_int_equal(follow(disk, (struct course){.free = 0.6, .loss_per_hour = 0.0001}, 5 * HOUR, DAY), NEVER);
    assert_int_equal(follow(disk, (struct course){.free = 0.1, .loss_per_hour = 0.0001}, 3 * DAY, DAY), NEVER);
}

TEST(test_a_forecast_ends_as_soon_as_the_climb_is_undone)
{
    assert_true(sample(climbing_disk(), 0.6, TOTAL).loss_per_second == 0);
}

TEST(test_a_forecast_ends_within_an_hour_once_the_climb_has_stopped)
{
    struct disk *disk = climbing_disk();
    struct course level = {.free = disk->trend.open.low};
    follow(disk, level, disk->now_s + HOUR, 0);
    assert_int_equal(follow(disk, level, 3 * DAY, DAY), NEVER);
}

TEST(test_a_resize_or_a_long_gap_starts_over_and_a_drift_or_a_short_gap_does_not)
{
    assert_true(sample(climbing_disk(), 0.2, 2 * TOTAL).loss_per_second == 0);
    assert_true(sample(climbing_disk(), 0.43, TOTAL + TOTAL / 100).loss_per_second > 0);

    struct disk *disk = climbing_disk();
    disk->now_s += 30 * MINUTE;
    assert_true(sample(disk, 0.39, TOTAL).loss_per_second > 0);
    disk->now_s += 2 * HOUR;
    assert_true(sample(disk, 0.19, TOTAL).loss_per_second == 0);
}

TEST(test_a_total_of_zero_has_no_forecast)
{
    assert_true(sample(climbing_disk(), 0, 0).loss_per_second == 0);
}
