/* Opening a directory to write in, in a worker that may still be root. */
#pragma once

#include <stdbool.h>

/*
 * Returns the descriptor or a negative errno. `*diverted` tells whether the way led through a symbolic link that root
 * does not own, and that somebody else could therefore have pointed anywhere.
 */
int safe_open_dir(const char *path, bool *diverted);
