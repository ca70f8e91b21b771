#include <kwarden/launch.h>

#include "format/shell.h"

#include <kwarden/buffer.h>
#include <kwarden/path.h>

#define MAX_NESTED_SHELLS 4
#define OVERRIDE "--override"

/* What these run sees other files than the unit does, so its paths say nothing here. */
#define CONTAINER_TOOLS "docker docker-compose podman nerdctl ctr lxc incus chroot systemd-nspawn nsenter bwrap ssh"

#define SHELLS "sh bash dash ksh zsh"

/* These run the rest of their command, and change no file on the way. */
#define LAUNCHERS                                                                                                      \
    SHELLS " su runuser sudo env exec command nohup setsid nice ionice chrt taskset numactl prlimit stdbuf "           \
           "systemd-cat"

/* What follows these are the JVM's options, and no other program. */
#define JVMS "java kafka-run-class.sh kafka-run-class"

/* An unquoted brace comes marked as a pattern. */
#define KEYWORDS "if then else elif while until case do {" UNKNOWN_PART

/* The words of a command from some point on. */
struct rest {
    const char *const *at, *const *end;
};

static bool is_one_of(const char *word, const char *names)
{
    size_t size = strlen(word);
    for (const char *at = names; size > 0 && !strchr(word, ' ') && (at = strstr(at, word)); at += size)
        if ((at == names || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

static bool names_program(const char *word, const char *names)
{
    return is_one_of(path_last_name(word), names);
}

static bool is_operand(const char *word)
{
    return word[0] != '\0' && word[0] != '-';
}

static const char *absolute(struct launch *launch, const char *path)
{
    if (!word_is_known(path) || (path[0] != '/' && !launch->working_dir))
        return NULL;
    return path_absolute(&launch->environment.pool, launch->working_dir ? launch->working_dir : "/", path);
}

/* Returns false if a word could be any override, or is not understood. */
static bool take_overrides(struct launch *launch, struct rest rest)
{
    for (; rest.at < rest.end; rest.at++) {
        const char *word = *rest.at;
        const char *override = text_starts_with(word, OVERRIDE "=") ? word + strlen(OVERRIDE "=") : NULL;
        if (text_equal(word, OVERRIDE) && rest.at + 1 < rest.end)
            override = *++rest.at;
        if (!override || memchr(override, UNKNOWN_PART[0], strcspn(override, "=")))
            return false;
        ARRAY_PUSH(launch->overrides.all, override);
    }
    return true;
}

static void take_start(struct launch *launch, struct rest arguments)
{
    if (arguments.at < arguments.end && text_equal(*arguments.at, "-daemon"))
        arguments.at++;

    launch->properties = NULL;
    if (++launch->starts == 1 && arguments.at < arguments.end && is_operand(*arguments.at) && launch->working_dir &&
        !launch->leaves_host && take_overrides(launch, (struct rest){arguments.at + 1, arguments.end}))
        launch->properties = absolute(launch, *arguments.at);
}

/* Apache's layout, and Confluent's. */
static void find_libs_by_script(struct launch *launch, const char *script)
{
    struct pool *pool = &launch->environment.pool;
    const char *path = strchr(script, '/') ? absolute(launch, script) : NULL;
    launch->script = path;
    if (path)
        launch->libs =
            pool_printf(pool, "%s/../libs:%s/../share/java/kafka", path_parent(pool, path), path_parent(pool, path));
}

static void find_libs_by_class_path(struct launch *launch, const char *class_path)
{
    struct pool *pool = &launch->environment.pool;
    struct buffer libs = {0};
    const char *last = "";
    char *rest = NULL, *entries = pool_printf(pool, "%s", class_path);
    for (char *entry = strtok_r(entries, ":", &rest); entry; entry = strtok_r(NULL, ":", &rest)) {
        const char *dir = strchr(entry, '/') ? absolute(launch, path_parent(pool, entry)) : NULL;
        if (dir && !text_equal(dir, last)) {
            buffer_printf(&libs, "%s%s", libs.size ? ":" : "", dir);
            last = dir;
        }
    }
    launch->libs = pool_adopt(pool, buffer_take(&libs));
}

static void take_jvm(struct launch *launch, struct rest before)
{
    while (before.at < before.end && !names_program(*before.at, "java"))
        before.at++;
    for (launch->jvm.all.count = 0; before.at < before.end; before.at++)
        ARRAY_PUSH(launch->jvm.all, *before.at);
}

static void follow_script(struct launch *launch, const char *script, unsigned depth);

/* su and runuser take the user as their first word that is no option, unless -u names it as for sudo. */
static void take_user(struct launch *launch, struct rest rest)
{
    bool is_sudo = names_program(*rest.at, "sudo");
    const char *user = NULL;
    bool logs_in = false;
    for (const char *const *at = rest.at; at < rest.end && !names_program(*at, "sh bash"); at++)
        logs_in |= is_one_of(*at, is_sudo ? "-i -iu --login" : "- -l -lc --login");
    for (rest.at++; rest.at < rest.end && !user; rest.at++) {
        if (is_one_of(*rest.at, "-u -iu --user") && rest.at + 1 < rest.end)
            user = *++rest.at;
        else if (text_starts_with(*rest.at, "--user="))
            user = *rest.at + strlen("--user=");
        else if (is_one_of(*rest.at, "-c --command -g --group --shell") || (!is_sudo && text_equal(*rest.at, "-s")))
            rest.at += rest.at + 1 < rest.end;
        else if (**rest.at != '-')
            user = is_sudo ? "root" : *rest.at;
    }
    launch->user = user && word_is_known(user) ? user : NULL;
    if (logs_in)
        launch->working_dir =
            launch->user && launch->home_of ? launch->home_of(&launch->environment.pool, launch->user) : NULL;

    /* PAM sets limits and variables of its own. */
    launch->sets_limits = true;
    environment_forget(&launch->environment);
}

static bool introduces_script(const char *word)
{
    return text_equal(word, "--command") || (word[0] == '-' && word[1] != '-' && strchr(word, 'c'));
}

/* As the options of env and sudo do. The -C of numactl is followed by numbers. */
static bool changes_dir(const char *word, struct rest after)
{
    return text_starts_with(word, "--chdir") ||
           (is_one_of(word, "-C -D") && after.at < after.end && !strchr("0123456789+!", **after.at));
}

/* Whether an unknown program stands among these words, which lead up to a start. Any path may be one. */
static bool has_wrapper(struct rest rest)
{
    bool is_first = true;
    for (; rest.at < rest.end && !names_program(*rest.at, JVMS); rest.at++) {
        if (!is_operand(*rest.at) || (*rest.at)[environment_name_size(*rest.at)] == '=')
            continue;
        if ((is_first || strchr(*rest.at, '/') || !word_is_known(*rest.at)) && !names_program(*rest.at, LAUNCHERS))
            return true;
        is_first = false;
    }
    return false;
}

static void note_wrapper(struct launch *launch, struct rest before)
{
    launch->prepares |= launch->starts == 0 && has_wrapper(before);
}

/* Whatever stands before the start script, such as nohup or numactl, is taken to run it. Returns whether it knew it. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTED_SHELLS bounds it. */
static bool follow_program(struct launch *launch, struct rest rest, unsigned depth)
{
    const char *const *first = rest.at;
    bool in_shell = false, in_env = true;
    for (; rest.at < rest.end; rest.at++) {
        const char *word = *rest.at;
        struct rest after = {rest.at + 1, rest.end};
        if (in_env && environment_put(&launch->environment, word))
            continue;

        if (in_env && word[0] == '-')
            environment_forget(&launch->environment);
        if (changes_dir(word, after))
            launch->working_dir = NULL;
        in_env = names_program(word, "env");
        launch->leaves_host |= names_program(word, CONTAINER_TOOLS);
        if (names_program(word, "kafka-server-start.sh kafka-server-start") || text_equal(word, "kafka.Kafka")) {
            if (text_equal(word, "kafka.Kafka"))
                take_jvm(launch, (struct rest){first, rest.at});
            else
                find_libs_by_script(launch, word);
            note_wrapper(launch, (struct rest){first, rest.at});
            take_start(launch, after);
            return true;
        }
        if (names_program(word, "kafka-storage.sh kafka-storage kafka.tools.StorageTool") && after.at < after.end) {
            launch->formats |= text_equal(*after.at, "format");
            return true;
        }
        if (names_program(word, "su runuser sudo"))
            take_user(launch, rest);
        in_shell |= names_program(word, SHELLS " su runuser");
        launch->sets_limits |= names_program(word, "prlimit");
        if (in_shell && (is_one_of(word, "- --login") || (word[0] == '-' && word[1] != '-' && strchr(word, 'l'))))
            launch->environment.is_partial = true;
        if (after.at < after.end && is_one_of(word, "-cp -classpath --class-path")) {
            find_libs_by_class_path(launch, *after.at);
        } else if (after.at < after.end && in_shell && introduces_script(word) && depth < MAX_NESTED_SHELLS) {
            note_wrapper(launch, (struct rest){first, rest.at});
            follow_script(launch, *after.at, depth + 1);
            return true;
        }
    }
    return in_env;
}

/* Returns whether it was one of the shell's own commands. */
static bool follow_builtin(struct launch *launch, struct shell *shell, struct rest rest)
{
    const char *name = *rest.at, *argument = rest.at + 1 < rest.end ? rest.at[1] : UNKNOWN_PART;
    if (is_one_of(name, "cd pushd popd")) {
        bool is_plain = text_equal(name, "cd") && is_operand(argument) && !shell->has_branched;
        launch->working_dir = is_plain ? absolute(launch, argument) : NULL;
    } else if (text_equal(name, "export")) {
        while (++rest.at < rest.end)
            environment_put(&launch->environment, *rest.at);
    } else if (is_one_of(name, ". source eval read unset for readonly declare typeset")) {
        environment_forget(&launch->environment);
    } else if (text_equal(name, "ulimit")) {
        launch->sets_limits = true;
    } else {
        return is_one_of(name, "set umask sleep wait trap true :");
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTED_SHELLS bounds it. */
static void follow_script(struct launch *launch, const char *script, unsigned depth)
{
    cleanup(words_done) struct words words = {0};
    struct shell shell = {.at = script, .environment = &launch->environment};
    while (shell_next_command(&shell, &words)) {
        struct rest rest = {words.all.items, words.all.items + words.all.count};
        const char *working_dir = launch->working_dir;
        bool is_after_start = launch->starts > 0, was_elsewhere = launch->leaves_host;
        for (; rest.at < rest.end && is_one_of(*rest.at, KEYWORDS); rest.at++)
            shell.has_branched = true;
        if (rest.at == rest.end)
            continue;

        /* Whatever follows another program may depend on how that went. */
        bool assigns = text_equal(*rest.at, "export") || (*rest.at)[environment_name_size(*rest.at)] == '=';
        if (!follow_builtin(launch, &shell, rest) && !follow_program(launch, rest, depth)) {
            launch->prepares |= !is_after_start;
            shell.has_branched = true;
        }
        if (!is_after_start && launch->starts > 0 && shell.output && !launch->output)
            launch->output = absolute(launch, shell.output);
        launch->leaves_host = was_elsewhere;
        if (is_after_start)
            launch->working_dir = working_dir;
        else if (assigns && shell.has_branched)
            environment_forget(&launch->environment);
    }
}

void launch_follow(struct launch *launch, const struct words *command)
{
    if (command->all.count > 0)
        follow_program(launch, (struct rest){command->all.items, command->all.items + command->all.count}, 0);
}

bool launch_script_only_starts(const char *text)
{
    cleanup(launch_done) struct launch launch = {.working_dir = "/", .environment.is_partial = true};
    follow_script(&launch, text, 0);
    return launch.starts > 0 && !launch.prepares && !launch.user && !launch.sets_limits;
}

void launch_done(struct launch *launch)
{
    words_done(&launch->overrides);
    words_done(&launch->jvm);
    environment_done(&launch->environment);
}
