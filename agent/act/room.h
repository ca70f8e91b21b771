/* Making room on a full filesystem. None of this needs a free byte or inode, and none of it can be undone. */
#pragma once

#include "act/site.h"

int ballast_spend(struct site *site, const struct action *action);
int ballast_make(struct site *site, const struct action *action);
int marked_files_delete(struct site *site, const struct action *action);

/* Removes a directory with all that is in it. One that is not there is no failure. */
int tree_remove(struct site *site, struct location top);
