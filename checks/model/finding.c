#include <kwarden/finding.h>

static const struct catalogue_entry catalogue[FINDING_COUNT] = {
#define FINDING(name, id, severity, ...) [FINDING_##name] = {id, SEVERITY_##severity, __VA_ARGS__},
#include <kwarden/findings.def>
#undef FINDING
};

const struct catalogue_entry *catalogue_entry(enum finding_id id)
{
    return &catalogue[id];
}

bool catalogue_find(const char *id, enum finding_id *out)
{
    for (enum finding_id i = 0; i < FINDING_COUNT; i++) {
        if (text_equal(catalogue[i].id, id)) {
            *out = i;
            return true;
        }
    }
    return false;
}

const char *catalogue_nearest(const char *id)
{
    const char *nearest = catalogue[0].id;
    for (enum finding_id i = 1; i < FINDING_COUNT; i++)
        if (text_distance(id, catalogue[i].id) < text_distance(id, nearest))
            nearest = catalogue[i].id;
    return nearest;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"info", "warning", "critical"};
    return names[severity];
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {NULL, "starts", "degraded", "unknown", "unsafe", "fails"};
    return names[outcome];
}
