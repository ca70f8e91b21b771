/* The state of the filesystem under an open log dir. */
#pragma once

#include <kwarden/node_facts.h>

struct space_fact filesystem_space(int dir_fd, const struct place_fact *place);

/* The errors that ext4, XFS or btrfs has recorded. Other types give EOPNOTSUPP. */
struct health_fact filesystem_health(int dir_fd, const struct place_fact *place);

/* Writes and syncs one block in a file that has no name, or loses it at once. */
struct write_fact filesystem_try_write(int dir_fd);
