#include <kwarden/json_bytes.h>
#include <kwarden/usage.h>

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* A share is stored as the bits of its float, in hex. So a forecast goes on exactly where it was. */
#define DIGITS_OF_A_SHARE 8
#define DIGITS_OF_A_BUCKET ((size_t)2 * DIGITS_OF_A_SHARE)
static const char digits[] = "0123456789abcdef";

/* Bounds for stored numbers. A share is of the size that the filesystem first had, so it can be above 1. */
#define MOST_SHARE 16
#define MOST_TOTAL 1e19
#define MOST_LOSS_PER_SECOND 1e15
#define MOST_SECONDS 4e9
#define MOST_DATE 1e12

static uint64_t key_of(const char *path, const char *fs_id)
{
    cleanup(free_pointer) char *both = xasprintf("%s %s", fs_id, path);
    return text_digest(both);
}

static struct dir_usage *find(const struct usage *usage, uint64_t key)
{
    for (size_t i = 0; i < usage->dirs.count; i++)
        if (usage->dirs.items[i]->key == key)
            return usage->dirs.items[i];
    return NULL;
}

static void forget(struct usage *usage, size_t index)
{
    free(usage->dirs.items[index]);
    usage->dirs.items[index] = usage->dirs.items[--usage->dirs.count];
}

static struct dir_usage *add(struct usage *usage, uint64_t key)
{
    if (usage->dirs.count == USAGE_MAX_DIRS) {
        size_t shortest = 0;
        for (size_t i = 1; i < usage->dirs.count; i++)
            if (usage->dirs.items[i]->bytes.count < usage->dirs.items[shortest]->bytes.count)
                shortest = i;
        forget(usage, shortest);
    }

    struct dir_usage *dir = xcalloc(1, sizeof(*dir));
    dir->key = key;
    ARRAY_PUSH(usage->dirs, dir);
    return dir;
}

struct dir_usage *usage_of(struct usage *usage, const char *path, const char *fs_id, uint64_t now_s)
{
    uint64_t key = key_of(path, fs_id);
    for (size_t i = usage->dirs.count; i-- > 0;)
        if (usage->dirs.items[i]->key != key && trend_has_lapsed(&usage->dirs.items[i]->bytes, now_s))
            forget(usage, i);

    struct dir_usage *dir = find(usage, key);
    return dir ? dir : add(usage, key);
}

void usage_adopt(struct usage *usage, const struct dir_usage *earlier)
{
    struct dir_usage *dir = find(usage, earlier->key);
    if (!dir)
        dir = add(usage, earlier->key);
    if (earlier->bytes.count >= dir->bytes.count)
        *dir = *earlier;
}

bool usage_is_worth_storing(const struct usage *usage)
{
    for (size_t i = 0; i < usage->dirs.count; i++)
        if (usage->dirs.items[i]->bytes.count > 0)
            return true;
    return false;
}

void usage_done(struct usage *usage)
{
    while (usage->dirs.count > 0)
        forget(usage, 0);
    free(usage->dirs.items);
}

static void write_share(struct buffer *text, float share)
{
    uint32_t bits;
    memcpy(&bits, &share, sizeof(bits));
    for (int shift = 4 * (DIGITS_OF_A_SHARE - 1); shift >= 0; shift -= 4)
        buffer_append_char(text, digits[bits >> shift & 0xf]);
}

static void write_bucket(struct buffer *text, struct trend_bucket bucket)
{
    write_share(text, bucket.low);
    write_share(text, bucket.high);
}

/* The closed buckets from the oldest on, and then the open one. */
static json_t *json_of_trend(const struct trend *trend)
{
    cleanup(buffer_done) struct buffer buckets = {0};
    for (size_t i = trend->count - MIN(trend->count, TREND_BUCKETS); i < trend->count; i++)
        write_bucket(&buckets, trend->ring[i % TREND_BUCKETS]);
    write_bucket(&buckets, trend->open);
    return json_pack("{s:f, s:I, s:I, s:f, s:f, s:I, s:f, s:s}", "total", trend->total, "number",
                     (json_int_t)trend->number, "stride", (json_int_t)trend->latest_stride, "seconds_left",
                     trend->forecast.seconds_left, "loss_per_second", trend->forecast.loss_per_second, "observed",
                     (json_int_t)trend->forecast.observed_seconds, "void_above", (double)trend->void_above, "buckets",
                     buckets.data);
}

void usage_store(const struct usage *usage, const struct moment *now, json_t *stored)
{
    cleanup(pool_done) struct pool pool = {0};
    json_t *dirs = json_array();
    for (size_t i = 0; i < usage->dirs.count; i++) {
        const struct dir_usage *dir = usage->dirs.items[i];
        json_array_append_new(dirs,
                              json_pack("{s:s, s:o, s:o}", "key", pool_printf(&pool, "%016" PRIx64, dir->key), "bytes",
                                        json_of_trend(&dir->bytes), "inodes", json_of_trend(&dir->inodes)));
    }
    json_object_set_new(stored, "boot_id", json_string(now->boot_id));
    json_object_set_new(stored, "uptime", json_integer((json_int_t)now->uptime_s));
    json_object_set_new(stored, "time", json_integer(now->date_s));
    json_object_set_new(stored, "dirs", dirs);
}

static bool read_number(const json_t *object, const char *key, double least, double most, double *out)
{
    const json_t *value = json_object_get(object, key);
    *out = json_number_value(value);
    return json_is_number(value) && *out >= least && *out <= most;
}

static bool read_share(const char *text, float *out)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < DIGITS_OF_A_SHARE; i++)
        bits = bits << 4 | (uint32_t)(strchr(digits, text[i]) - digits);
    memcpy(out, &bits, sizeof(bits));
    return *out >= 0 && *out <= MOST_SHARE;
}

static bool read_buckets(const char *text, struct trend *out)
{
    size_t size = strlen(text), count = size / DIGITS_OF_A_BUCKET;
    if (strspn(text, digits) != size || size % DIGITS_OF_A_BUCKET != 0 || count < 1 || count > TREND_BUCKETS + 1)
        return false;

    out->count = count - 1;
    for (size_t i = 0; i < count; i++, text += DIGITS_OF_A_BUCKET) {
        struct trend_bucket *bucket = i < out->count ? &out->ring[i] : &out->open;
        if (!read_share(text, &bucket->low) || !read_share(text + DIGITS_OF_A_SHARE, &bucket->high))
            return false;
    }
    return true;
}

/* `shift_s` turns an uptime of then into one of now. The result is negative for a time before this boot. */
static bool read_trend(const json_t *object, int64_t shift_s, struct trend *out)
{
    double number, stride, observed, void_above;
    if (!read_number(object, "total", 0, MOST_TOTAL, &out->total) ||
        !read_number(object, "number", -MOST_SECONDS, MOST_SECONDS, &number) ||
        !read_number(object, "stride", 0, TREND_BUCKETS, &stride) ||
        !read_number(object, "seconds_left", 0, MOST_SECONDS, &out->forecast.seconds_left) ||
        !read_number(object, "loss_per_second", 0, MOST_LOSS_PER_SECOND, &out->forecast.loss_per_second) ||
        !read_number(object, "observed", 0, MOST_SECONDS, &observed) ||
        !read_number(object, "void_above", 0, MOST_SHARE, &void_above) ||
        !read_buckets(text_in(object, "buckets"), out))
        return false;

    /* Rounded down, so that the open bucket never lies in the future. */
    int64_t shift = shift_s / TREND_BUCKET_S - (shift_s % TREND_BUCKET_S < 0);
    out->number = (uint64_t)((int64_t)number + shift);
    out->latest_stride = (uint64_t)stride;
    out->forecast.observed_seconds = (unsigned)observed;
    out->void_above = (float)void_above;
    return true;
}

/*
 * Within one boot the date plays no part. Across a boot it is all there is. If it has gone back, as when it is not set
 * yet, all that is known is that the gap is at least this boot's uptime.
 */
static bool find_shift(const json_t *stored, const struct moment *now, int64_t *out)
{
    double uptime_s, date_s;
    if (!read_number(stored, "uptime", 0, MOST_SECONDS, &uptime_s) ||
        !read_number(stored, "time", 0, MOST_DATE, &date_s))
        return false;

    int64_t then_s = (int64_t)uptime_s, now_s = (int64_t)now->uptime_s;
    bool is_same_boot = now->boot_id[0] && text_equal(text_in(stored, "boot_id"), now->boot_id) && then_s <= now_s;
    int64_t gap_s = is_same_boot ? now_s - then_s : now->date_s - (int64_t)date_s;
    if (gap_s < 0)
        gap_s = now_s;
    *out = now_s - gap_s - then_s;
    return true;
}

bool usage_read(const json_t *stored, size_t index, const struct moment *now, struct dir_usage *out)
{
    const json_t *dir = json_array_get(json_object_get(stored, "dirs"), index);
    int64_t shift_s;
    *out = (struct dir_usage){.key = strtoull(text_in(dir, "key"), NULL, 16)};
    return find_shift(stored, now, &shift_s) && read_trend(json_object_get(dir, "bytes"), shift_s, &out->bytes) &&
           read_trend(json_object_get(dir, "inodes"), shift_s, &out->inodes) &&
           !trend_has_lapsed(&out->bytes, now->uptime_s);
}

size_t usage_stored_count(const json_t *stored)
{
    return MIN(json_array_size(json_object_get(stored, "dirs")), USAGE_MAX_DIRS);
}
