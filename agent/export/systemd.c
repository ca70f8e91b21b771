/* The line that `systemctl status` shows. */
#include "export/exporter.h"
#include "output/notify.h"
#include "output/summary.h"

static bool wants(struct export *export, const struct report_news *news)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *status = summary_of_report(&pool, export->input->report);
    uint64_t *shown = export->state;
    (void)news;
    if (text_digest(status) != *shown)
        notify_status(status);
    *shown = text_digest(status);
    return false;
}

const struct exporter systemd_exporter = {.name = "systemd", .state_size = sizeof(uint64_t), .wants = wants};
