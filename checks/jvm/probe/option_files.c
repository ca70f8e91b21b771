#include "jvm/probe/option_files.h"
#include "format/java.h"
#include "format/properties.h"
#include "jvm/probe/answer.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define JMX "com.sun.management.jmxremote."

/* The JVM renames an old log, so it needs either the directory or the file. */
static void check_log(struct jvm_command *command, const struct jvm_log *log, struct buffer *answer)
{
    struct pool *pool = &command->environment.pool;
    cleanup(free_pointer) char *here = getcwd(NULL, 0);
    const char *path = path_absolute(pool, here ? here : "/", log->path), *dir = path_parent(pool, path);
    bool is_made = command->made_dir && path_is_within(path_absolute(pool, here ? here : "/", command->made_dir), dir);
    const char *existing = dir;
    while (is_made && check_access(AT_FDCWD, existing, F_OK) == -ENOENT && !text_equal(existing, "/"))
        existing = path_parent(pool, existing);

    int r = check_access(AT_FDCWD, pool_printf(pool, "%s/.", existing), W_OK | X_OK);
    if (r < 0 && check_access(AT_FDCWD, path, W_OK) < 0 && !strchr(dir, '%'))
        answer_append(answer, (struct answer_line){JVM_BAD_LOG, log->is_legacy, NULL, path,
                                                   pool_printf(pool, "%s: %s", existing, error_text(-r))});
}

/* The file that JMX takes if no option names one. NULL if Java's own management.properties has any setting. */
static const char *default_jmx_passwords(struct pool *pool, const char *java_home)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(properties_done) struct properties settings = {0};
    const char *dir = path_join(pool, java_home, "conf/management");
    if (!*java_home || read_bounded(AT_FDCWD, path_join(pool, dir, "management.properties"), 1 << 20, &text) < 0 ||
        properties_parse((struct span){text.data, text.size}, PROPERTIES_LATIN1, &settings) < 0 ||
        settings.all.count > 0)
        return NULL;
    return path_join(pool, dir, "jmxremote.password");
}

static void check_jmx_passwords(struct jvm_command *command, const char *java_home, struct buffer *answer)
{
    const struct jvm_options *options = &command->options;
    const char *named = jvm_options_property(options, JMX "password.file");
    const char *authenticates = jvm_options_property(options, JMX "authenticate");
    if ((authenticates && strcasecmp(authenticates, "true") != 0) || jvm_options_property(options, JMX "login.config"))
        return;

    const char *path = named ? named : default_jmx_passwords(&command->environment.pool, java_home), *fault = NULL;
    struct stat status;
    if (path)
        answer_append(answer, (struct answer_line){.kind = JVM_FILE, .path = path});
    if (path && (stat(path, &status) < 0 || check_access(AT_FDCWD, path, R_OK) < 0))
        fault = named ? "The JMX password file is missing or cannot be read"
                      : "JMX has a port and no password file, and -D" JMX "authenticate=false is not set";
    else if (path && status.st_mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH))
        fault = "The JMX password file must be closed to all but its owner";
    if (fault)
        answer_append(answer, (struct answer_line){.kind = JVM_BAD_OPTION, .path = path, .text = fault});
}

static void check_jmx(struct jvm_command *command, const char *java_home, struct buffer *answer)
{
    const char *text = jvm_options_property(&command->options, JMX "port");
    int32_t port;
    uint32_t holder;
    if (!text || !java_parse_int(span_of(text), &port) ||
        jvm_options_property(&command->options, "com.sun.management.config.file"))
        return;

    check_jmx_passwords(command, java_home, answer);
    if (port > 0 && !jvm_options_property(&command->options, JMX "host") && probe_listener_on(port, &holder))
        answer_append(answer, (struct answer_line){.kind = JVM_JMX_PORT_TAKEN, .number = port});
}

void option_files_check(struct jvm_command *command, const char *java_home, struct buffer *answer)
{
    const struct jvm_options *options = &command->options;
    struct pool *pool = &command->environment.pool;
    for (size_t i = 0; i < options->logs.count; i++)
        check_log(command, &options->logs.items[i], answer);
    for (size_t i = 0; i < options->native_agents.all.count; i++) {
        const char *path = options->native_agents.all.items[i];
        int r = strchr(path, '/') ? check_access(AT_FDCWD, path, R_OK) : 0;
        if (strchr(path, '/'))
            answer_append(answer, (struct answer_line){.kind = JVM_FILE, .path = path});
        if (r < 0)
            answer_append(answer, (struct answer_line){.kind = JVM_BAD_AGENT, .path = path, .text = error_text(-r)});
        else
            answer_append(answer,
                          (struct answer_line){.kind = JVM_SKIPPED, .text = pool_printf(pool, "the agent %s", path)});
    }
    check_jmx(command, java_home, answer);

    if (options->before_stray)
        answer_append(answer, (struct answer_line){
                                  .kind = JVM_BAD_OPTION,
                                  .text = pool_printf(
                                      pool,
                                      "The word %s%s does not begin with a dash, so Java takes it for the main "
                                      "class. Look for a stray quote, blank or $",
                                      *options->before_stray ? "after " : "at the start", options->before_stray)});
}
