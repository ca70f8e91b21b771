#include "connect/signatures.h"

#define DATABASE_AWAY                                                                                                  \
    "Bring the database back, or the network to it. Then restart the task: it does not try again by itself."
#define NAMENODE_AWAY "Bring the NameNode back, or check the host and port in hdfs.url. Then restart the task."
#define WRONG_HDFS_URL                                                                                                 \
    "Correct hdfs.url, logs.dir or topics.dir. The URL needs the NameNode's RPC port, or a nameservice that "          \
    "hadoop.conf.dir defines."

/*
 * A message can quote a record, and a record can say anything. So what must not be restarted comes first.
 * With trim.sensitive.log, Confluent's JDBC sink leaves nothing of the driver's message but its class and SQLState.
 */
const struct known_cause known_causes[] = {
    {"constraint", CAUSE_PERMANENT,
     .texts = {"violates unique constraint", "violates not-null constraint", "violates foreign key constraint",
               "violates check constraint", "violates exclusion constraint",
               "java.sql.SQLIntegrityConstraintViolationException", "Violation of PRIMARY KEY constraint", "ORA-00001",
               "ORA-01400", "SQLState=23"},
     .remedy = "A record violates a constraint of the table, and would fail again. Change the table or insert.mode, or "
               "send such records to a dead letter queue. Then restart the task."},
    {"schema", CAUSE_PERMANENT,
     .texts = {"TableAlterOrCreateException", "ERROR: relation \"", "ERROR: column \"", "value too long for type",
               "invalid input syntax for", "numeric field overflow", "ERROR: integer out of range",
               "java.sql.SQLSyntaxErrorException", "java.sql.SQLDataException", "Data truncation", "ORA-00942",
               "ORA-12899", "Invalid object name", "invalid byte sequence for encoding",
               "out-of-range integer as a 2-byte value", "SQLState=22", "SQLState=42"},
     .remedy =
         "The records do not fit the table. Create or alter it, or allow auto.create and auto.evolve. Then restart "
         "the task."},
    {"credentials", CAUSE_PERMANENT,
     .texts = {"password authentication failed", "no pg_hba.conf entry", "FATAL: role \"", "FATAL: database \"",
               "ERROR: permission denied for", "Access denied for user", "Login failed for user", "ORA-01017",
               "ORA-28000", "SQLState=28", "but no password was provided",
               "java.sql.SQLInvalidAuthorizationSpecException",
               "org.apache.kafka.common.errors.SaslAuthenticationException",
               "org.apache.kafka.common.errors.TopicAuthorizationException",
               "org.apache.kafka.common.errors.GroupAuthorizationException"},
     .remedy = "Correct the connector's user, password or database, or grant the missing privileges. Retrying can lock "
               "the account."},
    {"conversion", CAUSE_PERMANENT,
     .texts = {"Converting byte[] to Kafka Connect data failed", "JsonConverter with schemas.enable",
               "Unknown magic byte", "com.fasterxml.jackson.core.JsonParseException",
               "org.apache.kafka.common.errors.RecordTooLargeException",
               "org.apache.kafka.connect.errors.SchemaProjectorException"},
     .remedy =
         "A record is not what the converter or a transform expects, and would fail again. Correct the converter, or "
         "set errors.tolerance=all with a dead letter queue. Then restart the task."},

    /* HDFS calls a path through a file an AccessControlException too. */
    {"hdfs_url", CAUSE_PERMANENT,
     .texts = {"Wrong FS:", "(is not a directory)", "No FileSystem for scheme", "Incomplete HDFS URI",
               "is not a valid DFS filename", "org.apache.hadoop.fs.ParentNotDirectoryException",
               "exceeds maximum data length", "RPC response has invalid length"},
     .remedy = WRONG_HDFS_URL},
    {"hdfs_permission", CAUSE_PERMANENT, .texts = {"org.apache.hadoop.security.AccessControlException"},
     .remedy = "Give the worker's HDFS user write access to logs.dir and topics.dir, with hdfs dfs -chown or -setfacl. "
               "Then restart the task."},
    {"hdfs_name_quota", CAUSE_PERMANENT, .texts = {"org.apache.hadoop.hdfs.protocol.NSQuotaExceededException"},
     .remedy = "The directory has reached its name quota. Raise the quota with hdfs dfsadmin -setQuota, and raise "
               "flush.size to write fewer, larger files. Then restart the task."},
    {"hdfs_space_quota", CAUSE_PERMANENT, .texts = {"org.apache.hadoop.hdfs.protocol.DSQuotaExceededException"},
     .remedy = "Raise the quota with hdfs dfsadmin -setSpaceQuota. Each open file needs room for a whole block on each "
               "replica. Then restart the task."},
    {"hdfs_corrupt_wal", CAUSE_PERMANENT,
     .texts = {"CorruptWalFileException", "not a WALFile", "File is corrupt!", "Cannot obtain block length for"},
     .remedy = "The WAL lists renames that are still pending, so never delete it. Copy it, run hdfs debug recoverLease "
               "on it, and restart the task. If that fails again, finish those renames before you move the WAL aside."},
    {"hdfs_safe_mode", CAUSE_TRANSIENT, .texts = {"org.apache.hadoop.hdfs.server.namenode.SafeModeException"},
     .remedy =
         "Wait until the NameNode leaves safe mode: hdfs dfsadmin -safemode get says why it is in it. Then restart "
         "the task."},
    {"hdfs_lease", CAUSE_TRANSIENT,
     .texts = {"org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException",
               "org.apache.hadoop.hdfs.protocol.RecoveryInProgressException",
               "org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException", "Cannot acquire lease after timeout"},
     .remedy = "The WAL's last writer still holds its lease, which is usual for a minute after a rebalance. If it "
               "lasts, look for a second connector with the same logs.dir. Never delete the WAL."},
    {"hdfs_down", CAUSE_TRANSIENT,
     .texts = {"There are 0 datanode(s) running", "org.apache.hadoop.ipc.StandbyException",
               "wiki.apache.org/hadoop/Connection", "wiki.apache.org/hadoop/EOFException",
               "wiki.apache.org/hadoop/SocketTimeout", "NameNode still not started"},
     .remedy = NAMENODE_AWAY},
    {"hdfs_no_space", CAUSE_PERMANENT,
     .texts = {"minReplication nodes", "nodes instead of minReplication", "DiskChecker$DiskOutOfSpaceException"},
     .remedy = "No DataNode can store the block. Check hdfs dfsadmin -report, and add space. Then restart the task."},

    {"not_enough_replicas", CAUSE_TRANSIENT,
     .texts = {"org.apache.kafka.common.errors.NotEnoughReplicas", "NOT_ENOUGH_REPLICAS"},
     .remedy = "kwarden cluster says which broker is missing. Restart the task once that is fixed."},
    {"metadata_timeout", CAUSE_TRANSIENT, .texts = {"org.apache.kafka.common.errors.TimeoutException"},
     .remedy = "The worker's client got no answer from Kafka: kwarden cluster --client-config WORKER.properties says "
               "why. Restart the task once that is fixed."},

    {"database_connections", CAUSE_TRANSIENT, true,
     .texts = {"too many clients already", "remaining connection slots are reserved", "too many connections for",
               "Too many connections", "ORA-00020", "ORA-12516", "ORA-12519", "SQLState=53300"},
     .remedy =
         "The database is out of connections. Close some, raise its limit or lower tasks.max. Then restart the task."},
    {"database_restarting", CAUSE_TRANSIENT, true,
     .texts = {"the database system is ", "terminating connection due to administrator command",
               "terminating connection because of crash", "Server shutdown in progress", "ORA-01033", "ORA-01034",
               "ORA-01089", "SQLState=57P0"},
     .remedy = DATABASE_AWAY},
    {"database_unreachable", CAUSE_TRANSIENT, true,
     .texts = {"refused. Check that the hostname and port", "The connection attempt failed",
               "Connection attempt timed out", "An I/O error occurred while sending to the backend",
               "This connection has been closed", "Communications link failure", "The TCP/IP connection to the host",
               "could not establish the connection", "java.sql.SQLRecoverableException",
               "java.sql.SQLTransientConnectionException", "org.hibernate.exception.JDBCConnectionException",
               "ORA-03113", "ORA-12541", "SQLState=0800", "SQLState=08S01"},
     .remedy = DATABASE_AWAY},
    {"database_busy", CAUSE_TRANSIENT,
     .texts = {"deadlock detected", "could not serialize access", "in a read-only transaction",
               "Lock wait timeout exceeded", "java.sql.SQLTransactionRollbackException",
               "running with the --read-only option", "ORA-00060", "SQLState=40", "SQLState=25006"},
     .remedy = "The database rejected the write temporarily, as in a failover or a deadlock. Restart the task."},

    {"hdfs_url", CAUSE_PERMANENT, .only_with = {"org.apache.hadoop."},
     .texts = {"IllegalArgumentException: java.net.UnknownHostException"}, .remedy = WRONG_HDFS_URL},
    {"hdfs_down", CAUSE_TRANSIENT, .only_with = {"org.apache.hadoop."},
     .texts = {"java.net.ConnectException", "java.net.NoRouteToHostException", "java.net.SocketTimeoutException"},
     .remedy = NAMENODE_AWAY},
    {"database_unreachable", CAUSE_TRANSIENT, true, .only_with = {"java.sql.", "SQLException"},
     .texts = {"java.net.ConnectException", "java.net.NoRouteToHostException", "java.net.SocketTimeoutException",
               "java.net.SocketException"},
     .remedy = DATABASE_AWAY},
    {.name = NULL},
};
