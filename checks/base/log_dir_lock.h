/* Who holds Kafka's lock on a log dir. */
#pragma once

#include <kwarden/node_facts.h>

/* Asks without taking the lock or creating its file, since either could make a starting broker refuse. */
struct lock_fact lock_examine(int dir_fd);

/* The same, but if `earlier` names the same process, what it says of that process stands. It may be NULL. */
struct lock_fact lock_examine_again(int dir_fd, const struct lock_fact *earlier);
