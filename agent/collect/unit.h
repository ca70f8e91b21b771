/* The broker's unit. Every command reads it once, to know its target. The daemon reads it again and again. */
#pragma once

#include "collect/collector.h"

/* As it was last read, or NULL if there is none. */
const struct unit *collected_unit(const struct collection *collection);
