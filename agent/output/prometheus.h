/* The report in Prometheus's text format, for node_exporter's textfile collector. No metric is renamed or removed. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/report.h>

void prometheus_format(const struct report *report, struct buffer *out);
