#include "jvm/probe/command.h"
#include "base/process_files.h"
#include "format/start_script.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRIPT_MAX_BYTES ((size_t)1 << 20)
#define RUN_CLASS "kafka-run-class"
#define CONFLUENT_JARS "/share/java/"

/* What Kafka's scripts set, for a home that has none. */
static const char *const script_defaults[] = {
    "KAFKA_HEAP_OPTS=-Xmx1G -Xms1G",
    "KAFKA_JVM_PERFORMANCE_OPTS=-XX:+UseG1GC",
    "KAFKA_JMX_OPTS=-Dcom.sun.management.jmxremote.authenticate=false",
};

/* What kafka-run-class.sh leaves off the class path. */
static const char *const left_out[] = {"*-test.jar",    "*-test-sources.jar", "*-src.jar",        "*-scaladoc.jar",
                                       "*-javadoc.jar", "*jar.asc",           "connect-file*.jar"};

struct finder {
    const struct jvm_job *job;
    struct jvm_command *out;
    struct jvm_fact *fact;
    struct pool *pool;
    struct words words; /* The JVM's options. */
};

static const char *variable(const struct finder *finder, const char *name)
{
    return environment_get(&finder->out->environment, span_of(name));
}

static void doubt(struct finder *finder, const char *reason)
{
    if (!finder->fact->doubt[0])
        TEXT_COPY(finder->fact->doubt, reason);
}

/* As a shell splits a variable that stands without quotes. */
static void split(struct finder *finder, const char *name, struct words *out)
{
    char *rest = NULL, *text = pool_printf(finder->pool, "%s", variable(finder, name));
    for (char *word = strtok_r(text, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest))
        ARRAY_PUSH(out->all, word);
}

static void add_words(struct finder *finder, const char *name)
{
    split(finder, name, &finder->words);
}

static bool is_left_out(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(left_out); i++)
        if (fnmatch(left_out[i], name, 0) == 0)
            return true;
    return name[0] == '.';
}

/* The script takes every file of libs, in order. Java's own wildcard takes only jars. */
static void add_dir(struct finder *finder, const char *path, bool only_jars)
{
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, path);
    cleanup(words_done) struct words names = {0};
    for (const struct dirent *entry; dir && names.all.count < MAX_JARS && (entry = next_entry(dir));)
        if (only_jars ? text_ends_with(entry->d_name, ".jar") : !is_left_out(entry->d_name))
            ARRAY_PUSH(names.all, path_join(finder->pool, path, entry->d_name));

    words_sort(&names);
    for (size_t i = 0; i < names.all.count; i++)
        ARRAY_PUSH(finder->out->class_path.all, names.all.items[i]);
    ARRAY_PUSH(finder->out->sources.all, path);
}

/* The jars that a running broker has from `old_libs` may be gone by now. Its next start lists libs anew. */
static void add_class_path(struct finder *finder, const char *entries, const char *old_libs)
{
    char *rest = NULL, *text = pool_printf(finder->pool, "%s", entries);
    bool has_libs = false;
    for (char *entry = strtok_r(text, ":", &rest); entry; entry = strtok_r(NULL, ":", &rest)) {
        const char *dir = strchr(entry, '/') ? path_parent(finder->pool, entry) : ".";
        if (old_libs && text_equal(dir, old_libs)) {
            if (!has_libs)
                add_dir(finder, finder->fact->libs, false);
            has_libs = true;
        } else if (text_equal(path_last_name(entry), "*")) {
            add_dir(finder, dir, true);
        } else {
            ARRAY_PUSH(finder->out->class_path.all, entry);
        }
    }
}

/* The JVM reads these variables by itself, and honours quotes in them. */
static void sort_options(struct finder *finder)
{
    struct environment *environment = &finder->out->environment;
    cleanup(words_done) struct words all = {0};
    environment_expand(environment, "$JAVA_TOOL_OPTIONS", &all);
    environment_expand(environment, "$JDK_JAVA_OPTIONS", &all);
    for (size_t i = 0; i < finder->words.all.count; i++)
        ARRAY_PUSH(all.all, finder->words.all.items[i]);
    environment_expand(environment, "$_JAVA_OPTIONS", &all);

    jvm_options_sort(&all, &finder->out->options);
    if (finder->out->options.has_file)
        doubt(finder, "some of the JVM's options are in a file, which kwarden does not read");
}

/* Confluent's script names the directories of its other jars. */
static void find_confluent_dirs(struct finder *finder, const char *script, struct words *dirs)
{
    const char *jars = strstr(finder->fact->libs, CONFLUENT_JARS);
    for (const char *at = script; jars && (at = strstr(at, CONFLUENT_JARS));) {
        at += strlen(CONFLUENT_JARS);
        int size = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz-/");
        const char *dir = path_absolute(finder->pool, "/",
                                        pool_printf(finder->pool, "%.*s" CONFLUENT_JARS "%.*s",
                                                    (int)(jars - finder->fact->libs), finder->fact->libs, size, at));
        if (size > 0 && !text_equal(path_last_name(dir), "kafka") && !words_contain(dirs, dir))
            ARRAY_PUSH(dirs->all, dir);
    }
}

/* Returns whether it could be read. Confluent's scripts have no suffix. */
static bool follow_script(struct finder *finder, const char *bin, const char *name, struct start_script *script,
                          struct words *dirs)
{
    cleanup(buffer_done) struct buffer text = {0};
    const char *path = pool_printf(finder->pool, "%s/%s.sh", bin, name);
    if (check_access(AT_FDCWD, path, F_OK) < 0) {
        ARRAY_PUSH(finder->out->absent.all, path);
        path = path_join(finder->pool, bin, name);
    }
    if (read_bounded(AT_FDCWD, path, SCRIPT_MAX_BYTES, &text) < 0) {
        ARRAY_PUSH(finder->out->absent.all, path);
        return false;
    }

    start_script_follow(text.data, text_equal(name, RUN_CLASS), &finder->out->environment, script);
    find_confluent_dirs(finder, text.data, dirs);
    ARRAY_PUSH(finder->out->sources.all, path);
    if (script->odd_line)
        doubt(finder, pool_printf(finder->pool, "kwarden cannot tell what line %u of %s does", script->odd_line, path));
    return true;
}

const char *jvm_home_of(struct pool *pool, const char *libs)
{
    const char *confluent = strstr(libs, CONFLUENT_JARS);
    return confluent ? pool_printf(pool, "%.*s", (int)(confluent - libs), libs) : path_parent(pool, libs);
}

/* EXTRA_ARGS begins with the second script's own flags. Returns the index of the first word that goes to Java. */
static size_t skip_script_flags(const struct words *extra, bool *logs_gc)
{
    size_t i = 0;
    for (; i < extra->all.count; i++) {
        const char *word = extra->all.items[i];
        if (text_equal(word, "-loggc"))
            *logs_gc = true;
        else if (text_equal(word, "-name"))
            i++;
        else if (!text_equal(word, "-daemon"))
            break;
    }
    return i;
}

static void add_default_log(struct finder *finder, bool has_scripts, bool logs_gc)
{
    const char *dir = variable(finder, "LOG_DIR");
    if (!*dir && !has_scripts)
        return;

    finder->out->made_dir = *dir ? dir : path_join(finder->pool, jvm_home_of(finder->pool, finder->fact->libs), "logs");
    if (logs_gc && !*variable(finder, "KAFKA_GC_LOG_OPTS"))
        ARRAY_PUSH(finder->words.all,
                   pool_printf(finder->pool, "-Xloggc:%s/kafkaServer-gc.log", finder->out->made_dir));
}

/* In the order of kafka-run-class.sh. */
static void add_options(struct finder *finder, const struct start_script *script, bool has_scripts)
{
    cleanup(words_done) struct words extra = {0};
    bool logs_gc =
        (script->logs_gc || !has_scripts) && !environment_has(&finder->out->environment, span_of("EXTRA_ARGS"));
    split(finder, "EXTRA_ARGS", &extra);
    size_t first_extra = skip_script_flags(&extra, &logs_gc);

    add_words(finder, "KAFKA_HEAP_OPTS");
    add_words(finder, "KAFKA_JVM_PERFORMANCE_OPTS");
    if (!script->moves_logs)
        add_default_log(finder, has_scripts, logs_gc);
    add_words(finder, "KAFKA_GC_LOG_OPTS");
    add_words(finder, "KAFKA_JMX_OPTS");
    if (*variable(finder, "JMX_PORT"))
        ARRAY_PUSH(finder->words.all,
                   pool_printf(finder->pool, "-Dcom.sun.management.jmxremote.port=%s", variable(finder, "JMX_PORT")));
    add_words(finder, "KAFKA_LOG4J_OPTS");
    add_words(finder, "KAFKA_OPTS");
    for (size_t i = first_extra; i < extra.all.count; i++)
        ARRAY_PUSH(finder->words.all, extra.all.items[i]);
    sort_options(finder);
}

/* Does what kafka-server-start.sh and kafka-run-class.sh do. */
static void follow_scripts(struct finder *finder)
{
    struct environment *environment = &finder->out->environment;
    cleanup(words_done) struct words dirs = {0};
    struct start_script script = {0};
    const char *named = finder->job->config->home ? NULL : finder->job->script;
    const char *bin = named && *named ? path_parent(finder->pool, named)
                                      : path_join(finder->pool, jvm_home_of(finder->pool, finder->fact->libs), "bin");
    bool has_script = follow_script(finder, bin, "kafka-server-start", &script, &dirs);
    bool has_both = follow_script(finder, bin, RUN_CLASS, &script, &dirs) && has_script;
    if (!has_both && !finder->job->config->home)
        doubt(finder, pool_printf(finder->pool, "Kafka's start scripts cannot be read in %s", bin));
    for (size_t i = 0; !has_both && i < ARRAY_SIZE(script_defaults); i++)
        if (!*environment_get(environment, (struct span){script_defaults[i], strcspn(script_defaults[i], "=")}))
            environment_put(environment, script_defaults[i]);

    add_options(finder, &script, has_both);

    const char *java_home = variable(finder, "JAVA_HOME"), *replaced = finder->out->options.class_path;
    finder->out->java = *java_home ? pool_printf(finder->pool, "%s/bin/java", java_home) : "java";
    finder->fact->may_lack_jars = script.adds_jars;
    add_class_path(finder, replaced ? replaced : variable(finder, "CLASSPATH"), NULL);
    if (!replaced)
        add_dir(finder, finder->fact->libs, false);
    for (size_t i = 0; !replaced && i < dirs.all.count; i++)
        add_dir(finder, dirs.all.items[i], true);
}

/* The directory on a class path that holds the broker's own jar, or NULL. */
static const char *libs_among(struct finder *finder, const char *entries)
{
    char *rest = NULL, *text = pool_printf(finder->pool, "%s", entries);
    for (char *entry = strtok_r(text, ":", &rest); entry; entry = strtok_r(NULL, ":", &rest)) {
        struct jar_fact jar = {0};
        const char *name = path_last_name(entry), *dir = strchr(entry, '/') ? path_parent(finder->pool, entry) : ".";
        if (text_equal(name, "*"))
            jar_look_in(dir, &jar);
        if (jar.libs[0] || kafka_version_from_jar(name, &jar.version))
            return dir;
    }
    return NULL;
}

/* `command` is java and its options. Returns false if no jar of Kafka's is on its class path. */
static bool follow_command(struct finder *finder, const struct words *command, bool keeps_libs)
{
    for (size_t i = 1; i < command->all.count; i++)
        ARRAY_PUSH(finder->words.all, command->all.items[i]);
    sort_options(finder);

    const char *entries = finder->out->options.class_path;
    entries = entries ? entries : variable(finder, "CLASSPATH");
    const char *libs = libs_among(finder, entries);
    if (libs && !keeps_libs) {
        struct jar_fact jar = {0};
        jar_look_in(libs, &jar);
        finder->fact->version = jar.ambiguous ? (struct kafka_version){0} : jar.version;
        finder->fact->jars_are_guessed = false;
        TEXT_COPY(finder->fact->libs, jar.libs);
        if (!jar.libs[0])
            ARRAY_PUSH(finder->out->absent.all, libs);
    }
    finder->out->java = command->all.items[0];
    add_class_path(finder, entries, libs);
    return libs != NULL;
}

/* A process of another user must not say what this one runs. */
static bool read_running_broker(struct finder *finder, struct words *command)
{
    cleanup(buffer_done) struct buffer line = {0}, variables = {0};
    int32_t pid = finder->job->running ? finder->job->running->pid : 0;
    struct stat status;
    if (pid == 0 || stat(pool_printf(finder->pool, "/proc/%d", pid), &status) < 0 || status.st_uid != geteuid() ||
        process_read(pid, "cmdline", &line) < 0 || process_read(pid, "environ", &variables) < 0)
        return false;

    const char *word = line.data, *end = line.data + line.size;
    for (; word < end && !text_equal(word, "kafka.Kafka"); word += strlen(word) + 1)
        ARRAY_PUSH(command->all, pool_printf(finder->pool, "%s", word));
    if (word >= end || command->all.count == 0 || !text_equal(path_last_name(command->all.items[0]), "java") ||
        chdir(pool_printf(finder->pool, "/proc/%d/cwd", pid)) < 0)
        return false;

    finder->out->environment.variables.all.count = 0;
    for (word = variables.data; word < variables.data + variables.size; word += strlen(word) + 1)
        environment_put(&finder->out->environment, word);
    return true;
}

/* With a home that was named, kwarden's own variables for Java and Kafka win over those of the unit. */
static void take_environment(struct finder *finder)
{
    char **own = environ;
    config_job_enter(finder->job->config);
    for (char **each = environ; *each; each++)
        environment_put(&finder->out->environment, *each);
    for (char **each = own; finder->job->config->home && *each; each++)
        if (start_script_reads(*each))
            environment_put(&finder->out->environment, *each);
}

/* Then the broker does not get kwarden's own environment, whatever a caller has said by naming a home. */
static bool unit_adds_more(const struct jvm_job *job)
{
    return job->doubt && *job->doubt;
}

static bool has_named_jars(const struct jvm_fact *fact)
{
    return fact->libs[0] && !fact->jars_are_guessed;
}

static bool follow_source(struct finder *finder)
{
    const struct jvm_job *job = finder->job;
    cleanup(words_done) struct words command = {0};
    bool has_home = job->config->home != NULL;
    if (unit_adds_more(job))
        doubt(finder, job->doubt);
    else if (!has_home && !job->doubt)
        doubt(finder, "kwarden knows neither its unit nor its environment");
    else if (!has_home && !has_named_jars(finder->fact))
        doubt(finder, "its unit does not show where Kafka's jars are");

    FOR_EACH_LISTED (word, job->command ? job->command : "")
        ARRAY_PUSH(command.all, word);
    if (command.all.count > 0)
        return follow_command(finder, &command, has_home);
    if (!finder->fact->libs[0])
        return false;

    follow_scripts(finder);
    return true;
}

static void forget_command(struct finder *finder)
{
    jvm_options_done(&finder->out->options);
    finder->out->options = (struct jvm_options){0};
    finder->out->class_path.all.count = finder->out->sources.all.count = finder->words.all.count = 0;
    finder->out->made_dir = NULL;
    finder->fact->may_lack_jars = false;
}

bool jvm_command_find(const struct jvm_job *job, struct jvm_command *out, struct jvm_fact *fact)
{
    struct finder finder = {job, out, fact, &out->environment.pool, {{0}}};
    cleanup(words_done) struct words command = {0};
    const struct jar_fact *jar = &job->snapshot->config.jar;
    TEXT_COPY(fact->libs, jar->libs);
    fact->version = jar->version;
    fact->jars_are_guessed = jar->is_guessed;

    const char *new_java_home = job->config->home ? getenv("JAVA_HOME") : NULL;
    take_environment(&finder);
    bool is_found = follow_source(&finder);

    /* What a wrapper or a script has given the broker that runs, it will most likely give the next one too. */
    bool lacks_some = job->config->home ? unit_adds_more(job) : fact->doubt[0] || fact->may_lack_jars;
    if (lacks_some && read_running_broker(&finder, &command)) {
        forget_command(&finder);
        out->is_of_running_broker = !job->config->home;
        doubt(&finder, "its start script adds jars that kwarden does not follow");
        is_found = follow_command(&finder, &command, has_named_jars(fact));
        if (new_java_home && *new_java_home)
            out->java = pool_printf(finder.pool, "%s/bin/java", new_java_home);
    }
    words_done(&finder.words);

    if (!jar->libs[0] || jar->is_guessed)
        jar_list_places(finder.pool, job->config, &out->absent);
    is_found &= fact->libs[0] != '\0';
    fact->is_trouble = !is_found && job->config->home;
    if (fact->is_trouble)
        snprintf(fact->unchecked, sizeof(fact->unchecked), "%.300s has no libs/kafka_2.*.jar", job->config->home);
    else if (!is_found)
        TEXT_COPY(fact->unchecked, "Kafka's jars were not found. Name its directory with --kafka-home");
    return is_found;
}

void jvm_command_done(struct jvm_command *command)
{
    jvm_options_done(&command->options);
    words_done(&command->class_path);
    words_done(&command->sources);
    words_done(&command->absent);
    environment_done(&command->environment);
}
