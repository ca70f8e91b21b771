/* Moving a partition to another log dir, with all that Kafka keeps about it in the dir. */
#pragma once

#include "act/intents.h"

int move_partition(struct site *site, const struct action *action);

/* What is left to do once the partition is in its new dir. It can be repeated. */
int move_finish(struct site *site, const struct intent *move);
