/* The kinds of value that a setting can have. */
#pragma once

#include "cli/settings.h"

#define HOUR_MS UINT64_C(3600000)

/* Stores the value in `field` and returns NULL, or returns what the value should have been. */
typedef const char *(*value_parser)(struct settings *settings, const char *value, void *field);

const char *parse_text(struct settings *settings, const char *value, void *field);
const char *parse_override(struct settings *settings, const char *value, void *field);
const char *parse_switch(struct settings *settings, const char *value, void *field);
const char *parse_healing(struct settings *settings, const char *value, void *field);
const char *parse_scope(struct settings *settings, const char *value, void *field);
const char *parse_count(struct settings *settings, const char *value, void *field);
const char *parse_version(struct settings *settings, const char *value, void *field);
const char *parse_timeout(struct settings *settings, const char *value, void *field);
const char *parse_network_timeout(struct settings *settings, const char *value, void *field);
const char *parse_topic(struct settings *settings, const char *value, void *field);
const char *parse_interval(struct settings *settings, const char *value, void *field);
const char *parse_duration(struct settings *settings, const char *value, void *field);
const char *parse_absolute_path(struct settings *settings, const char *value, void *field);
const char *parse_url(struct settings *settings, const char *value, void *field);
const char *parse_size(struct settings *settings, const char *value, void *field);
const char *parse_percent(struct settings *settings, const char *value, void *field);
const char *parse_space(struct settings *settings, const char *value, void *field);
const char *parse_outcomes(struct settings *settings, const char *value, void *field);
