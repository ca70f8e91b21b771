/* The executor's cure for meta.properties. The old bytes stay beside it, and its owner, mode and label carry over. */
#pragma once

#include "act/site.h"

/* Fails if the file is no longer the one that was judged. */
int meta_file_check(struct site *site, const struct action *action);
int meta_file_replace(struct site *site, const struct action *action);
