#include "cli/commands.h"
#include "cli/which_unit.h"
#include "output/log.h"

#include <config.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define LOOKS_AT_NODE (TAKES_NODE | GUESSES_UNIT | TAKES_JSON)

static const struct command {
    const char *name, *arguments, *summary;
    int (*run)(struct options *options);
    unsigned takes;
} commands[] = {
    {"check", "[PROPERTIES]", "Say whether this node would start, and if not, why", command_check,
     LOOKS_AT_NODE | USES_STATE_DIR},
    {"gate", "[PROPERTIES]", "The same for ExecStartPre: exit 2 blocks the start, all else is 0", command_gate,
     TAKES_NODE | TAKES_JSON | TAKES_OBSERVE},
    {"run", "[PROPERTIES]", "Watch the node for as long as the host is up, and report", command_run,
     TAKES_NODE | USES_STATE_DIR | USES_RUN_DIR},
    {"status", "", "Show the daemon's latest report", command_status, GUESSES_UNIT | TAKES_JSON | USES_RUN_DIR},
    {"mute", "DIR", "Stop watching a known bad disk --for DURATION, or --undo that", command_mute,
     GUESSES_UNIT | TAKES_FOR | TAKES_UNDO | USES_STATE_DIR},
    {"explain", "[ID]", "Say what a finding means; without an id, list them", command_explain,
     FINDS_OWN_UNITS | TAKES_JSON},
    {"meta show", "[PROPERTIES]", "Show each dir's identity beside the config's and its pin's", command_meta_show,
     LOOKS_AT_NODE | USES_STATE_DIR},
    {"meta repair", "[PROPERTIES]", "Show how to restore a damaged meta.properties; --apply does it",
     command_meta_repair,
     LOOKS_AT_NODE | TAKES_CLIENT | TAKES_FROM_CLUSTER | TAKES_APPLY | TAKES_CLUSTER_ID | TAKES_FORCE | USES_STATE_DIR},
    {"meta write", "DIR", "Write one from --cluster-id and --node-id", command_meta_write,
     GUESSES_UNIT | TAKES_JSON | TAKES_FORCE | TAKES_CLUSTER_ID | TAKES_IDS | USES_NODE | USES_STATE_DIR},
    {"accept", "DIR | TOPIC-N", "Record that a disk was replaced, or a partition removed, on purpose", command_accept,
     GUESSES_UNIT | TAKES_FORCE | TAKES_ALL | USES_STATE_DIR},
    {"verify", "[PROPERTIES]", "Checksum the segments, and show what recovery would cut", command_verify,
     LOOKS_AT_NODE | TAKES_ALL | TAKES_TOPIC | TAKES_EXTENT},
    {"setup", "[UNIT]", "Wire the gate and the daemon into the broker's unit, or --undo that", command_setup,
     FINDS_OWN_UNITS | TAKES_OBSERVE | TAKES_DRY_RUN | TAKES_UNDO | USES_NODE | USES_STATE_DIR | USES_RUN_DIR},
    {"bypass", "[UNIT]", "Let one start through, within 15m or --for DURATION, or --undo that", command_bypass,
     TAKES_UNIT_NAME | GUESSES_UNIT | TAKES_FOR | TAKES_UNDO},
    {"note-stop", "", "For ExecStopPost: remember that systemd killed the broker", command_note_stop, 0},
    {"cluster", "[PROPERTIES]", "Say why clients fail to get metadata or to write", command_cluster,
     LOOKS_AT_NODE | NEEDS_NO_NODE | TAKES_CLIENT | TAKES_TOPIC},
    {"can-stop", "[PROPERTIES]", "Say whether this node may stop now, or --wait DURATION until it may",
     command_can_stop, LOOKS_AT_NODE | TAKES_CLIENT | TAKES_WAIT | USES_STATE_DIR},
    {"fleet", "[PROPERTIES]", "Show every node's latest report, or --forget NODE", command_fleet,
     LOOKS_AT_NODE | NEEDS_NO_NODE | TAKES_CLIENT | TAKES_FORGET},
    {"connect", "[URL]", "Show Kafka Connect's failed tasks, with their causes", command_connect,
     TAKES_JSON | TAKES_CLIENT | TAKES_WAIT | GUESSES_UNIT | NEEDS_NO_NODE | USES_CONNECT},
};

static int print_help(void)
{
    puts("Usage: kwarden COMMAND [OPTIONS]\n\nPredicts a Kafka node's start from its storage, and looks at its cluster "
         "and at Connect.\n\nCommands:");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        printf("  %s %-*s %s\n", commands[i].name, 24 - (int)strlen(commands[i].name), commands[i].arguments,
               commands[i].summary);
    puts("\nOptions:\n"
         "  --unit NAME               Learn the config, user, limits and version from this systemd unit\n"
         "  --override KEY=VALUE      Win over server.properties, as with kafka-server-start\n"
         "  --kafka-version X.Y.Z     Kafka's version, if no jar lies beside the config\n"
         "  --user NAME               The broker's user, to look as\n"
         "  --config FILE             Read this in place of " SYSCONFDIR "/kwarden/kwarden.conf\n"
         "  --set SECTION.KEY=VALUE   Win over kwarden.conf\n"
         "  --state-dir DIR           Keep the pins here, not in " LOCALSTATEDIR "/lib/kwarden\n"
         "  --run-dir DIR             Keep the daemon's report here, not in /run/kwarden\n"
         "  --json                    Print JSON, except for run, mute, accept, setup, bypass and note-stop\n"
         "  -h, --help; --version\n"
         "\nFor meta and accept:\n"
         "  --cluster-id ID           A source for repair; needed for write\n"
         "  --from-cluster            For repair: the live cluster's id is a source\n"
         "  --node-id N, --directory-id ID, --format-version 0|1\n"
         "  --all                     For accept: retire every pin\n"
         "  --force                   Replace a file, or go on despite the doubt that was named\n"
         "\nFor verify:\n"
         "  --all                     Read everything, not only what the next start recovers\n"
         "  --topic NAME, --partition N\n"
         "  --rate SIZE               Read at most this much each second, such as 100MiB\n"
         "\nFor setup and gate:\n"
         "  --observe                 The gate only logs what it would have blocked\n"
         "  --dry-run                 For setup: show the files, and change nothing\n"
         "\nFor cluster, can-stop, fleet, connect and meta repair --from-cluster:\n"
         "  --bootstrap-server LIST   In place of the node's own listener\n"
         "  --client-config FILE      A client's properties: Java's, librdkafka's or a Samza job's\n"
         "  --topic NAME              For cluster: also check this topic\n"
         "  --wait DURATION           For connect: look twice, this far apart, for sinks that have stalled\n"
         "\nExit status: 0 fine, 1 warnings, 2 critical or refused, 3 could not tell or wrong usage.\n"
         "See kwarden(8) and kwarden.conf(5).");
    return STATUS_OK;
}

/* A caller may leave a standard stream closed or SIGCHLD blocked, and the workers' pipes and exits depend on both. */
static void tidy_inheritance(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            break;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int run(const struct command *command, int argc, char **argv)
{
    cleanup(options_done) struct options options = {0};
    bool is_gate = command->run == command_gate;
    if (is_gate)
        gate_guard();
    if (!options_parse(argc, argv, command->takes, &options) ||
        !(options.help || command->takes & FINDS_OWN_UNITS || options_find_unit(&options)))
        return is_gate ? gate_give_up() : STATUS_UNKNOWN;

    int status = options.help ? print_help() : command->run(&options);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;

    log_error("the output could not be written");
    return is_gate ? status : STATUS_UNKNOWN;
}

int main(int argc, char **argv)
{
    tidy_inheritance();
    const char *name = argc > 1 ? argv[1] : "";
    if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help"))
        return print_help();
    if (text_equal(name, "--version")) {
        puts(PACKAGE_STRING);
        return STATUS_OK;
    }

    cleanup(free_pointer) char *two_words = xasprintf("%s %s", name, argc > 2 ? argv[2] : "");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        int words = strchr(commands[i].name, ' ') ? 2 : 1;
        if (text_equal(words == 2 ? two_words : name, commands[i].name))
            return run(&commands[i], argc - words, argv + words);
    }
    if (text_equal(name, "meta")) {
        log_error("meta is followed by show, repair or write; see kwarden --help");
        return STATUS_UNKNOWN;
    }

    /* `kwarden --json gate FILE` in a unit is a mistake that must not keep the broker down. */
    log_error("%s%s: the command comes first; see kwarden --help", *name ? "no such command: " : "no command", name);
    for (int i = 2; name[0] == '-' && i < argc; i++)
        if (text_equal(argv[i], "gate"))
            return gate_give_up();
    return STATUS_UNKNOWN;
}
