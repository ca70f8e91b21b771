/*
 * Time to full. Kafka's use of a disk is a sawtooth, so only its peaks count: a climb is four stretches of time, each
 * with a higher peak than the one before, that lead to where no earlier tooth has been. No I/O and no clock.
 */
#pragma once

#include <kwarden/snapshot.h>

#define TREND_BUCKET_S 120
#define TREND_BUCKETS 1440 /* Two days. */

struct trend_bucket {
    float low, high; /* Of the share that was free. */
};

/* All zeros has seen nothing yet. */
struct trend {
    struct trend_bucket ring[TREND_BUCKETS];
    size_t count;    /* How many buckets were ever closed. */
    uint64_t number; /* Of the open bucket, in TREND_BUCKET_S of the clock. It wraps if that was before this boot. */
    struct trend_bucket open;
    uint64_t latest_stride; /* How many buckets were last closed at once. */
    double total;
    struct forecast forecast;
    float void_above; /* More than this is free only once the climb has been undone. */
};

/* Whether its latest sample is so old that the next one starts it over. */
bool trend_has_lapsed(const struct trend *trend, uint64_t now_s);

/* Takes a sample, and returns the forecast. `now_s` is from a clock that never jumps. */
struct forecast trend_add(struct trend *trend, uint64_t now_s, uint64_t free, uint64_t total);
