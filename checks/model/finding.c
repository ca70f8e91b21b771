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

#define SEES_NODE (SEES_CONFIG | SEES_PLACE | SEES_SURFACE)

unsigned finding_rests_on(enum finding_id id)
{
    /* By the start of the id. The first row that fits holds. */
    static const struct {
        const char *prefix;
        unsigned sight;
    } rows[] = {
        {"broker.", 0},
        {"cluster.", SEES_CLUSTER},
        {"config.unreadable", 0},
        {"config.", SEES_CONFIG},
        {"connect.", SEES_CONNECT},
        {"dir.duplicate", SEES_CONFIG},
        {"dir.missing", SEES_PLACE},
        {"dir.muted", 0},
        {"dir.unusable", SEES_PLACE},
        {"dir.", SEES_NODE},
        {"disk.hung", 0},
        {"disk.", SEES_SURFACE},
        {"fs.shutdown", SEES_PLACE},
        {"fs.", SEES_SURFACE},
        {"fsck.journal_unread", 0},
        {"fsck.", SEES_SURFACE},
        {"hdfs.unseen", 0},
        {"hdfs.", SEES_HDFS},
        {"inodes.", SEES_SURFACE},
        {"link.client_unusable", 0},
        {"link.incomplete", 0},
        {"link.", SEES_LINKS},
        {"lock.", SEES_NODE},
        {"member.", SEES_CLUSTER},
        {"meta.", SEES_NODE},
        {"mount.", SEES_PLACE},
        {"mute.", 0},
        {"pin.foreign", SEES_CONFIG | SEES_PINS},
        {"pin.unavailable", 0},
        {"pin.", SEES_NODE | SEES_FILES | SEES_PINS},
        {"port.", SEES_CONFIG},
        {"probe.", 0},
        {"report.", 0},
        {"settings.", 0},
        {"shutdown.", SEES_NODE},
        {"sink.unseen", 0},
        {"sink.", SEES_SINKS},
        {"space.", SEES_SURFACE},
        {"unit.", SEES_NODE},
        {"user.", 0},
        {"version.", SEES_CONFIG},
        {"worker.", 0},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        if (text_starts_with(catalogue[id].id, rows[i].prefix))
            return rows[i].sight;
    return SEES_NODE | SEES_FILES;
}

bool finding_id_is_shared(const char *id)
{
    static const char *const areas[] = {"cluster.", "connect.", "hdfs.", "link.", "sink."};
    for (size_t i = 0; i < ARRAY_SIZE(areas); i++)
        if (text_starts_with(id, areas[i]))
            return true;
    return false;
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
