/* What the daemon makes of a broker that does not serve: for how long, whether that was meant, and how bad it is. */
#pragma once

#include <kwarden/broker.h>

/* Brings input->memory up to the report's state, which must be known, and adds broker.not_serving if it applies. */
void outage_follow(const struct broker_fact *fact, const struct broker_input *input, struct report *report);

/* Whether the unit's latest run has ended in any other way than that it was asked to. */
bool outage_has_failed_unit(const struct unit_state *unit);

/* Whether the dirs show that the broker has stopped without closing them. */
bool outage_has_unclean_dirs(const struct snapshot *snapshot, const struct report *report);
