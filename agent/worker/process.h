/* The far side of a worker: the fork, and what runs in it. Both return the pid, or a negative errno. */
#pragma once

#include "worker/job.h"

/* Sets `*fd` to the pipe from which its facts are read. */
pid_t process_start(const struct job *job, int *fd);

/* The same for quick jobs of one user, with a pipe for each. */
pid_t process_start_batch(const struct job *const *jobs, size_t count, int *fds);
