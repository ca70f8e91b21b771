#include "config/settings.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    cleanup(settings_done) struct settings settings;
    settings_init(&settings);
    settings_parse(&settings, input, "k.conf");
    REQUIRE(settings.io_timeout_ms >= 100 && settings.gate_timeout_ms >= 100);
    REQUIRE(!(settings.gate_block & (OUTCOME_BIT(OUTCOME_NONE) | OUTCOME_BIT(OUTCOME_STARTS))));
    REQUIRE(settings.thresholds.space_warning.percent <= 100 && settings.thresholds.inodes_warning_percent <= 100);
    for (size_t i = 0; i < settings.errors.count; i++)
        REQUIRE(text_starts_with(settings.errors.items[i].where, "k.conf"));
}
