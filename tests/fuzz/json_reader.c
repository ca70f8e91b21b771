#include "fuzz.h"
#include "output/history.h"
#include "output/json.h"
#include "output/text.h"

#include <kwarden/report_reader.h>
#include <kwarden/usage.h>

#define SOUND_REPORT "{\"time\":\"2026-01-02T03:04:05Z\",\"outcome\":\"starts\",\"dirs\":[],\"findings\":[]"
#define SOUND_DIR "{\"path\":\"/a\""
#define SOUND_FINDING "{\"id\":\"space.low\",\"subject\":\"/\",\"message\":\"m\",\"remedy\":\"r Run: c\""
#define SOUND_EVENT "{\"time\":9,\"since\":1,\"event\":\"cleared\",\"id\":\"space.low\",\"subject\":\"%%FF\""
#define SOUND_TREND                                                                                                    \
    "{\"total\":1e9,\"number\":5,\"stride\":1,\"seconds_left\":9,\"loss_per_second\":1,\"observed\":480,\"void_"       \
    "above\":1,\"buckets\":\"3f0000003f000000\""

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

/* What the daemon takes up from history.json, it stores again. */
static void try_history(const char *text)
{
    cleanup(json_decrefp) json_t *stored = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    if (!timeline_is_sound(stored))
        return;

    cleanup(timeline_done) struct timeline timeline = {0};
    cleanup(events_read_done) struct events_read events = {0};
    struct report report = {.time = 100, .known = ~0U};
    timeline_resume(&timeline, stored);
    timeline_follow(&timeline, &report, &(struct transitions){0}, 1, true);
    timeline_store(&timeline, &report, "run", stored);
    REQUIRE(timeline_is_sound(stored));
    timeline_read_events(stored, &events);
    history_print(&events);
    cleanup(json_decrefp) json_t *shown = json_of_history(&events);
    REQUIRE(json_array_size(json_object_get(shown, "transitions")) == events.all.count);
}

static void try_forecast(const char *text)
{
    static struct dir_usage dir;
    cleanup(json_decrefp) json_t *stored = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    if (!usage_read(stored, 0, &(struct moment){"boot", 700, 1000}, &dir))
        return;

    struct forecast forecast = trend_add(&dir.bytes, 900, 1000, 1000000000);
    REQUIRE(forecast.seconds_left >= 0 && forecast.seconds_left < 1e10 && forecast.loss_per_second * 3600 < 1e19);
}

/* The input is taken as a document, and then as more fields of a sound report, dir, finding, event and trend. */
static void fuzz(struct span input, const char *text, struct pool *pool)
{
    static bool is_silent;
    (void)input;
    is_silent = is_silent || freopen("/dev/null", "w", stdout);

    try_document(text);
    try_document(pool_printf(pool, SOUND_REPORT "%s}", text));
    try_document(pool_printf(pool, SOUND_REPORT ",\"dirs\":[" SOUND_DIR "%s}]}", text));
    try_document(pool_printf(pool, SOUND_REPORT ",\"findings\":[" SOUND_FINDING "%s}]}", text));
    try_history(
        pool_printf(pool, "{\"findings\":[" SOUND_EVENT "%s}],\"transitions\":[" SOUND_EVENT "%s}]}", text, text));
    try_forecast(pool_printf(
        pool, "{\"uptime\":650,\"time\":900,\"dirs\":[{\"inodes\":" SOUND_TREND "},\"bytes\":" SOUND_TREND "%s}}]}",
        text));
}
