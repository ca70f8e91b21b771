/* From the JSON of a report back to as much of it as the text shows. */
#pragma once

#include <kwarden/report.h>

#include <jansson.h>

/*
 * Returns false for a document that is no report. The strings in `out` point into the document.
 *
 * The broker's user can write a stored report, and root may paste what it is shown. So none of its advice is taken:
 * a finding has no command, and its remedy is the catalogue's.
 */
bool report_from_json(const json_t *document, struct report *out);

/* Puts the findings of report_from_json() back into its document, so that this holds none of that advice either. */
void report_replace_advice(json_t *document, const struct report *report);

/* A text of a stored report, without the labels by which it could pass for kwarden's own advice. */
const char *text_without_labels(struct pool *pool, const char *text);

/* Returns 0 for anything but a time as json_of_time() writes it. */
int64_t time_from_json(const json_t *value);
