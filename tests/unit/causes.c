#include "harness.h"

#include <kwarden/causes.h>

#define TOP "org.apache.kafka.connect.errors.ConnectException: Exiting WorkerSinkTask\n\tat a.B.c(B.java:1)\n"
#define PSQL "org.postgresql.util.PSQLException: "
#define CHAIN "Caused by: java.sql.SQLException: Exception chain:\n"

static struct cause *cause_of(const char *trace)
{
    static struct cause cause;
    cause = cause_of_trace(trace, &(struct signatures){0}, &(struct words){0});
    return &cause;
}

static const char *quoted(const char *text, const char *secret, size_t size)
{
    static char line[100];
    struct words secrets = {.all = {.items = &secret, .count = secret ? 1 : 0}};
    cause_quote(text, &secrets, line, size);
    return line;
}

TEST(test_the_deepest_exception_that_fits_decides)
{
    const struct cause *cause = cause_of(TOP "Caused by: org.hibernate.exception.JDBCConnectionException: x\n"
                                             "Caused by: " PSQL "FATAL: sorry, too many clients already\n\t... 3 more");
    assert_string_equal(cause->name, "database_connections");
    assert_string_equal(cause->line, PSQL "FATAL: sorry, too many clients already");
    assert_true(cause->kind == CAUSE_TRANSIENT && cause->awaits_database);
}

TEST(test_kafkas_own_troubles_point_to_kwarden_cluster)
{
    assert_contains(cause_of("org.apache.kafka.common.errors.NotEnoughReplicasException: x")->remedy,
                    "kwarden cluster");
    const struct cause *cause = cause_of(TOP "Caused by: org.apache.kafka.common.errors.TimeoutException: Topic t not "
                                             "present in metadata after 60000 ms.");
    assert_contains(cause->remedy, "kwarden cluster");
    assert_true(cause->kind == CAUSE_TRANSIENT && !cause->awaits_database);
}

TEST(test_a_record_that_holds_a_trace_does_not_make_its_failure_transient)
{
    assert_string_equal(cause_of(TOP CHAIN PSQL "ERROR: new row violates check constraint \"c\"\n"
                                                "  Detail: Failing row contains (Oops\n\tat a.B.c(B.java:1)\n"
                                                "Caused by: org.apache.kafka.common.errors.TimeoutException: x).")
                            ->name,
                        "constraint");
    assert_string_equal(cause_of(TOP CHAIN "Batch entry 0 INSERT INTO t VALUES ('deadlock detected\n"
                                           "\tat a.B.c(B.java:1)') was aborted: x\n" PSQL "value too long for type")
                            ->name,
                        "schema");
}

TEST(test_a_records_words_do_not_make_an_unknown_cause_transient)
{
    assert_int_equal(cause_of(TOP CHAIN
                              "Batch entry 0 INSERT INTO t VALUES ('deadlock detected') was aborted: no\n" PSQL
                              "ERROR: no\n  Detail: Failing row contains (deadlock detected).")
                         ->kind,
                     CAUSE_UNKNOWN);
    assert_int_equal(cause_of(TOP CHAIN "Batch entry 0 INSERT INTO t VALUES (1) was aborted: ERROR: deadlock detected\n"
                                        "  Detail: Process 1 waits.")
                         ->kind,
                     CAUSE_TRANSIENT);
}

TEST(test_a_redacted_error_is_known_by_its_sql_state)
{
    assert_string_equal(cause_of(TOP CHAIN "X: <redacted> [class=Y; SQLState=23505; errorCode=0]")->name, "constraint");
    assert_true(cause_of(TOP CHAIN "X: <redacted> [class=Y; SQLState=08006; errorCode=0]")->awaits_database);
}

TEST(test_a_network_error_is_blamed_only_on_a_system_that_the_trace_names)
{
    static const char refused[] = "Caused by: java.net.ConnectException: Connection refused";
    assert_string_equal(cause_of(pool_printf(scratch, TOP "%s", refused))->name, "unknown");
    assert_string_equal(cause_of(pool_printf(scratch, TOP "\tat org.apache.hadoop.A.b()\n%s", refused))->name,
                        "hdfs_down");
    assert_string_equal(cause_of("java.lang.IllegalArgumentException: java.net.UnknownHostException: x")->name,
                        "unknown");
}

TEST(test_a_corrupt_wal_is_permanent_and_never_to_be_deleted)
{
    const struct cause *cause = cause_of(TOP "Caused by: java.io.IOException: hdfs://n/logs/t/0/log not a WALFile");
    assert_int_equal(cause->kind, CAUSE_PERMANENT);
    assert_contains(cause->remedy, "never delete it");
}

TEST(test_an_unknown_cause_shows_the_deepest_line_that_says_something)
{
    assert_string_equal(cause_of(TOP CHAIN "Odd: thing\n")->line, "Odd: thing");
    assert_string_equal(cause_of("")->line, "The worker gives no trace");
    assert_string_equal(cause_of(pool_printf(scratch, "%sCaused by: last", repeated("Caused by: x\n", 200)))->line,
                        "last");
}

TEST(test_a_sites_signature_comes_first)
{
    struct signature row;
    assert_false(signature_parse(scratch, "mine", "sometimes | text", &row));
    assert_false(signature_parse(scratch, "mine", "transient |  | remedy", &row));
    assert_true(signature_parse(scratch, "mine", " Permanent|deadlock | Call a | b.", &row));

    struct cause cause = cause_of_trace(PSQL "deadlock detected",
                                        &(struct signatures){.all = {.items = &row, .count = 1}}, &(struct words){0});
    assert_int_equal(cause.kind, CAUSE_PERMANENT);
    assert_string_equal(cause.remedy, "Call a | b.");
}

TEST(test_a_sites_permanent_cause_holds_at_any_depth)
{
    struct signature rows[] = {{"paused", CAUSE_TRANSIENT, "is suspended", ""},
                               {"rejected", CAUSE_PERMANENT, "Bad record", ""}};
    struct cause cause = cause_of_trace(TOP "Caused by: X: Bad record (\nCaused by: Y: it is suspended)",
                                        &(struct signatures){.all = {.items = rows, .count = 2}}, &(struct words){0});
    assert_string_equal(cause.name, "rejected");
}

TEST(test_secrets_are_hidden_in_every_usual_form)
{
    static const char *const cases[][2] = {
        {"a hunter2 b", "a *** b"},
        {"?PASSWORD=x&ssl=true", "?PASSWORD=***&ssl=true"},
        {";pwd={a;}}b};c", ";pwd=***;c"},
        {"password=\"a \\\" b\";", "password=***;"},
        {"password = 'a b", "password = ***"},
        {"{\"token\": \"a b\"}", "{\"token\": ***}"},
        {"mysql://u:p@ss@db/x", "mysql://***@db/x"},
        {"thin:u/p@db", "thin:***@db"},
        {"(using password: YES)\nmore", "(using password: YES)"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(quoted(cases[i][0], "hunter2", 100), cases[i][1]);
}

TEST(test_a_long_line_is_cut_after_its_secrets_are_hidden_and_between_characters)
{
    assert_string_equal(quoted("abc hunter2", "hunter2", 10), "abc ***");
    assert_string_equal(quoted("abcd€€€€", NULL, 10), "abcd...");
}
