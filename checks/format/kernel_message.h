/* Kernel log lines about block devices and the filesystems on them, and of the OOM killer. */
#pragma once

#include <kwarden/text.h>

enum kernel_message_kind {
    KERNEL_MESSAGE_OTHER,
    KERNEL_MESSAGE_ERROR,
    KERNEL_MESSAGE_MOUNTED, /* What the filesystem said before this belongs to an earlier mount. */
};

/* Unless the kind is KERNEL_MESSAGE_OTHER, `device` is set to the kernel's name for it, such as sda1 or dm-3. */
enum kernel_message_kind kernel_message_parse(const char *message, struct span *device);

struct oom_victim {
    int32_t pid;
    int64_t uid; /* -1 from a kernel that does not tell. */
    bool is_java;
    bool is_for_cgroup; /* The host still had memory. */
};

bool kernel_message_is_oom_kill(const char *message, struct oom_victim *out);
