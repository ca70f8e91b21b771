/* The one way in which kwarden replaces a file. */
#pragma once

#include <kwarden/text.h>

#include <sys/types.h>
#include <time.h>

#define ATOMIC_FILE_SUFFIX ".kwarden-new" /* The temporary file is a dot, the name, and this. */
#define SELINUX_XATTR "security.selinux"
#define SELINUX_LABEL_MAX_BYTES 1024

struct atomic_file {
    int dir_fd; /* Open for reading, so that it can be synced. */
    const char *name;
    struct span contents;
    mode_t mode;
    uid_t owner;       /* (uid_t)-1 for the caller. */
    gid_t group;       /* (gid_t)-1 for the one that a new file gets. */
    struct span label; /* The SELinux label, or empty for the one that a new file gets. */
    bool is_fleeting;  /* It is written again soon, so it need not outlast a power cut, and is not synced. */
    const struct timespec *written; /* Its modification time, or NULL for now. */
    bool is_exclusive;              /* It replaces nothing, and fails with EEXIST instead. */
};

/*
 * Whatever fails, and whenever the power goes, the file is wholly old or wholly new. Returns 0 only once the new one is
 * on the disk. A symbolic link in its place is replaced, not followed. Callers
 * must keep each other out of the directory, because they share the name of the temporary file.
 */
int atomic_file_write(const struct atomic_file *file);

/* For contents too large to hold: writes the rest of them, and returns 0 or a negative errno. */
struct more_contents {
    int (*write)(int fd, void *context);
    void *context;
};

int atomic_file_write_more(const struct atomic_file *file, struct more_contents more);
