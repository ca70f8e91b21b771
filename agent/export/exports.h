/* Runs the exporters: one job at a time for each, tried again until the latest report is through. */
#pragma once

#include "export/exporter.h"

enum exporter_id {
#define EXPORTER(NAME, name) EXPORT_##NAME,
#include "export/exporters.def"
#undef EXPORTER
    EXPORTER_COUNT,
};

/* It must not move. */
struct exports {
    struct export_input input;
    struct export all[EXPORTER_COUNT];
    uint64_t periodic_ms; /* When agent.report_interval is next over, or 0 for with the next report. */
    bool has_news;        /* One of its findings has come, gone or changed. */
};

void exports_init(struct exports *exports, const struct export_input *input);
void exports_done(struct exports *exports);

/* The input has a new report. */
void exports_announce(struct exports *exports, struct report_news news);

/* Handles the jobs that have ended, and starts those that are due. Returns when it is next needed, or NEVER. */
uint64_t exports_step(struct exports *exports);

/* Before the daemon ends: gives those that have something to save a moment for it. A stuck one is not waited for. */
void exports_finish(struct exports *exports);

/* After a reload: the remote ones are tried without any back-off, since their addresses may be new. */
void exports_restart(struct exports *exports);

void exports_judge(const struct exports *exports, struct report *report);
