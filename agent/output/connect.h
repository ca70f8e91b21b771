/* What `connect` prints, as text or as JSON. */
#pragma once

#include <kwarden/connect.h>

void connect_print(const struct connect_facts *facts, const struct report *report, bool as_json);
