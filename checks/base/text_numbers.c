/* Sizes, times and counts as people read them. */
#include <kwarden/text.h>

#include <inttypes.h>
#include <time.h>

const char *text_bytes(struct pool *pool, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    return pool_printf(pool, "%.*f %s", unit > 0 && value < 9.95 ? 1 : 0, value, units[unit]);
}

const char *text_duration(struct pool *pool, uint64_t seconds)
{
    double minutes = (double)seconds / 60, hours = minutes / 60;
    if (minutes < 2)
        return pool_printf(pool, "%.0f s", (double)seconds);
    if (hours < 2)
        return pool_printf(pool, "%.0f min", minutes);
    return hours < 48 ? pool_printf(pool, "%.1f h", hours) : pool_printf(pool, "%.0f days", hours / 24);
}

const char *text_time(struct pool *pool, int64_t seconds)
{
    char text[48] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){(time_t)seconds}, &utc))
        strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &utc);
    return pool_printf(pool, "%s", text);
}

int64_t text_parse_time(const char *text)
{
    struct tm utc = {0};
    if (!strptime(text, "%Y-%m-%dT%H:%M:%SZ", &utc))
        return 0;

    /* strptime() also takes blanks, short fields and days that no month has. */
    cleanup(pool_done) struct pool pool = {0};
    int64_t seconds = timegm(&utc);
    return text_equal(text_time(&pool, seconds), text) ? seconds : 0;
}

const char *text_count(struct pool *pool, uint64_t count, const char *noun)
{
    return pool_printf(pool, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}
