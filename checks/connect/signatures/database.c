/*
 * Failures of a database. Servers and drivers translate their words, but not classes, states and codes. Most traces
 * have no state, though, and PostgreSQL's and SQL Server's drivers have one class for everything. So the English is
 * here too.
 *
 * Each list goes from classes to PostgreSQL, MySQL and MariaDB, SQL Server, Oracle, and others. Db2 prints its state.
 * SQL Server's driver makes up states that begin with S0.
 */
#include "connect/signatures/signatures.h"

#define DATABASE_AWAY                                                                                                  \
    "Bring the database back, or the network to it. Then restart the task: it does not try again by itself."

const struct known_cause cause_constraint = {
    "constraint", CAUSE_PERMANENT, FAULT_WRITE,
    .remedy = "A record violates a constraint of the table, and would fail again. Change the table or insert.mode. "
              "Then restart the task."};
const struct known_cause cause_schema = {
    "schema", CAUSE_PERMANENT, FAULT_TABLE,
    .remedy =
        "A table or a column is missing, or the records do not fit it. Create or alter it. Then restart the task."};
static const struct known_cause refused_statement = {
    "schema", CAUSE_PERMANENT, FAULT_TABLE,
    .remedy =
        "The database refuses the statement: the records do not fit a table, or a table or a privilege is missing. "
        "The worker's log says which. Mend that, and restart the task."};
const struct known_cause cause_credentials = {
    "credentials", CAUSE_PERMANENT,
    .remedy = "Correct the connector's user, password or database, or grant the missing privileges. Retrying can lock "
              "the account."};
static const struct known_cause position_lost = {
    "position_lost", CAUSE_PERMANENT, FAULT_POSITION,
    .remedy = "The database no longer has the changes since the connector's last offset. Do not just restart it or "
              "create its slot again, which can skip them without a word. Take a new snapshot: with Debezium, drop the "
              "slot if one is left, and set snapshot.mode=when_needed. A snapshot does not tell which rows were "
              "deleted meanwhile, so remove those from the targets yourself."};
static const struct known_cause capture_off = {
    "database_capture_off", CAUSE_PERMANENT,
    .remedy = "The database is not set up to log changes for this connector. Change the setting that the worker's log "
              "names. Then restart the task."};
static const struct known_cause no_space = {
    "database_no_space", CAUSE_PERMANENT,
    .remedy = "The database's disk, tablespace or log is full. Make room. Then restart the task."};
static const struct known_cause packet = {
    "database_packet", CAUSE_PERMANENT, FAULT_WRITE,
    .remedy = "A batch is larger than the server's max_allowed_packet. Raise that, or lower batch.size. Then restart "
              "the task."};
static const struct known_cause connections = {
    "database_connections", CAUSE_TRANSIENT, .awaits_database = true,
    .remedy = "The database is out of connections, or the user has reached a limit. Close some, raise the limit or "
              "lower tasks.max. Then restart the task."};
static const struct known_cause restarting = {"database_restarting", CAUSE_TRANSIENT, .awaits_database = true,
                                              .remedy = DATABASE_AWAY};
static const struct known_cause unreachable = {"database_unreachable", CAUSE_TRANSIENT, .awaits_database = true,
                                               .remedy = DATABASE_AWAY};
static const struct known_cause busy = {
    "database_busy", CAUSE_TRANSIENT,
    .remedy = "The database rejected the statement temporarily, as in a failover or a deadlock. Restart the task."};
static const struct known_cause slot_active = {
    "slot_active", CAUSE_TRANSIENT,
    .remedy = "Another session still has the connector's replication slot, most likely its own last one. Restart the "
              "task once that has ended, and do not drop the slot. If it lasts, look for a second connector with the "
              "same slot.name."};

static const struct known_cause slot_unusable = {
    "slot_unusable", CAUSE_UNKNOWN,
    .remedy = "Look at its slot in pg_replication_slots. If wal_status is lost, the changes since its last offset are "
              "gone: drop the slot, and take a new snapshot with snapshot.mode=when_needed. If not, keep the slot, end "
              "the long transaction that holds it up, and restart the task."};

/* Unlike PostgreSQL, MySQL ends the older session. Two connectors that were both restarted would take turns for ever.
 */
static const struct known_cause server_id_taken = {
    "server_id_taken", CAUSE_UNKNOWN,
    .remedy = "Another client has connected with this connector's database.server.id. If that is a second connector or "
              "a replica, give this one an id of its own. If not, restart the task."};
static const struct known_cause unexplained = {
    "database_unexplained", CAUSE_UNKNOWN, FAULT_CONNECTION, .awaits_database = true,
    .remedy = "The task got no connection, and kwarden cannot tell why from the trace. If the database is up, check "
              "the login, the certificate and the limit on connections. The worker's log has the reason. Then restart "
              "the task."};

#define SLOT LIST("replication slot \"")
#define JDBC                                                                                                           \
    LIST("java.sql.", "SQLException", "SQLServerException", "org.postgresql.", "io.debezium.connector.postgresql.",    \
         "com.mysql.", "com.github.shyiko.mysql.")

const struct known_signature database_signatures[] = {
    {&cause_constraint, RANK_LASTING,
     .texts = LIST("violates unique constraint", "violates not-null constraint", "violates foreign key constraint",
                   "violates check constraint", "violates exclusion constraint",
                   "java.sql.SQLIntegrityConstraintViolationException", "IntegrityConstraintViolationException",
                   "org.hibernate.exception.ConstraintViolationException", "Duplicate entry '", "' is violated.",
                   "a foreign key constraint fails", "Violation of PRIMARY KEY constraint",
                   "Violation of UNIQUE KEY constraint", "Cannot insert duplicate key", "statement conflicted with the",
                   "Cannot insert the value NULL into column", "ORA-00001", "ORA-01400", "ORA-01407", "ORA-02290",
                   "ORA-02291", "ORA-02292", "E11000 duplicate key"),
     .states = LIST("23", "HY000/3819")},
    {&cause_credentials, RANK_LASTING,
     .texts = LIST("password authentication failed", "no pg_hba.conf entry", "pg_hba.conf rejects", "FATAL: role \"",
                   "permission denied for", "permission denied to", "must be owner of", "must be superuser",
                   "but no password was provided", "but the password is an empty string", "Access denied for user",
                   "Access denied; you need", "command denied to user", "this account is locked",
                   "Your password has expired", "You must reset your password", "is not allowed to connect to this",
                   "is blocked because of", "Unknown database '", "Public Key Retrieval is not allowed",
                   "RSA public key is not available", "permission was denied on", "permission denied in database",
                   "is not able to access the database", "is not allowed to access the server", "ORA-01017",
                   "ORA-01031", "ORA-01045", "ORA-01950", "ORA-12506", "ORA-12529", "ORA-28000", "ORA-28001",
                   "ORA-41900", "com.mongodb.MongoSecurityException", "error 13 (Unauthorized)"),
     .states = LIST("28", "3D000", "42501", "42502", "42000/1044", "42000/1049", "42000/1142", "42000/1143",
                    "42000/1227", "42000/1370", "HY000/1129", "HY000/1130", "HY000/1862", "HY000/3118", "HY000/4151",
                    "S0/229", "S0/230", "S0/262", "S0/916", "S0/18456", "42000/1031", "72000/1017", "08004/-4499",
                    "08004/-1060", "/-30061", "/-30082")},
    {&position_lost, RANK_LASTING,
     .texts =
         LIST("but this is no longer available on the server", "requested WAL segment",
              "cannot read from logical replication slot", "can no longer get changes from replication slot",
              "can no longer access replication slot", "slot has been invalidated",
              "Could not find first log file name in binary log", "purged binary logs", "purged required binary logs",
              "Could not find GTID state requested by", "from impossible position", "from position > file size",
              "None of log files contains offset SCN", "None of the log files contain offset SCN",
              "do not contain the offset scn", "ORA-00308", "ChangeStreamHistoryLost",
              "resume point may no longer be in the oplog", "resume token was not found")},
    {&position_lost, RANK_LASTING, .texts = LIST("\" does not exist"), .only_with = SLOT},
    {&capture_off, RANK_LASTING,
     .texts = LIST("requires wal_level", "wal_level property", "all replication slots are in use",
                   "a ROW binlog_format", "a FULL binlog_row_image", "requires GTID_MODE", "Supplemental logging not",
                   "ORA-01325", "only supported on replica sets")},
    {&no_space, RANK_LASTING,
     .texts = LIST("could not extend file", "' is full", "Disk full (", "Could not allocate space for object",
                   "has reached its size quota", "ORA-00257", "ORA-01536", "ORA-01652", "ORA-01653", "ORA-01654",
                   "ORA-01688", "ORA-30036"),
     .states = LIST("53100", "HY000/1021", "HY000/1114", "S0/1105", "S0/9002", "57011")},
    {&packet, RANK_LASTING, .texts = LIST("max_allowed_packet", "PacketTooBigException"), .states = LIST("08S01/1153")},
    {&cause_schema, RANK_LASTING,
     .texts =
         LIST("TableAlterOrCreateException", "java.sql.SQLDataException", "DataTruncation", "ERROR: relation \"",
              "ERROR: column \"", "ERROR: schema \"", "value too long for type", "invalid input syntax for",
              "invalid input value for", "numeric field overflow", "ERROR: integer out of range",
              "invalid byte sequence for encoding", "out-of-range integer as a 2-byte value",
              "no unique or exclusion constraint matching", "Data truncation", "Data too long for column",
              "Unknown column '", "' doesn't exist", "' doesn't have a default value", "' for column ",
              "Invalid object name", "Invalid column name", "String or binary data would be truncated",
              "Arithmetic overflow error", "Conversion failed when converting", "ORA-00904", "ORA-00942", "ORA-01438",
              "ORA-01722", "ORA-12899", "is missing and auto-creation is disabled", "and auto-evolution is disabled",
              "Cannot ALTER", "schema evolution is disabled", "Could not find table: ", "No table filters found"),
     .states = LIST("HY000/1364", "HY000/1366", "S0/207", "S0/208", "S0/245", "S0/2628", "72000/12899")},

    /* MySQL gives its limits for a user the state of a syntax error. It does not translate their names. */
    {&connections, RANK_DISGUISED,
     .texts = LIST("'max_user_connections'", "'max_connections_per_hour'", "'max_questions'", "'max_updates'",
                   "'max_queries_per_hour'", "'max_updates_per_hour'", "more than max_user_connections",
                   "max_prepared_stmt_count"),
     .states = LIST("42000/1203", "42000/1226", "42000/1461")},
    {&busy, RANK_DISGUISED, .texts = LIST("in a READ ONLY transaction", "ORA-02049"), .states = LIST("42000/2049")},
    {&restarting, RANK_DISGUISED,
     .texts = LIST("is not currently accepting connections", "in script upgrade mode", "in single user mode")},
    {&unreachable, RANK_DISGUISED,
     .texts =
         LIST(HANDSHAKE_CUT_OFF, "SQL Server returned an incomplete response", "SQL Server did not return a response"),
     .only_with = JDBC},
    {&unreachable, RANK_DISGUISED, .texts = LIST("ORA-17868")},

    {&cause_credentials, RANK_FAMILY,
     .texts = LIST("InvalidAuthorizationSpecException", "org.hibernate.exception.AuthException", "FATAL: database \"",
                   "Login failed for user")},
    {&refused_statement, RANK_FAMILY,
     .texts = LIST("java.sql.SQLSyntaxErrorException", "MySQLSyntaxErrorException", "SqlSyntaxErrorException",
                   "SqlDataException", "org.hibernate.exception.DataException", "ERROR: syntax error",
                   "Incorrect syntax near"),
     .states = LIST("22", "42")},

    {&slot_active, RANK_PASSING, .texts = LIST("is active for PID", "is already active"), .only_with = SLOT},
    {&slot_active, RANK_PASSING, .states = LIST("55006")},
    {&slot_unusable, RANK_PASSING, .texts = LIST("Unable to obtain valid replication slot")},
    {&server_id_taken, RANK_PASSING, .texts = LIST("with the same server_uuid/server_id")},
    {&connections, RANK_PASSING,
     .texts = LIST("too many clients already", "remaining connection slots are reserved", "too many connections for",
                   "exceeds max_wal_senders", "exceeds \"max_wal_senders\"", "no more connections allowed",
                   "Too many connections", "limit for the database is", "user connections has already been reached",
                   "ORA-00018", "ORA-00020", "ORA-02391", "ORA-12516", "ORA-12518", "ORA-12519", "ORA-12520"),
     .states = LIST("53300", "08004/1040", "HY000/1040", "S0/10928", "S0/10929", "S0/17809", "57030")},
    {&restarting, RANK_PASSING,
     .texts = LIST("the database system is ", "terminating connection due to administrator command",
                   "terminating connection due to", "terminating connection because of crash",
                   "Server shutdown in progress", "Connection was killed", "Session was killed",
                   "currently in offline mode", "WSREP has not yet prepared node", "SHUTDOWN is in progress",
                   "Waiting until recovery is finished", "in the middle of a restore",
                   "is not currently available. Please retry", "currently not accessible for queries",
                   "is not in the PRIMARY or SECONDARY role", "The service has encountered an error processing",
                   "session is in the kill state", "ORA-00028", "ORA-01033", "ORA-01034", "ORA-01089", "ORA-01090",
                   "ORA-01092", "ORA-01109", "ORA-12505", "ORA-12514", "ORA-12526", "ORA-12527", "ORA-12528",
                   "ORA-25402", "ORA-25408", "com.mongodb.MongoNodeIsRecoveringException"),
     .states = LIST("57P01", "57P02", "57P03", "57P05", "70100/1927", "S0/596", "S0/922", "S0/976", "S0/983", "S0/6005",
                    "S0/40197", "S0/40613", "55032", "57019")},
    {&busy, RANK_PASSING,
     .texts = LIST(
         "deadlock detected", "could not serialize access", "in a read-only transaction", "recovery is in progress",
         "while in recovery", " during recovery", "conflict with recovery", "due to lock timeout",
         "due to statement timeout", "could not obtain lock on", "Deadlock found when trying to get lock",
         "Lock wait timeout exceeded", "running with the --read-only option",
         "running with the --super-read-only option", "--read-only", "--super-read-only", "Running in read-only mode",
         "Connection is read-only", "instructed the server to rollback", "Record has changed since last read",
         "chosen as the deadlock victim", "Lock request time out period exceeded", "because the database is read-only",
         "aborted due to update conflict", "The service is currently busy", "application intent is set to read only",
         "too busy to support requests", "ORA-00054", "ORA-00060", "ORA-04021", "ORA-08177", "ORA-16000", "ORA-16456",
         "ORA-30006", "CODE=-1773", "CODE=-1776", "TransactionRollbackException",
         "org.hibernate.exception.LockAcquisitionException", "org.hibernate.exception.LockTimeoutException",
         "org.hibernate.PessimisticLockException", "com.mongodb.MongoNotPrimaryException"),
     .states = LIST("40", "25006", "55P03", "HY000/1205", "HY000/1290", "HY000/1836", "S0/978", "S0/1222", "S0/3906",
                    "S0/3960", "S0/40501", "61000/54", "61000/60", "72000/8177", "72000/16000", "57033", "51045")},
    {&unreachable, RANK_PASSING,
     .texts = LIST("refused. Check that the hostname and port", "The connection attempt failed",
                   "Connection attempt timed out", "An I/O error occurred while sending to the backend",
                   "This connection has been closed", "This replication stream has been closed", "PGStream is closed",
                   "Database connection failed when", "Could not find a server with specified targetServerType",
                   "Communications link failure", "Communication link failure",
                   "The last packet successfully received from the server was", "No operations allowed after",
                   "Socket fail to connect to", ") Socket error", ") Connection is closed",
                   "The TCP/IP connection to the host", "SQLServerException: The connection is closed",
                   "The connection is broken and recovery is not possible", "SQLServerException: Connection reset",
                   "SQLServerException: Read timed out", "SQLServerException: Broken pipe",
                   "DB server closed connection", "could not establish the connection", "ORA-02396", "ORA-03113",
                   "ORA-03114", "ORA-03135", "ORA-12170", "ORA-12537", "ORA-12541", "ORA-17002", "ORA-17008",
                   "ORA-17410", "ORA-17800", "com.mysql.cj.jdbc.exceptions.CommunicationsException",
                   "FailoverSuccessSQLException", "com.mongodb.MongoSocket", "com.mongodb.MongoTimeoutException"),
     .states = LIST("08000", "08001", "08003", "08006", "08007", "08S01", "08S02", "08506")},

    {&unreachable, RANK_NETWORK,
     .texts = LIST(NETWORK_ERRORS, "java.net.UnknownHostException", "java.io.EOFException", "Connection refused",
                   "Connection reset", "Broken pipe"),
     .only_with = JDBC},

    /* The first two also come of a wrong setting. Hibernate and c3p0 leave the driver's error out. */
    {&unexplained, RANK_WRAPPER,
     .texts = LIST("requested by the login", "NonTransientConnectionException", "Unable to determine Dialect",
                   "when 'hibernate.dialect' not set", "checkout a Connection has timed out",
                   "Connections could not be acquired from the underlying database")},
    {&unreachable, RANK_WRAPPER,
     .texts = LIST("java.sql.SQLRecoverableException", "java.sql.SQLTransientConnectionException",
                   "org.hibernate.exception.JDBCConnectionException")},
    {&busy, RANK_WRAPPER,
     .texts = LIST("java.sql.SQLTimeoutException", "MySQLTimeoutException", "org.hibernate.QueryTimeoutException",
                   "The query has timed out")},
    {&refused_statement, RANK_WRAPPER, .texts = LIST("com.mongodb.MongoBulkWriteException")},

    /* Hibernate says this of nearly every error of SQL Server's. The other drivers have a class of their own. */
    {&refused_statement, RANK_WRAPPER, .texts = LIST("org.hibernate.exception.SQLGrammarException"),
     .only_with = LIST("org.postgresql.")},

    /* PostgreSQL turned the login down, in another language. */
    {&unexplained, RANK_WRAPPER, .texts = LIST("org.postgresql.util.PSQLException"),
     .only_with = LIST("org.postgresql.core.v3.ConnectionFactoryImpl.")},
    {.cause = NULL},
};
