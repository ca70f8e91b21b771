#include "jvm/probe/program.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static int require_program(const char *path)
{
    struct stat status;
    int r = stat(path, &status) < 0 ? -errno : require_regular(status.st_mode);
    return r < 0 ? r : check_access(AT_FDCWD, path, X_OK);
}

static const char *find_java(struct jvm_command *command, const char **problem)
{
    struct pool *pool = &command->environment.pool;
    if (strchr(command->java, '/')) {
        int r = require_program(command->java);
        const char *home = environment_get(&command->environment, span_of("JAVA_HOME"));
        if (r < 0)
            *problem = pool_printf(pool, "%s cannot be run: %s", *home ? "JAVA_HOME is set, and its bin/java" : "It",
                                   error_text(-r));
        return r < 0 ? NULL : command->java;
    }

    const char *path = environment_get(&command->environment, span_of("PATH"));
    char *rest = NULL, *dirs = pool_printf(pool, "%s", *path ? path : DEFAULT_PATH);
    cleanup(words_done) struct words tried = {0};
    for (const char *dir = strtok_r(dirs, ":", &rest); dir; dir = strtok_r(NULL, ":", &rest)) {
        const char *java = path_join(pool, dir, command->java);
        if (require_program(java) == 0)
            return java;
        ARRAY_PUSH(tried.all, java);
    }
    for (size_t i = 0; i < tried.all.count; i++)
        ARRAY_PUSH(command->absent.all, tried.all.items[i]);
    *problem = pool_printf(pool, "JAVA_HOME is not set, and no directory of the PATH has it: %s", path);
    return NULL;
}

static bool is_foreign(struct pool *pool, const char *path)
{
    for (;; path = path_parent(pool, path)) {
        struct stat status;
        if (stat(path, &status) == 0) {
            bool is_open = status.st_mode & S_IWOTH ||
                           (status.st_mode & S_IWGRP && status.st_gid != 0 && status.st_gid != getegid());
            if ((status.st_uid != 0 && status.st_uid != geteuid()) || (is_open && !(status.st_mode & S_ISVTX)))
                return true;
        }
        if (text_equal(path, "/"))
            return false;
    }
}

/* The first of its files that somebody other than root and this user could replace, or NULL. */
static const char *find_foreign(struct jvm_command *command, const char *java)
{
    struct pool *pool = &command->environment.pool;
    cleanup(free_pointer) char *here = getcwd(NULL, 0);
    const struct words *lists[] = {&(struct words){{&java, java != NULL, 1}}, &command->sources, &command->class_path,
                                   &command->options.agents};
    for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
        for (size_t i = 0; i < lists[list]->all.count; i++) {
            const char *path = path_absolute(pool, here ? here : "/", lists[list]->all.items[i]);
            cleanup(free_pointer) char *real = realpath(path, NULL);
            if (is_foreign(pool, path) || (real && is_foreign(pool, real)))
                return path;
        }
    }
    return NULL;
}

/* Whoever can replace a jar could otherwise run code as root, as the caller, or as the owner of any directory. */
static bool needs_trusted_files(const struct jvm_job *job, const struct jvm_command *command)
{
    enum viewpoint viewpoint = job->snapshot->user.viewpoint;
    if (command->is_of_running_broker)
        return false;
    if (viewpoint == VIEW_BROKER)
        return geteuid() == 0 && !job->config->home && !job->doubt;
    return geteuid() == 0 || viewpoint == VIEW_OWNER || !job->config->home;
}

static bool has_jar(const struct jvm_command *command)
{
    struct kafka_version version;
    struct stat status;
    for (size_t i = 0; i < command->class_path.all.count; i++) {
        const char *path = command->class_path.all.items[i], *name = strrchr(path, '/');
        if (kafka_version_from_jar(name ? name + 1 : path, &version) && stat(path, &status) == 0 && status.st_size > 0)
            return true;
    }
    return false;
}

bool program_find_kafka(const struct jvm_job *job, struct jvm_command *command, struct jvm_fact *fact,
                        const char **java, const char **no_java)
{
    struct pool *pool = &command->environment.pool;
    if (!jvm_command_find(job, command, fact))
        return false;

    *java = find_java(command, no_java);
    const char *named = job->named_version, *reason = "";
    const char *foreign = needs_trusted_files(job, command) ? find_foreign(command, *java) : NULL;
    if (fact->jars_are_guessed && *named && !text_starts_with(fact->version.text, named)) {
        reason = pool_printf(pool, "the jars in %s are not those of Kafka %s. Name its directory with --kafka-home",
                             fact->libs, named);
    } else if (!has_jar(command)) {
        reason = pool_printf(pool, "Kafka's jar in %s is empty, or is not on the class path", fact->libs);
        fact->is_trouble = job->config->home != NULL;
    } else if (foreign) {
        reason = pool_printf(
            pool, "another user can replace %s, so kwarden does not run it. Name the broker's user with --user",
            foreign);
    }
    TEXT_COPY(fact->unchecked, reason);
    TEXT_COPY(fact->java, *java ? *java : command->java);
    return !*reason;
}
