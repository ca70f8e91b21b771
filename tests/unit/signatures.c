/* The same faults as each database and driver words them. */
#include "harness.h"

#include <kwarden/causes.h>

#define TOP "org.apache.kafka.connect.errors.ConnectException: The task has ended\n\tat a.B.c(B.java:1)"
#define BY "\n\tat a.B.c(B.java:1)\nCaused by: "
#define LISTED BY "java.sql.SQLException: Exception chain:\n"
#define REDACTED(state, code)                                                                                          \
    LISTED "java.sql.SQLException: <redacted> [class=X; SQLState=" state "; errorCode=" code "]"
#define PSQL "org.postgresql.util.PSQLException: "
#define MSSQL "com.microsoft.sqlserver.jdbc.SQLServerException: "
#define SYNTAX "java.sql.SQLSyntaxErrorException: "
#define BATCH "java.sql.BatchUpdateException: "
#define DB2 "com.ibm.db2.jcc.am.SqlException: DB2 SQL Error: "
#define HIBERNATE "org.hibernate.exception."
#define LINK_FAILURE BY "com.mysql.cj.jdbc.exceptions.CommunicationsException: Communications link failure"
#define HANDSHAKE BY "javax.net.ssl.SSLHandshakeException: "
#define REFUSED BY "java.net.ConnectException: Connection refused"
#define DATA BY "org.apache.kafka.connect.errors.DataException: "
#define SERDE DATA "No Avro for topic t" BY "org.apache.kafka.common.errors.SerializationException: No schema 7"
#define REGISTRY SERDE BY "io.confluent.kafka.schemaregistry.client.rest.exceptions.RestClientException: "

static void expect(enum cause_kind kind, const char *name, const char *const *traces)
{
    for (; *traces; traces++) {
        struct cause cause = cause_of_trace(pool_printf(scratch, TOP "%s", *traces), &(struct signatures){0});
        if (cause.kind != kind || !text_equal(cause.name, name))
            FAIL("%s, %s for: %s", cause_kind_name(cause.kind), cause.name, *traces);
    }
}
#define EXPECT(kind, name, ...) expect(kind, name, (const char *const[]){__VA_ARGS__, NULL})

TEST(test_a_registry_that_is_away_is_transient_under_any_converters_exception)
{
    EXPECT(CAUSE_TRANSIENT, "registry_unreachable", SERDE REFUSED, DATA "t" REFUSED,
           DATA "Converting byte[] to Kafka Connect data failed for topic t" REFUSED,
           SERDE BY "org.apache.kafka.common.errors.TimeoutException: x" BY "java.net.SocketTimeoutException: x",
           SERDE BY "java.net.UnknownHostException: registry", SERDE HANDSHAKE "Remote host terminated the handshake",
           SERDE BY "org.apache.kafka.common.errors.TimeoutException: x" BY
                    "a.RestClientException: x; error code: 50005",
           REGISTRY "No leader; error code: 50004", REGISTRY "Slow down; error code: 429");
    EXPECT(CAUSE_PERMANENT, "registry_schema", REGISTRY "None; error code: 40403", REGISTRY "No; error code: 409");
    EXPECT(CAUSE_PERMANENT, "credentials", REGISTRY "Who?; error code: 401", REGISTRY "No; error code: 40301");
    EXPECT(CAUSE_UNKNOWN, "registry_unexplained", REGISTRY "Not JSON; error code: 50005");
    EXPECT(CAUSE_PERMANENT, "conversion", SERDE, DATA "Converting byte[] to Kafka Connect data failed" BY "a.Odd: x");
    EXPECT(CAUSE_UNKNOWN, "unknown", DATA "x" BY "a.Odd: x");
}

TEST(test_a_limit_on_connections_is_transient_even_as_a_syntax_error)
{
    EXPECT(CAUSE_TRANSIENT, "database_connections",
           BY SYNTAX "User 'u' has exceeded the 'max_user_connections' resource (current value: 2)",
           BY HIBERNATE "SQLGrammarException: x" BY SYNTAX
                        "(conn=3) L'utilisateur 'u' a dépassé 'max_user_connections'",
           LISTED SYNTAX "User 'u' has exceeded the 'max_connections_per_hour' resource", REDACTED("42000", "1226"),
           REDACTED("42000", "1203"), REDACTED("08004", "1040"), REDACTED("53300", "0"),
           BY "java.sql.SQLNonTransientConnectionException: No, message from server: \"Too many connections\"",
           BY PSQL "FATAL: too many connections for role \"u\"", BY "java.sql.SQLException: ORA-02391: Grenze",
           BY MSSQL "The session limit for the database is 30", BY DB2 "SQLCODE=-1040, SQLSTATE=57030, SQLERRMC=null");
    EXPECT(CAUSE_PERMANENT, "schema", BY SYNTAX "Tabelle fehlt", REDACTED("42000", "1064"), REDACTED("42P01", "0"),
           BY SYNTAX "Unknown column 'max_user_connections' in 'field list'");
}

TEST(test_a_failover_a_deadlock_and_a_busy_slot_are_transient)
{
    EXPECT(CAUSE_TRANSIENT, "database_busy",
           LISTED BATCH "The MySQL server is running with the --super-read-only option",
           LISTED BATCH "Der Server läuft mit der Option --read-only", REDACTED("HY000", "1290"),
           BY "java.sql.SQLInvalidAuthorizationSpecException: Cannot execute statement in a READ ONLY transaction",
           BY HIBERNATE "SQLGrammarException: x" BY MSSQL "No update, because the database is read-only.",
           BY BATCH "ORA-16000: nur lesen", BY DB2 "SQLCODE=-1776, SQLSTATE=null",
           BY PSQL "ERROR: deadlock detected in security_exceptions",
           LISTED BATCH "Deadlock found when trying to get lock",
           LISTED BATCH "Verklemmung\ncom.mysql.cj.jdbc.exceptions.MySQLTransactionRollbackException: Verklemmung",
           BY HIBERNATE "LockAcquisitionException: [Batch entry 0 INSERT was aborted: FEHLER]" BY PSQL "FEHLER: nein",
           BY BATCH "It has been chosen as the deadlock victim.", BY SYNTAX "ORA-02049: Zeit abgelaufen",
           BY DB2 "SQLCODE=-911, SQLSTATE=40001, SQLERRMC=2", BY "a.Failure: SQL state [40P01]; error code [0]");
    EXPECT(CAUSE_TRANSIENT, "slot_active", BY PSQL "ERROR: replication slot \"s\" is active for PID 7",
           REDACTED("55006", "0"));
    EXPECT(CAUSE_UNKNOWN, "server_id_taken",
           BY "a.ServerException: A replica with the same server_uuid/server_id came");
    EXPECT(CAUSE_TRANSIENT, "database_restarting", BY MSSQL "Login failed for user 'u': it is in script upgrade mode",
           BY PSQL "FATAL: database \"d\" is not currently accepting connections",
           BY "java.sql.SQLException: ORA-12514: kein Dienst");
    EXPECT(CAUSE_UNKNOWN, "unknown", BY BATCH "The server is running with the --secure-file-priv option",
           BY HIBERNATE "SQLGrammarException: x" BY MSSQL "Die Datenbank ist nur lesbar.");
}

TEST(test_a_missing_privilege_is_a_matter_of_credentials_and_not_of_the_schema)
{
    EXPECT(CAUSE_PERMANENT, "credentials", REDACTED("42501", "0"), REDACTED("42000", "1142"), REDACTED("S0005", "229"),
           BY PSQL "FEHLER: keine Berechtigung (SQLSTATE 42501)", BY DB2 "SQLCODE=-551, SQLSTATE=42501, SQLERRMC=U",
           BY HIBERNATE "SQLGrammarException: x" BY PSQL "ERROR: permission denied for table t",
           BY HIBERNATE "AuthException: x" BY PSQL "FEHLER: keine Berechtigung",
           BY SYNTAX "INSERT command denied to user 'u'@'h' for table 't'", BY SYNTAX "ORA-01031: keine Rechte",
           BY DB2 "SQLCODE=-30082, SQLSTATE=08001", BY MSSQL "The INSERT permission was denied on the object 't'",
           BY "com.ibm.db2.jcc.am.DisconnectNonTransientConnectionException: ERRORCODE=-4499, SQLSTATE=08004",
           BY "java.sql.SQLTransientConnectionException: The pool is empty" BY PSQL "password authentication failed");
}

TEST(test_a_certificate_that_is_refused_is_permanent_and_a_handshake_that_is_cut_off_is_not)
{
    EXPECT(CAUSE_PERMANENT, "tls", LINK_FAILURE HANDSHAKE "PKIX path building failed: x",
           LINK_FAILURE HANDSHAKE "Received fatal alert: protocol_version",
           LINK_FAILURE BY "java.security.cert.CertPathValidatorException: no anchor",
           BY MSSQL "Keine sichere Verbindung. Fehler: \"PKIX path building failed\"",
           BY "java.sql.SQLRecoverableException: ORA-17002: x" BY "java.security.cert.CertificateExpiredException: x",
           LINK_FAILURE BY "javax.net.ssl.SSLException: Received fatal alert: protocol_version",
           BY "java.sql.SQLRecoverableException: ORA-17965: falscher Name",
           BY DB2 "PKIX path building failed. ERRORCODE=-4499, SQLSTATE=08001",
           SERDE HANDSHAKE "No subject alternative names present");
    EXPECT(CAUSE_TRANSIENT, "database_unreachable", LINK_FAILURE,
           LINK_FAILURE HANDSHAKE "Remote host terminated the handshake",
           BY MSSQL "No TLS" HANDSHAKE "x" BY "java.io.EOFException: SSL peer shut down incorrectly",
           BY PSQL "Der Verbindungsversuch schlug fehl." BY "java.net.SocketTimeoutException: x",
           BY "java.sql.SQLNonTransientConnectionException: (conn=3) Socket error");
}

/* If Debezium's keep-alive thread meets the outage first, the driver's error goes only to the worker's log. */
TEST(test_a_stream_that_another_thread_found_broken_is_transient)
{
    EXPECT(CAUSE_TRANSIENT, "database_unreachable", BY PSQL "This replication stream has been closed.",
           BY PSQL "PGStream is closed");
}

TEST(test_a_position_that_the_database_no_longer_has_is_permanent)
{
    EXPECT(CAUSE_PERMANENT, "position_lost", BY PSQL "ERROR: replication slot \"s\" does not exist",
           BY PSQL "ERROR: requested WAL segment 01 has already been removed",
           BY PSQL "Database connection failed when x" BY PSQL "ERROR: cannot read from logical replication slot \"s\"",
           BY "a.ServerException: The source has purged binary logs. Error code: 1236; SQLSTATE: HY000.",
           BY "com.mongodb.MongoCommandException: error 286 (ChangeStreamHistoryLost)");
    EXPECT(CAUSE_UNKNOWN, "unknown", BY PSQL "ERROR: replication slot \"s\" already exists");
}

TEST(test_a_login_that_fails_in_another_language_is_not_guessed_at)
{
    EXPECT(CAUSE_UNKNOWN, "database_unexplained",
           BY HIBERNATE "JDBCConnectionException: x" BY
                        "java.sql.SQLNonTransientConnectionException: A setting is wrong",
           BY "java.sql.SQLTransientConnectionException: The pool is empty" BY PSQL
              "FATAL: Passwort falsch\n\tat org.postgresql.core.v3.ConnectionFactoryImpl.doAuthentication(X.java:1)");
}

TEST(test_a_records_words_decide_nothing)
{
    EXPECT(CAUSE_TRANSIENT, "database_busy",
           LISTED BATCH "Batch entry 0 INSERT INTO log VALUES ('PKIX path building failed\n"
                        "Caused by: SQLState=23505') was aborted: ERROR: deadlock detected");
    EXPECT(CAUSE_PERMANENT, "conversion", DATA "Not a date: (Connection was killed)",
           DATA "Converting byte[] to Kafka Connect data failed" BY
                "com.fasterxml.jackson.X: \"java.net.ConnectException");
    EXPECT(CAUSE_PERMANENT, "unsupported", BY "java.lang.NumberFormatException: For \"--read-only\"");
    EXPECT(CAUSE_UNKNOWN, "unknown", BY BATCH "Falscher Wert: 'Too many connections'",
           BY PSQL "ERREUR: non\n  Détail : (deadlock detected, SQLState=40001)",
           BY BATCH "Falscher Wert: 'SQLState=40001'", BY PSQL "ERROR: no such state: \"Too many connections\"",
           LISTED BATCH "Batch entry 0 INSERT VALUES (' was aborted: deadlock detected') was aborted: no");
}
