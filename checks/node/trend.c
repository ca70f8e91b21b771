#include <kwarden/trend.h>

#include <math.h>
#include <sys/param.h>

#define STRETCHES 4

/*
 * A forecast reaches only so many times as far as the climb was observed. The first tooth that is seen looks like any
 * climb, and this keeps it quiet unless it takes more than an eighth of what is left.
 */
#define REACH 8
#define REACH_ONCE_MADE 10

/* One earlier tooth may have been a clean-up by hand, so it does not silence a climb that is this near the end. */
#define URGENT_S (4 * 3600)

#define LONGEST_GAP_BUCKETS 30

/* A filesystem that changes its size by more than this has been grown or replaced. XFS's count of inodes drifts. */
#define RESIZE_SHARE 0.1

/* `age` 0 is the latest closed bucket. */
static const struct trend_bucket *bucket_at(const struct trend *trend, size_t age)
{
    return &trend->ring[(trend->count - 1 - age) % TREND_BUCKETS];
}

static size_t buckets_kept(const struct trend *trend)
{
    return MIN(trend->count, TREND_BUCKETS);
}

static struct trend_bucket extremes(const struct trend *trend, size_t age, size_t length)
{
    struct trend_bucket all = *bucket_at(trend, age);
    for (size_t i = age + 1; i < age + length; i++)
        all = (struct trend_bucket){MIN(all.low, bucket_at(trend, i)->low), MAX(all.high, bucket_at(trend, i)->high)};
    return all;
}

/* How often, before a climb to `low`, about as little was free, and much of it came back. */
static unsigned earlier_teeth(const struct trend *trend, size_t climb_buckets, double low, double climb)
{
    unsigned teeth = 0;
    bool is_down = false;
    for (size_t age = buckets_kept(trend); age-- > climb_buckets - 1;) {
        const struct trend_bucket *bucket = bucket_at(trend, age);
        if (is_down && bucket->high >= low + climb / 2) {
            teeth++;
            is_down = false;
        }
        is_down |= bucket->low <= low + climb / 4;
    }
    return teeth;
}

/* How often, before a climb, half as much came back. On top of a slower climb, every tooth leads to a new low. */
static unsigned earlier_returns(const struct trend *trend, size_t climb_buckets, double climb)
{
    unsigned returns = 0;
    float low = INFINITY;
    for (size_t age = buckets_kept(trend); age-- > climb_buckets - 1;) {
        const struct trend_bucket *bucket = bucket_at(trend, age);
        if (bucket->high >= low + climb / 2) {
            returns++;
            low = bucket->high;
        } else {
            low = MIN(low, bucket->low);
        }
    }
    return returns;
}

/* Teeth that turned elsewhere vouch for this one only while there is room for as much again. */
static bool is_a_tooth(const struct trend *trend, size_t climb_buckets, double low, double climb, double seconds_left)
{
    unsigned needed = seconds_left < URGENT_S ? 2 : 1;
    return earlier_teeth(trend, climb_buckets, low, climb) >= needed ||
           (low > climb && earlier_returns(trend, climb_buckets, climb) >= 2);
}

static struct forecast forecast_from(const struct trend *trend, size_t stretch, unsigned reach)
{
    double low = extremes(trend, 0, stretch).low, later = low, least_step = 1;
    for (size_t i = 1; i < STRETCHES; i++) {
        double earlier = extremes(trend, i * stretch, stretch).low;
        least_step = MIN(least_step, earlier - later);
        later = earlier;
    }
    if (least_step <= 0)
        return (struct forecast){0};

    /* One large step among small ones is something that was copied in, and is over. */
    double step = MIN((later - low) / (STRETCHES - 1), 2 * least_step);
    unsigned observed_s = (unsigned)(STRETCHES * stretch * TREND_BUCKET_S);
    double rate = step * STRETCHES / observed_s, seconds_left = low / rate;
    if (seconds_left > (double)reach * observed_s ||
        is_a_tooth(trend, STRETCHES * stretch, low, STRETCHES * step, seconds_left))
        return (struct forecast){0};
    return (struct forecast){seconds_left, rate * trend->total, observed_s};
}

static void make_forecast(struct trend *trend)
{
    static const size_t stretches[] = {1, 2, 3, 4, 6, 8, 11, 15, 23, 30, 45, 90, 180, TREND_BUCKETS / STRETCHES};
    unsigned reach = trend->forecast.loss_per_second > 0 ? REACH_ONCE_MADE : REACH;
    trend->forecast = (struct forecast){0};
    for (size_t i = 0; i < ARRAY_SIZE(stretches) && STRETCHES * stretches[i] <= buckets_kept(trend); i++) {
        struct forecast forecast = forecast_from(trend, stretches[i], reach);
        float void_above = extremes(trend, 0, STRETCHES * stretches[i]).high;
        bool was_undone = extremes(trend, 0, stretches[i]).high >= void_above;
        if (forecast.loss_per_second > 0 && !was_undone &&
            (trend->forecast.loss_per_second == 0 || forecast.seconds_left < trend->forecast.seconds_left)) {
            trend->forecast = forecast;
            trend->void_above = void_above;
        }
    }
}

/*
 * Buckets without a sample stay level, because a line to the next sample would make a climb out of one step. Only a
 * pause in the middle of a climb, as when the disk hung, gets the line, so that the forecast outlasts it.
 */
static void close_buckets(struct trend *trend, uint64_t count, float next_share)
{
    bool is_pause = trend->forecast.loss_per_second > 0 && count > 2 * trend->latest_stride;
    float goal = is_pause ? next_share : trend->open.low;
    trend->latest_stride = count;
    for (uint64_t left = count; left > 0; left--) {
        trend->ring[trend->count++ % TREND_BUCKETS] = trend->open;
        trend->open.low = trend->open.high = trend->open.low + (goal - trend->open.low) / (float)left;
    }
}

bool trend_has_lapsed(const struct trend *trend, uint64_t now_s)
{
    return now_s / TREND_BUCKET_S - trend->number > LONGEST_GAP_BUCKETS;
}

struct forecast trend_add(struct trend *trend, uint64_t now_s, uint64_t free, uint64_t total)
{
    uint64_t number = now_s / TREND_BUCKET_S;
    double resize = trend->total * RESIZE_SHARE;
    if (total == 0)
        return (struct forecast){0};

    bool starts_over = trend_has_lapsed(trend, now_s) || (double)total > trend->total + resize ||
                       (double)total < trend->total - resize;
    if (starts_over) {
        trend->count = 0;
        trend->total = (double)total;
        trend->forecast = (struct forecast){0};
    }

    float share = (float)((double)free / trend->total);
    if (starts_over || number != trend->number) {
        close_buckets(trend, starts_over ? 0 : number - trend->number, share);
        make_forecast(trend);
        trend->number = number;
        trend->open = (struct trend_bucket){share, share};
    }
    trend->open = (struct trend_bucket){MIN(trend->open.low, share), MAX(trend->open.high, share)};
    if (share > trend->void_above)
        trend->forecast = (struct forecast){0};
    return trend->forecast;
}
