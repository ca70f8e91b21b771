#include "fuzz.h"
#include "output/json.h"
#include "output/text.h"

#include <kwarden/report_reader.h>

#define SOUND_REPORT "{\"time\":\"2026-01-02T03:04:05Z\",\"outcome\":\"starts\",\"dirs\":[],\"findings\":[]"
#define SOUND_DIR "{\"path\":\"/a\""
#define SOUND_FINDING "{\"id\":\"space.low\",\"subject\":\"/\",\"message\":\"m\",\"remedy\":\"r Run: c\""

static void check_round_trip(const struct report *report)
{
    cleanup(report_done) struct report back = {0};
    cleanup(json_decrefp) json_t *written = json_of_report(report);
    REQUIRE(report_from_json(written, &back));
    REQUIRE(back.time == report->time && back.status == report->status && back.outcome == report->outcome);
    REQUIRE(back.dirs.count == report->dirs.count && back.findings.count == report->findings.count);
    for (size_t i = 0; i < back.findings.count; i++) {
        const struct finding *a = report->findings.items[i], *b = back.findings.items[i];
        REQUIRE(a->id == b->id && a->severity == b->severity && a->is_held == b->is_held);
    }
}

/* Whatever is accepted, `kwarden status` goes on to print. */
static void try_document(const char *text)
{
    cleanup(report_done) struct report report = {0};
    cleanup(json_decrefp) json_t *document = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    if (!report_from_json(document, &report))
        return;

    text_print_report(&report);
    check_round_trip(&report);
}

/* The input is taken as a document, and then as more fields of a sound report, dir and finding. */
static void fuzz(struct span input, const char *text, struct pool *pool)
{
    static bool is_silent;
    (void)input;
    is_silent = is_silent || freopen("/dev/null", "w", stdout);

    try_document(text);
    try_document(pool_printf(pool, SOUND_REPORT "%s}", text));
    try_document(pool_printf(pool, SOUND_REPORT ",\"dirs\":[" SOUND_DIR "%s}]}", text));
    try_document(pool_printf(pool, SOUND_REPORT ",\"findings\":[" SOUND_FINDING "%s}]}", text));
}
