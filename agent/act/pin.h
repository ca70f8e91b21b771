/* Changing the pins, from the parent. */
#pragma once

#include "state/pins.h"
#include "survey/survey.h"

/* Returns NULL, or what went wrong, in text that belongs to the pool. */
const char *act_on_pins(struct survey *survey, const struct pins_change *change, struct pool *pool);
