/* Since when offsets have not moved, and tasks have had no worker. */
#include "connect/rules/common.h"

#include <stdlib.h>

uint64_t key_of_lag(const struct connect_facts *facts, const struct lag_fact *lag)
{
    cleanup(free_pointer) char *key =
        xasprintf("%d %s %s", lag->partition, lag->topic, facts->connectors.items[lag->connector].name);
    return text_digest(key);
}

uint64_t key_of_trouble(const struct connect_facts *facts, const struct trouble_fact *trouble)
{
    cleanup(free_pointer) char *key =
        xasprintf("%d %s", trouble->task, facts->connectors.items[trouble->connector].name);
    return text_digest(key);
}

static int compare(const void *a, const void *b)
{
    return COMPARE(((const struct standstill *)a)->key, ((const struct standstill *)b)->key);
}

const struct standstill *standstills_find(const struct standstills *memory, uint64_t key)
{
    return memory->all.count == 0 ? NULL
                                  : bsearch(&(struct standstill){.key = key}, memory->all.items, memory->all.count,
                                            sizeof(struct standstill), compare);
}

static void carry_over(const struct standstills *memory, struct standstill now, struct standstills *fresh)
{
    const struct standstill *before = standstills_find(memory, now.key);
    ARRAY_PUSH(fresh->all, before && before->position == now.position ? *before : now);
}

static void replace(struct standstills *memory, struct standstills *fresh)
{
    array_sort(fresh->all.items, fresh->all.count, sizeof(struct standstill), compare);
    standstills_done(memory);
    *memory = *fresh;
}

/* The time counts from when a backlog was first seen: a sink with nothing to do stands still too. */
void standstills_follow_lags(struct standstills *memory, const struct connect_facts *facts, uint64_t now_ms)
{
    struct standstills fresh = {0};
    if (facts->lags.count == 0 && !reading_is_known(facts->lags_read.reading))
        return;

    for (size_t i = 0; i < facts->lags.count; i++) {
        const struct lag_fact *lag = &facts->lags.items[i];
        carry_over(memory, (struct standstill){key_of_lag(facts, lag), lag->committed, lag->end, now_ms}, &fresh);
    }
    replace(memory, &fresh);
}

void standstills_follow_unassigned(struct standstills *memory, const struct connect_facts *facts, uint64_t now_ms)
{
    struct standstills fresh = {0};
    if (!connect_facts_are_known(facts))
        return;

    for (size_t i = 0; i < facts->troubles.count; i++)
        if (facts->troubles.items[i].state == WORK_UNASSIGNED)
            carry_over(memory, (struct standstill){key_of_trouble(facts, &facts->troubles.items[i]), 0, 0, now_ms},
                       &fresh);
    replace(memory, &fresh);
}

void standstills_done(struct standstills *memory)
{
    free(memory->all.items);
    *memory = (struct standstills){0};
}
