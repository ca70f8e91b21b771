/* Splits the text of `sh -c` into simple commands without running anything. What it cannot work out is UNKNOWN_PART. */
#pragma once

#include <kwarden/environment.h>

struct shell {
    const char *at;
    struct environment *environment; /* Its pool owns the words. */
    bool has_branched;               /* A command from here on may not run, or may run in a subshell. */
    const char *output;              /* The file that gets the latest command's stderr, or else its stdout. Or NULL. */
};

/* Replaces `out` with the next command's words, without its redirections. Returns false at the end. */
bool shell_next_command(struct shell *shell, struct words *out);
