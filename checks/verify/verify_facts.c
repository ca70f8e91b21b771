#include <kwarden/verify.h>

#include <stdlib.h>

#define MAX_DAMAGES ((size_t)4 * MAX_PARTITIONS_PER_DIR)

bool verify_facts_add(void *verify_facts, enum fact_type type, const void *data, size_t size)
{
    struct verify_facts *facts = verify_facts;
    struct damage_fact damage;
    if (type == FACT_VERIFY_PROGRESS)
        return TAKE(&facts->progress);
    if (type != FACT_DAMAGE || !TAKE(&damage) || damage.fate >= FATE_COUNT || damage.flaw >= FLAW_COUNT ||
        facts->damages.count == MAX_DAMAGES)
        return false;

    TEXT_END(damage.partition), TEXT_END(damage.file);
    ARRAY_PUSH(facts->damages, damage);
    return true;
}

void verify_facts_done(struct verify_facts *facts)
{
    free(facts->damages.items);
}
