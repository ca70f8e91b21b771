/* How fast the topics on one filesystem grew. Only `fix` asks, once it has made room there. */
#pragma once

#include <kwarden/room.h>

void collect_growth(const struct snapshot *snapshot, size_t dir, struct growth_facts *out);
