/* Numbers with units, as people write them in kwarden.conf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "500ms", "10s", "1.5 min", "2h", "7d". A bare number is seconds. */
bool quantity_parse_duration(const char *text, uint64_t *out_ms);

/* "100GiB", "1.5 T", "500GB". K, M, G and T, with or without iB, are powers of 1024; with B alone, of 1000. */
bool quantity_parse_size(const char *text, uint64_t *out_bytes);

/* "15%", "2.5 %". The sign is needed. */
bool quantity_parse_percent(const char *text, double *out);

/* Digits alone, up to `most`. */
bool quantity_parse_count(const char *text, uint64_t most, uint64_t *out);
