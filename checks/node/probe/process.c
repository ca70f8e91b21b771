/* Finds the process of a node that has no unit: by Kafka's lock, or before that is taken, by its command. */
#include "base/log_dir_lock.h"
#include "base/process_files.h"

#include <kwarden/io.h>
#include <kwarden/life.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

/* One that its parent has yet to reap has ended too. /proc may hide another user's, and kill() does not. */
static bool is_alive(int32_t pid)
{
    struct process_status status;
    if (process_read_status(pid, 0, &status) < 0)
        return kill(pid, 0) == 0 || errno == EPERM;
    return status.state != 'Z';
}

static struct node_process find_by_lock(const struct node_config *node)
{
    size_t denials = 0;
    for (size_t i = 0; i < node->dir_count; i++) {
        cleanup(close_fd) int dir_fd = open(node->dirs[i].path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        struct lock_fact lock = dir_fd < 0 ? (struct lock_fact){.reading = reading_of(-errno)} : lock_examine(dir_fd);
        if (lock.held && !lock.holder_is_not_kafka && !lock.held_for_repair)
            return (struct node_process){reading_of(0), .is_found = true, .has_lock = true, .pid = lock.pid};
        denials += error_is_denial(lock.reading.error);
    }
    return (struct node_process){.reading = reading_of(denials > 0 && denials == node->dir_count ? -EACCES : 0)};
}

/* Only whole words count: a shell whose -c script starts Kafka, and then waits for it, outlives it. */
static const char *config_in_command(const struct buffer *command)
{
    bool is_next = false;
    for (const char *word = command->data; word < command->data + command->size; word += strlen(word) + 1) {
        if (is_next && !text_equal(word, "-daemon"))
            return word;
        is_next |= text_equal(word, "kafka.Kafka") || text_equal(path_last_name(word), "kafka-server-start.sh") ||
                   text_equal(path_last_name(word), "kafka-server-start");
    }
    return NULL;
}

static bool runs_config(int32_t pid, const char *config_path)
{
    cleanup(buffer_done) struct buffer command = {0};
    const char *named = process_read(pid, "cmdline", &command) == 0 ? config_in_command(&command) : NULL;
    if (!named || !*named)
        return false;

    /* The same path may be another node's file, in a container. */
    cleanup(free_pointer) char *path = xasprintf("/proc/%d/%s/%s", pid, named[0] == '/' ? "root" : "cwd", named);
    struct stat theirs, ours;
    if (stat(path, &theirs) < 0)
        return error_is_denial(errno) && text_ends_with(config_path, named);
    return stat(config_path, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

int32_t process_find_by_command(const char *config_path)
{
    cleanup(close_dir) DIR *processes = open_dir(AT_FDCWD, "/proc");
    for (const struct dirent *entry; processes && (entry = next_entry(processes));) {
        int32_t pid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && runs_config(pid, config_path))
            return pid;
    }
    return 0;
}

void probe_node_process(const char *config_path, const struct node_config *node, struct node_process *process)
{
    int32_t pid = process->pid > 0 && is_alive(process->pid) ? process->pid : 0;
    if (process->has_lock && process->pid > 0) {
        if (!pid)
            *process = (struct node_process){.reading = reading_of(0)};
        return;
    }

    *process = find_by_lock(node);
    if (!process->is_found && (pid || (pid = process_find_by_command(config_path))))
        *process = (struct node_process){reading_of(0), .is_found = true, .pid = pid};
}
