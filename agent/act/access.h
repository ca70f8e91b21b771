/* Giving Kafka's files back to the broker's user. Modes are changed as that user, and only owners as root. */
#pragma once

#include "act/changes.h"

/* Before the site is opened: a log dir that its owner has closed can hold neither a lock nor the journal. */
void access_open_log_dirs(struct site *site);

int access_give_back(struct site *site, const struct action *action);

/* A directory can be renamed or emptied only by a user who may write in it. */
int access_open_tree(struct site *site, struct location top);

/* As root. Whether the action may need an owner changed, and changing those that it needs. */
bool owners_matter_to(const struct action *action);
int owners_give_back(struct site *site, const struct action *action);
int owners_revert(struct site *site, const struct intent *intent);
