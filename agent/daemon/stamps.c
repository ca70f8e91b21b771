#include "daemon/stamps.h"
#include "state/claim.h"
#include "state/mutes.h"
#include "state/pins.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <sys/stat.h>

static uint64_t stamp_of(int dir_fd, const char *name)
{
    struct stat status = {0};
    uint64_t error = fstatat(dir_fd, name, &status, 0) < 0 ? (uint64_t)errno : 0;
    uint64_t parts[] = {
        error,
        status.st_dev,
        status.st_ino,
        (uint64_t)status.st_size,
        (uint64_t)status.st_ctim.tv_sec,
        (uint64_t)status.st_ctim.tv_nsec,
    };
    return span_digest((struct span){(const char *)parts, sizeof(parts)});
}

static void work(const void *argument, struct fact_sink *sink)
{
    const struct target *target = argument;
    cleanup(close_fd) int fd = open(target->state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stamps stamps = {stamp_of(AT_FDCWD, target->config.path), stamp_of(fd, PINS_FILE), stamp_of(fd, MUTES_FILE),
                            fd >= 0 && claim_is_vacant(fd, CLAIM_STATE_DIR)};
    FACT_SEND(sink, FACT_STAMPS, &stamps);
}

static bool add(void *stamp_facts, enum fact_type type, const void *data, size_t size)
{
    struct stamp_facts *facts = stamp_facts;
    if (type != FACT_STAMPS || size != sizeof(facts->stamps))
        return false;

    memcpy(&facts->stamps, data, size);
    return true;
}

struct task task_for_stamps(const struct target *target, struct stamp_facts *out)
{
    return (struct task){work, target, add, out, &out->run, 0};
}
