#include "format/kernel_message.h"

#include <stdlib.h>

static const struct pattern {
    const char *before_device;
    const char *after_device; /* Somewhere after it. */
    enum kernel_message_kind kind;
} patterns[] = {
    {"EXT4-fs (", "): mounted filesystem", KERNEL_MESSAGE_MOUNTED},
    {"EXT4-fs error (device ", "", KERNEL_MESSAGE_ERROR},
    {"EXT4-fs (", "Remounting filesystem read-only", KERNEL_MESSAGE_ERROR},
    {"EXT4-fs (", "shut down requested", KERNEL_MESSAGE_ERROR},
    {"XFS (", "): Mounting V", KERNEL_MESSAGE_MOUNTED},
    {"XFS (", "corrupt", KERNEL_MESSAGE_ERROR},
    {"XFS (", "CRC error", KERNEL_MESSAGE_ERROR},
    {"XFS (", "I/O error", KERNEL_MESSAGE_ERROR},
    {"XFS (", "shutting down", KERNEL_MESSAGE_ERROR},
    {"XFS (", "shut down", KERNEL_MESSAGE_ERROR},
    {"BTRFS info (device ", "): first mount of filesystem", KERNEL_MESSAGE_MOUNTED},
    {"BTRFS error (device ", "", KERNEL_MESSAGE_ERROR},
    {"BTRFS: error (device ", "", KERNEL_MESSAGE_ERROR},
    {"BTRFS critical (device ", "", KERNEL_MESSAGE_ERROR},
    {"BTRFS warning (device ", "csum failed", KERNEL_MESSAGE_ERROR},
    {"I/O error, dev ", "", KERNEL_MESSAGE_ERROR},
    {"critical medium error, dev ", "", KERNEL_MESSAGE_ERROR},
    {"Buffer I/O error on dev ", "", KERNEL_MESSAGE_ERROR},
    {"Buffer I/O error on device ", "", KERNEL_MESSAGE_ERROR},
};

enum kernel_message_kind kernel_message_parse(const char *message, struct span *device)
{
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        const char *at = strstr(message, patterns[i].before_device);
        if (!at)
            continue;

        at += strlen(patterns[i].before_device);
        struct span name = {at, strcspn(at, "),:. ")};
        if (name.size > 0 && strcasestr(at + name.size, patterns[i].after_device)) {
            *device = name;
            return patterns[i].kind;
        }
    }
    return KERNEL_MESSAGE_OTHER;
}

bool kernel_message_is_oom_kill(const char *message, struct oom_victim *out)
{
    const char *process = strstr(message, "Killed process ");
    if (!process)
        return false;

    const char *uid = strstr(process, " UID:");
    *out = (struct oom_victim){
        .pid = (int32_t)strtol(process + strlen("Killed process "), NULL, 10),
        .uid = uid ? strtoll(uid + strlen(" UID:"), NULL, 10) : -1,
        .is_java = strstr(process, " (java)") != NULL,
        .is_for_cgroup = text_starts_with(message, "Memory cgroup"),
    };
    return true;
}
