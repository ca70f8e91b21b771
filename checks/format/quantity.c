#include <kwarden/quantity.h>

#include <kwarden/text.h>

#include <stdlib.h>
#include <strings.h>

struct unit {
    const char *name;
    double factor;
};

/* Far above any use, and exact in a double. */
#define LARGEST 1e18

static bool parse(const char *text, const struct unit *units, size_t count, double *out)
{
    size_t size = strspn(text, "0123456789");
    if (size == 0)
        return false;
    if (text[size] == '.')
        size += 1 + strspn(text + size + 1, "0123456789");

    cleanup(free_pointer) char *number = xstrndup(text, size);
    const char *unit = text + size + strspn(text + size, " \t");
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *out = strtod(number, NULL) * units[i].factor;
            return *out <= LARGEST;
        }
    }
    return false;
}

static bool parse_whole(const char *text, const struct unit *units, size_t count, uint64_t *out)
{
    double value;
    if (!parse(text, units, count, &value))
        return false;

    *out = (uint64_t)value + (value - (double)(uint64_t)value >= 0.5);
    return true;
}

bool quantity_parse_duration(const char *text, uint64_t *out_ms)
{
    static const struct unit units[] = {
        {"ms", 1},     {"", 1e3},         {"s", 1e3},    {"sec", 1e3},      {"seconds", 1e3}, {"m", 60e3},
        {"min", 60e3}, {"minutes", 60e3}, {"h", 3600e3}, {"hours", 3600e3}, {"d", 86400e3},   {"days", 86400e3},
    };
    return parse_whole(text, units, ARRAY_SIZE(units), out_ms);
}

bool quantity_parse_size(const char *text, uint64_t *out_bytes)
{
    static const struct unit units[] = {
        {"B", 1},      {"K", 0x1p10},   {"KiB", 0x1p10}, {"KB", 1e3},   {"M", 0x1p20},   {"MiB", 0x1p20}, {"MB", 1e6},
        {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9},     {"T", 0x1p40}, {"TiB", 0x1p40}, {"TB", 1e12},
    };
    return parse_whole(text, units, ARRAY_SIZE(units), out_bytes);
}

bool quantity_parse_percent(const char *text, double *out)
{
    double value;
    if (!parse(text, &(struct unit){"%", 1}, 1, &value) || value > 100)
        return false;

    *out = value;
    return true;
}

bool quantity_parse_count(const char *text, uint64_t most, uint64_t *out)
{
    uint64_t count = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || count > most)
        return false;

    *out = count;
    return true;
}
