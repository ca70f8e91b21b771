#include <kwarden/finding.h>

#include <ctype.h>

/* A few letters are a part of too many errors to tell anything. */
#define SHORTEST_PART_OF_AN_ERROR 8

static const struct catalogue_entry catalogue[FINDING_COUNT] = {
#define FINDING(name, id_text, least, about, sections, summary_text, meaning_text, action_text, ...)                   \
    [FINDING_##name] = {.id = (id_text),                                                                               \
                        .severity = SEVERITY_##least,                                                                  \
                        .area = AREA_##about,                                                                          \
                        .depends_on = (sections),                                                                      \
                        .summary = (summary_text),                                                                     \
                        .meaning = (meaning_text),                                                                     \
                        .action = (action_text),                                                                       \
                        .avoid = __VA_ARGS__},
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

/* Kafka spells one error as NOT_ENOUGH_REPLICAS and as NotEnoughReplicasException. */
static const char *letters_of(struct pool *pool, const char *text)
{
    char *letters = pool_adopt(pool, xstrdup(text)), *end = letters;
    for (; *text; text++)
        if (isalnum((unsigned char)*text))
            *end++ = (char)tolower((unsigned char)*text);
    *end = '\0';
    return letters;
}

bool catalogue_entry_matches(const struct catalogue_entry *entry, const char *search)
{
    cleanup(pool_done) struct pool pool = {0};
    if (*search && strcasestr(entry->id, search))
        return true;

    const char *wanted = letters_of(&pool, search);
    for (size_t i = 0; i < ARRAY_SIZE(entry->kafka_errors) && entry->kafka_errors[i]; i++) {
        const char *error = letters_of(&pool, entry->kafka_errors[i]);
        if (strstr(wanted, error) || (strlen(wanted) >= SHORTEST_PART_OF_AN_ERROR && strstr(error, wanted)))
            return true;
    }
    return false;
}

bool finding_is_shared(enum finding_id id)
{
    return catalogue[id].area == AREA_CLUSTER || catalogue[id].area == AREA_CONNECT;
}

const char *finding_scope(enum finding_id id)
{
    return finding_is_shared(id) ? "cluster" : "node";
}

void finding_blame_node(struct finding *finding, int64_t node_id)
{
    finding->has_cause_node = node_id >= 0;
    finding->cause_node = (int32_t)node_id;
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
