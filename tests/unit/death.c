#include "harness.h"

#include <kwarden/causes.h>
#include <kwarden/death.h>

#include <signal.h>

/* Lines in the layout of Kafka's own logging config, on a day that begins at DAY_MS in UTC. */
#define DAY_MS 1769817600000
#define AT(time, rest) "[2026-01-31 " time ",000] " rest " (kafka.Kafka$)\n"
#define MS(hours, minutes, seconds) (DAY_MS + (int64_t)((hours)*3600 + (minutes)*60 + (seconds)) * 1000)
#define FRAME "\tat kafka.Kafka.main(Kafka.scala)\n"

#define START(time) AT(time, "INFO Registered kafka:type=kafka.Log4jController MBean")
#define SERVE(time) AT(time, "INFO [KafkaRaftServer nodeId=1] Kafka Server started")
#define TERM(time) AT(time, "INFO Terminating process due to signal SIGTERM")
#define STOP(time) TERM(time) AT(time, "INFO App info kafka.server for 1 unregistered")
#define DIE(time, exception) AT(time, "ERROR Exiting Kafka due to fatal exception") exception "\n" FRAME
#define GIVE_UP(time) AT(time, "ERROR Shutting down because we were unable to register with the controller quorum.")

#define PORT_TAKEN "java.net.BindException: Address already in use"
#define NO_META "java.lang.RuntimeException: No `meta.properties` found in /data/2/kafka"

static struct death_fact *read_log_at(const char *text, struct log_times times)
{
    struct death_fact *fact = scratch_object(sizeof(*fact), NULL);
    cleanup(buffer_done) struct buffer copy = {0};
    buffer_append_text(&copy, text);
    log_ending_read(&copy, times, &fact->log);
    TEXT_COPY(fact->origin, "/logs/server.log");
    return fact;
}

static struct death_fact *read_log(const char *text)
{
    return read_log_at(text, (struct log_times){0});
}

static void end_report(void *report)
{
    report_done(report);
}

static struct report *new_report(void)
{
    return scratch_object(sizeof(struct report), end_report);
}

static struct report *check_finding(enum finding_id id, const char *subject)
{
    struct report *check = new_report();
    report_add(check, id, OUTCOME_FAILS, subject, "It is broken.");
    return check;
}

static struct report *check_with_dir(const char *shutdown)
{
    struct report *check = new_report();
    ARRAY_PUSH(check->dirs, (struct report_dir){.path = "/data", .shutdown = shutdown});
    return check;
}

static struct finding *blamed;

static const char *cause_with(const struct death_fact *fact, const struct report *check)
{
    static const char *const verdicts[] = {"unseen", "stopped", "unexplained"};
    struct report *out = new_report();
    const char *reason;
    enum death_verdict verdict =
        death_judge(&(struct death_input){fact, check, .subject = "kafka.service"}, out, &reason);
    assert_int_equal(out->findings.count, verdict >= DEATH_UNEXPLAINED);
    blamed = out->findings.count ? out->findings.items[0] : scratch_object(sizeof(*blamed), NULL);
    return verdict == DEATH_EXPLAINED ? blamed->cause->id : verdicts[verdict];
}

static const char *cause_of(const struct death_fact *fact)
{
    return cause_with(fact, new_report());
}

#define assert_cause(log, cause) assert_string_equal(cause_of(read_log(log)), (cause))

static struct death_fact *ended(struct death_fact *fact, const char *result, int status, bool was_killed)
{
    fact->run = (struct unit_run){.is_known = true, .has_exited = true, .was_killed = was_killed, .status = status};
    TEXT_COPY(fact->run.result, result);
    return fact;
}

TEST(test_only_the_last_run_is_blamed)
{
#define OLD_DEATH START("01:00:00") DIE("01:00:02", PORT_TAKEN)
    assert_cause(OLD_DEATH, "port.in_use");
    assert_cause(OLD_DEATH START("01:00:03") DIE("01:00:04", NO_META), "meta.missing");
    assert_cause(OLD_DEATH START("01:00:03") SERVE("01:00:09"), "broker.killed");
    assert_cause(OLD_DEATH START("01:00:03") SERVE("01:00:09") STOP("01:00:20"), "stopped");
    assert_cause(OLD_DEATH "Unrecognized VM option 'X'\nError: Could not create the Java Virtual Machine.\n",
                 "jvm.option_refused");
    assert_cause("Unrecognized VM option 'X'\nError: A fatal exception has occurred. Program will exit.\n"
                 "Error opening zip file or JAR manifest missing : /a.jar\n",
                 "jvm.agent_unusable");
}

TEST(test_runs_are_told_apart_in_a_log_that_shows_no_start)
{
    assert_cause(DIE("01:00:02", PORT_TAKEN) DIE("01:00:05", NO_META), "meta.missing");
    assert_cause("[main] ERROR kafka.Kafka$ - Exiting Kafka due to fatal exception\n" PORT_TAKEN "\n"
                 "[main] ERROR kafka.Kafka$ - Exiting Kafka due to fatal exception\n" NO_META "\n",
                 "meta.missing");
    const char *later = DIE("01:00:02", PORT_TAKEN) AT("03:00:00", "WARN A client is slow");
    assert_string_equal(cause_with(read_log(later), check_with_dir("clean")), "stopped");
    assert_string_equal(cause_with(read_log(later), check_with_dir("unclean")), "broker.killed");
}

TEST(test_a_log_from_before_the_units_run_is_not_blamed_in_any_time_zone)
{
    const char *log = START("06:30:00") DIE("06:30:02", PORT_TAKEN);
    struct log_times before = {.written_ms = MS(1, 0, 2), .begun_ms = MS(1, 0, 3)};
    struct log_times within = {.written_ms = MS(1, 0, 2), .begun_ms = MS(0, 59, 59)};
    assert_string_equal(cause_of(ended(read_log_at(log, before), "exit-code", 1, false)), "unexplained");
    assert_contains(blamed->message, "exited with status 1. Nothing of that run is in /logs/server.log.");
    assert_string_equal(cause_of(ended(read_log_at(log, within), "exit-code", 1, false)), "port.in_use");
}

TEST(test_while_the_next_run_is_starting_the_one_before_is_explained)
{
    struct log_times times = {.written_ms = MS(1, 0, 4), .next_ms = MS(1, 0, 3)};
    assert_string_equal(cause_of(read_log_at(OLD_DEATH START("01:00:04"), times)), "port.in_use");
    assert_string_equal(cause_of(read_log_at(OLD_DEATH START("01:00:04") SERVE("01:00:04"), times)), "unseen");
    assert_string_equal(cause_of(read_log_at(START("01:00:04"), times)), "unseen");
    times.written_ms = MS(1, 0, 2);
    assert_string_equal(cause_of(read_log_at(OLD_DEATH, times)), "port.in_use");
}

TEST(test_errors_that_a_stop_causes_are_no_death)
{
    assert_cause(START("01:00:00") TERM("01:00:01") DIE("01:00:02", "java.lang.InterruptedException") STOP("01:00:02"),
                 "stopped");
    assert_string_equal(cause_of(ended(read_log(""), "exit-code", 143, false)), "stopped");
    assert_cause(START("01:00:00") TERM("01:00:01"), "broker.killed");
    assert_contains(blamed->message, "in the middle of a shutdown");
}

TEST(test_an_unknown_error_is_not_blamed_on_an_earlier_one_and_its_deepest_exception_is_shown)
{
    assert_cause(
        START("01:00:00") AT("01:00:01", "ERROR A tool failed") "java.nio.file.AccessDeniedException: /a/b\n" DIE(
            "01:00:02", "java.lang.RuntimeException: failed") "Caused by: java.lang.Error: wrong\n" FRAME
                                                              "Caused by: java.lang.IllegalStateException: the state "
                                                              "is invalid\n" FRAME,
        "unexplained");
    assert_null(blamed->cause);
    assert_int_equal(blamed->evidence.count, 2);
    assert_string_equal(blamed->evidence.items[0], "ERROR Exiting Kafka due to fatal exception");
    assert_string_equal(blamed->evidence.items[1], "java.lang.IllegalStateException: the state is invalid");
}

TEST(test_the_reason_for_a_failed_log_dir_is_found_before_the_last_words)
{
#define FULL(time) AT(time, "ERROR Error while appending") "java.io.IOException: No space left on device\n" FRAME
#define HALT AT("02:00:01", "ERROR Shutdown broker because all log dirs in /data have failed")
    assert_cause(START("01:00:00") FULL("02:00:00") HALT, "space.full");
    assert_cause(START("01:00:00") FULL("01:00:30") HALT, "dir.offline");
}

TEST(test_the_controllers_answer_counts_before_an_attempt_that_failed)
{
#define REFUSED(time) AT(time, "WARN Connection to node 9 (c/10.0.0.9:9093) could not be established.")
#define ANSWER(error) AT("01:00:50", "INFO Unable to register broker 1 because the controller returned error " error)
    assert_cause(REFUSED("01:00:59") GIVE_UP("01:01:00"), "join.no_controller");
    assert_contains(blamed->evidence.items[0], "node 9 (c/10.0.0.9:9093) could not be established.");
    assert_cause(ANSWER("DUPLICATE_BROKER_REGISTRATION") REFUSED("01:00:59") GIVE_UP("01:01:00"), "join.id_in_use");
    assert_cause(ANSWER("INCONSISTENT_CLUSTER_ID") GIVE_UP("01:01:00"), "member.other_cluster");
    assert_cause(ANSWER("CLUSTER_AUTHORIZATION_FAILED") GIVE_UP("01:01:00"), "join.login_refused");
    assert_cause(REFUSED("01:00:01") GIVE_UP("01:01:00"), "join.refused");
    assert_cause(REFUSED("01:00:59") DIE("01:01:00", "java.lang.Error"), "unexplained");
}

TEST(test_the_cluster_tells_who_has_the_id)
{
    assert_cause(GIVE_UP("01:01:00"), "join.refused");
    death_refine(blamed, new_report(), "twin:9092", new_report());
    assert_string_equal(blamed->cause->id, "join.id_in_use");
    assert_contains(blamed->message, "a live broker with this id at twin:9092.");
}

TEST(test_a_check_names_the_fault_behind_the_error_and_no_other)
{
    const struct death_fact *no_meta = read_log(DIE("01:00:02", NO_META));
    assert_string_equal(cause_with(no_meta, check_finding(FINDING_MOUNT_MISSING, "/data/2")), "mount.missing");
    assert_string_equal(blamed->subject, "/data/2");

    assert_string_equal(cause_with(no_meta, check_finding(FINDING_PORT_IN_USE, "9092")), "meta.missing");
    assert_contains(blamed->message,
                    "does not find it now. Before the next start, see kwarden check: it finds port.in");

    const struct death_fact *strange = read_log(DIE("01:00:02", "java.lang.Error"));
    assert_string_equal(cause_with(strange, check_finding(FINDING_DIR_FOREIGN, "/data/x")), "dir.foreign");
    assert_contains(blamed->message, "names no cause that kwarden knows. A check finds the likely one.");

    const struct death_fact *killed = ended(read_log(START("01:00:00")), "signal", SIGKILL, true);
    assert_string_equal(cause_with(killed, check_finding(FINDING_DIR_FOREIGN, "/data/x")), "broker.killed");
}

TEST(test_how_the_process_ended_is_the_cause_where_the_log_just_ends)
{
    const char *log = START("01:00:00") SERVE("01:00:09");
    assert_string_equal(cause_of(ended(read_log(log), "oom-kill", SIGKILL, true)), "unit.killed");
    assert_string_equal(cause_of(ended(read_log(log), "exit-code", 137, false)), "broker.killed");
    assert_string_equal(cause_of(ended(read_log(log), "core-dump", SIGABRT, true)), "jvm.crashed");
    assert_string_equal(cause_of(ended(read_log(log), "exit-code", 1, false)), "unexplained");
    assert_string_equal(cause_of(ended(read_log(""), "exit-code", 203, false)), "unit.not_started");

    struct death_fact *late = ended(read_log(log), "timeout", SIGTERM, true);
    assert_string_equal(cause_of(late), "unit.killed");
    late->run.never_got_up = true;
    assert_string_equal(cause_of(late), "unit.start_timeout");

    struct death_fact *starved = read_log(log);
    starved->oom = OOM_OF_HOST;
    assert_string_equal(cause_of(starved), "unit.killed");
    assert_contains(blamed->message, "the host had no memory left");

    struct death_fact *cut = read_log(log);
    cut->is_before_boot = true;
    assert_string_equal(cause_of(cut), "broker.killed");
    assert_contains(blamed->message, "the host went down");
}

TEST(test_a_heap_that_ran_out_is_blamed_for_the_stop_that_timed_out)
{
    const char *log = START("01:00:00")
        AT("02:00:00",
           "ERROR Uncaught exception in thread 'x':") "java.lang.OutOfMemoryError: Java heap space\n" TERM("02:01:00");
    assert_string_equal(cause_of(ended(read_log(log), "timeout", SIGKILL, true)), "jvm.out_of_memory");
    assert_cause(DIE("01:00:00", "java.io.IOException: Map failed\nCaused by: java.lang.OutOfMemoryError: Map failed"),
                 "limit.memory_maps");
}

TEST(test_the_daemons_report_gets_one_finding_for_the_cause_and_never_a_critical_one)
{
    const struct death_fact *fact = read_log(DIE("01:00:02", PORT_TAKEN));
    struct report *has_it = check_finding(FINDING_PORT_IN_USE, "9092"), *lacks_it = new_report();
    assert_true(death_note(&(struct death_input){fact, has_it, .subject = "kafka.service"}, has_it));
    assert_int_equal(has_it->findings.count, 1);
    assert_string_equal(has_it->findings.items[0]->evidence.items[1], PORT_TAKEN);

    assert_false(death_note(&(struct death_input){fact, lacks_it, .subject = "kafka.service"}, lacks_it));
    report_conclude(lacks_it);
    assert_int_equal(lacks_it->status, STATUS_WARNING);
    assert_int_equal(lacks_it->findings.items[0]->id, FINDING_BROKER_DIED);
    assert_string_equal(lacks_it->findings.items[0]->cause->id, "port.in_use");
}

TEST(test_other_layouts_are_read)
{
    assert_cause(
        "Jan 31 01:00:00 b1 sh[8]: " AT("01:00:02", "ERROR Exiting Kafka") "Jan 31 01:00:00 b1 sh[8]: " PORT_TAKEN,
        "port.in_use");
    assert_cause("2026-01-31T01:00:00.000Z FATAL [main] Kafka: Exiting Kafka\r\n" PORT_TAKEN "\r\n", "port.in_use");
    assert_cause("{\"time\":\"2026-01-31T01:00:00Z\",\"level\":\"ERROR\",\"message\":\"Exiting Kafka\",\"thrown\":"
                 "\"" PORT_TAKEN "\"}\n",
                 "port.in_use");
}

TEST(test_a_quote_of_a_brokers_line_hides_whatever_kafka_repeats)
{
    static const char *const forms[] = {
        "org.apache.kafka.common.config.ConfigException: Invalid value %s for configuration ssl.key.password: Bad",
        "java.lang.IllegalArgumentException: Value not specified for key '%s' in JAAS config",
        "java.lang.NumberFormatException: For input string: \"%s\"",
        "java.io.IOException: Malformed line in checkpoint file [/data/1/checkpoint]: '%s'",
        "Error: Could not find or load main class %s",
        "java.lang.ClassNotFoundException: %s",
        "Unrecognized option: %s",
        "Picked up JAVA_TOOL_OPTIONS: -Djavax.net.ssl.keyStorePassword=%s",
        "ERROR Error loading record ConfigRecord(name='ssl.key.password', value='%s')",
    };
    static const char *const secrets[] = {"Hunter2", "/aB3/xY9zQ", "log.horse.battery", "TOP_SECRET", "48151623"};
    for (size_t i = 0; i < ARRAY_SIZE(forms) * ARRAY_SIZE(secrets); i++) {
        const char *form = forms[i / ARRAY_SIZE(secrets)], *secret = secrets[i % ARRAY_SIZE(secrets)];
        const char *at = strstr(form, "%s");
        char quote[QUOTE_SIZE];
        cause_quote_broker(pool_printf(scratch, "%.*s%s%s", (int)(at - form), form, secret, at + 2), NULL, quote,
                           sizeof(quote));
        if (strstr(quote, secret))
            FAIL("%s", quote);
    }
}

TEST(test_an_exit_without_a_fatal_error_shows_the_last_line_that_is_not_systemds)
{
    const char *log = START("01:00:00") "the disk is missing\n" SYSTEMDS_LINE "Failed to start Kafka.\n";
    assert_string_equal(cause_of(ended(read_log(log), "exit-code", 1, false)), "unexplained");
    assert_int_equal(blamed->evidence.count, 1);
    assert_string_equal(blamed->evidence.items[0], "the disk is missing");
}

TEST(test_a_fault_that_is_gone_gets_no_cure_for_a_file)
{
    assert_cause(
        DIE("01:00:00", "java.lang.IllegalStateException: Duplicate log directories for a-0 are found in both"),
        "partition.duplicate");
    assert_contains(blamed->remedy, "Change nothing in the log dirs");
}

TEST(test_a_death_in_the_middle_of_a_shutdown_is_no_clean_stop)
{
    assert_cause(START("01:00:00") TERM("01:00:01") AT(
                     "01:00:02",
                     "ERROR Fatal error during broker shutdown.") "java.lang.OutOfMemoryError: Java heap "
                                                                  "space\n" AT("01:00:02", "INFO Transition from "
                                                                                           "SHUTTING_DOWN to SHUTDOWN")
                                                                      AT("01:00:02", "ERROR Halting Kafka."),
                 "jvm.out_of_memory");
    assert_cause(
        START("01:00:00") TERM("01:00:01")
            AT("01:00:02", "ERROR Error while flushing log") "java.io.IOException: No space left on device\n" AT(
                "01:00:02", "ERROR Shutdown broker because all log dirs in /data have failed"),
        "space.full");
}

TEST(test_a_checkpoint_that_cannot_be_written_is_not_called_damaged)
{
    assert_cause(START("01:00:00") AT(
                     "01:00:02",
                     "ERROR Error while writing to checkpoint file "
                     "/data/a-0/leader-epoch-checkpoint") "java.io.IOException: Stale file "
                                                          "handle\n" AT("01:00:02", "ERROR Shutdown broker because all "
                                                                                    "log dirs in /data have failed"),
                 "fs.write_failed");
    assert_contains(blamed->evidence.items[blamed->evidence.count - 1], "Stale file handle");
}

TEST(test_a_message_that_begins_like_the_launchers_is_no_exit)
{
    assert_cause(START("01:00:00") AT("01:00:05", "WARN A plugin says:") "Error: try again\n" STOP("01:00:20"),
                 "stopped");
}

TEST(test_an_error_that_was_outlived_is_only_the_likely_cause_and_a_reboot_comes_first)
{
    struct death_fact *fact = read_log(START("01:00:00") AT(
        "02:00:00",
        "ERROR Uncaught exception in thread 'x':") "java.lang.OutOfMemoryError: Java heap space\n" AT("02:09:00",
                                                                                                      "INFO Rolled"));
    assert_string_equal(cause_of(fact), "jvm.out_of_memory");
    assert_contains(blamed->message, "likely cause");
    fact->is_before_boot = true;
    assert_string_equal(cause_of(fact), "broker.killed");
}

TEST(test_a_file_that_is_no_log_shows_no_kill_and_old_line_ends_hide_nothing)
{
    assert_string_equal(cause_with(read_log("\x1f\x8b\x08 and so on\n"), check_with_dir("unclean")), "unseen");
    assert_cause("[2026-01-31 01:00:00,000] INFO A\r[2026-01-31 01:00:01,000] ERROR Exiting Kafka\r" PORT_TAKEN "\r",
                 "port.in_use");
}

TEST(test_a_copied_log_is_dated_by_its_last_line)
{
    struct log_times times = {.written_ms = MS(5 * 24, 0, 0), .may_be_copy = true};
    assert_int_equal(read_log_at(DIE("01:00:02", PORT_TAKEN), times)->log.ended_ms, MS(1, 0, 2));
}
