/* Going back through the journal of intents. */
#pragma once

#include "act/intents.h"

/* Brings a step that is under way to an end. A move whose copy has taken over is finished, and all else taken back. */
int undo_settle_step(struct site *site);

/* The same as an action, for a step that an earlier run has left. */
int undo_finish(struct site *site, const struct action *action);

/* Takes the latest run back, unless Kafka has run since. */
int undo_run(struct site *site, struct undone_fact *out);

/* As root: gives back to their old owners the files that were given to the broker's user after that time. */
int undo_owners(struct site *site, struct undone_fact *out);
