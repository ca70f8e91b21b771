/* From the JSON of a report back to as much of it as the text shows. */
#pragma once

#include <kwarden/report.h>

#include <jansson.h>

/* Returns false for a document that is no report. The strings in `out` point into the document. */
bool report_from_json(const json_t *document, struct report *out);

/* Returns 0 for anything but a time as json_of_time() writes it. */
int64_t time_from_json(const json_t *value);
