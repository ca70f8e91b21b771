/* The far side of a worker: the fork, and what runs in it. Both return the pid, or a negative errno. */
#pragma once

#include "survey/worker.h"

/* Sets `*fd` to the pipe from which its facts are read. */
pid_t process_start(const struct task *task, int *fd);
pid_t process_start_patrol(const struct task *tasks, size_t count, const struct user_fact *user, int *fds);
