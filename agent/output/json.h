/* The JSON forms. Fields may be added; none is ever renamed or removed. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/report.h>

#include <jansson.h>

json_t *json_of_report(const struct report *report);

/* What a daemon says of itself in its reports. */
struct daemon_info {
    char run_id[33];
    time_t started;
    uint64_t round, interval_ms, report_interval_ms;
};

/* A report that is older than this is stale. */
uint64_t daemon_report_lifetime_s(const struct daemon_info *daemon);

json_t *json_of_daemon_report(const struct report *report, const struct daemon_info *daemon);

/* The same as one line of text. */
void json_format_daemon_report(const struct report *report, const struct daemon_info *daemon, struct buffer *out);

/* For a command that has no report to give. */
json_t *json_of_error(enum status status, const char *message);

json_t *json_of_finding(const struct finding *finding);
json_t *json_of_identity(const struct identity *identity);
json_t *json_of_catalogue_entry(const struct catalogue_entry *entry);

/* Valid UTF-8 with no control characters, or null for NULL. */
json_t *json_of_text(const char *text);

/* null for NOT_KNOWN. */
json_t *json_of_number(int64_t number);

/* In UTC, or null for 0. */
json_t *json_of_time(int64_t seconds);

/* Prints on stdout, and releases the value. */
void json_print(json_t *value);

/* Whether that has begun. It may be called from a signal handler. */
bool json_was_printed(void);
