#include <kwarden/verify.h>

#define MAX_DAMAGES ((size_t)4 * MAX_PARTITIONS_PER_DIR)

static bool check_damage(const void *section, void *fact)
{
    struct damage_fact *damage = fact;
    (void)section;
    TEXT_END(damage->partition);
    TEXT_END(damage->file);
    return damage->fate < FATE_COUNT && damage->flaw < FLAW_COUNT;
}

static const struct fact_row rows[] = {
    {FACT_ONE(FACT_VERIFY_PROGRESS, verify_facts, progress)},
    {FACT_LIST(FACT_DAMAGE, verify_facts, damages, MAX_DAMAGES), .check = check_damage},
};
const struct fact_table verify_table = {FACT_TABLE(verify_facts, rows)};
