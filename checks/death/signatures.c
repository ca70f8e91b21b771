/*
 * One error can fit several rows: a key store that may not be read is also an AccessDeniedException. So a row that
 * names the purpose of a file comes before one that names an errno, and that before one about what the file holds.
 */
#include "death/signatures.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By the catalogue's kafka_errors, and by other texts. */
#define KNOWN(name, ...)                                                                                               \
    {                                                                                                                  \
        .id = FINDING_##name, __VA_ARGS__                                                                              \
    }
#define ALSO(name, list, ...)                                                                                          \
    {                                                                                                                  \
        .id = FINDING_##name, .texts = (list), __VA_ARGS__                                                             \
    }

#define OF_DIR .scope = BEFORE_DIR_FAILURE
#define OF_QUORUM .scope = BEFORE_REGISTRATION, .weight = CLUE_BEYOND_CHECK

#define NOT_FORMATTED LIST("No `meta.properties` found", "No readable meta.properties files found", "Failed to create")
#define NOT_REGISTERED LIST("unable to register with the controller quorum")

const struct death_signature death_signatures[] = {
    /* The JVM. */
    KNOWN(JVM_HEAP_REFUSED),
    ALSO(JVM_HEAP_REFUSED, LIST("Initial heap size set to a larger value", "Too small maximum heap")),
    KNOWN(LIMIT_MEMORY_MAPS, OF_DIR),
    KNOWN(JVM_OUT_OF_MEMORY, .weight = CLUE_BEYOND_CHECK),
    ALSO(JVM_HEAP_REFUSED, LIST("java.lang.OutOfMemoryError"), .weight = CLUE_HINT, .only_with = "OffsetMap"),
    KNOWN(JVM_CRASHED, .weight = CLUE_BEYOND_CHECK),
    KNOWN(JVM_MISSING),
    ALSO(JVM_MISSING, LIST("java: not found", "bin/java: Permission denied")),
    KNOWN(JVM_TOO_OLD),
    KNOWN(JVM_AGENT_UNUSABLE),
    ALSO(JVM_AGENT_UNUSABLE, LIST("Failed to start Prometheus JMX Exporter", "processing of -javaagent failed",
                                  "agent library failed", "Could not find agent library")),
    KNOWN(JVM_LOG_UNWRITABLE, .only_with = "Error opening log file"),
    ALSO(JVM_JARS_BROKEN, LIST("Could not find or load main class kafka.Kafka")),
    KNOWN(JVM_OPTION_REFUSED),
    ALSO(JVM_OPTION_REFUSED, LIST("Password file not found", "Access file not found")),
    KNOWN(JVM_JARS_BROKEN),
    ALSO(JVM_JARS_BROKEN,
         LIST("java.lang.NoSuchFieldError", "java.lang.AbstractMethodError", "java.lang.IncompatibleClassChangeError")),
    KNOWN(LIMIT_OPEN_FILES, OF_DIR),

    /* Listeners, stores, logins and plugins. */
    KNOWN(PORT_NO_ADDRESS),
    KNOWN(PORT_IN_USE),
    KNOWN(TLS_EXPIRED),
    ALSO(TLS_EXPIRED, LIST("validity check failed")),
    KNOWN(TLS_STORE_UNUSABLE),
    ALSO(TLS_STORE_UNUSABLE, LIST("Failed to load PEM SSL keystore", "Invalid PEM", "UnrecoverableKeyException")),
    KNOWN(TLS_HANDSHAKE_FAILED),
    KNOWN(SASL_LOGIN_UNUSABLE),
    ALSO(SASL_LOGIN_UNUSABLE, LIST("JAAS login context", "JAAS login file", "in JAAS config", "login.ConfigFile",
                                   "LoginException", "security.JaasContext")),
    KNOWN(PLUGIN_UNFIT),
    ALSO(PLUGIN_UNFIT, LIST("java.lang.ClassCastException"), .only_with = "Utils.loadClass"),
    KNOWN(PLUGIN_MISSING),
    ALSO(PLUGIN_MISSING, LIST("could not be found"), .only_with = ": Class "),
    KNOWN(CONFIG_PROVIDER_FAILED),

    /* What the kernel has refused. */
    KNOWN(LOCK_HELD),
    KNOWN(SPACE_FULL, OF_DIR),
    KNOWN(INODES_FULL, OF_DIR, .weight = CLUE_HINT),
    KNOWN(RECOVERY_NO_ROOM, OF_DIR, .weight = CLUE_HINT),
    KNOWN(SPACE_QUOTA, OF_DIR),
    KNOWN(FS_READ_ONLY, OF_DIR),
    KNOWN(FS_SHUTDOWN, OF_DIR, .weight = CLUE_HINT),
    KNOWN(FS_WRITE_FAILED, OF_DIR, .weight = CLUE_HINT),
    KNOWN(FILE_READ_ERROR, OF_DIR),

    /* Identity. */
    ALSO(MOUNT_MISSING, NOT_FORMATTED, OF_DIR, .weight = CLUE_HINT),
    ALSO(PIN_WIPED, NOT_FORMATTED, OF_DIR, .weight = CLUE_HINT),
    KNOWN(META_UNREADABLE, OF_DIR, .weight = CLUE_HINT),
    KNOWN(DIR_MISSING, OF_DIR, .weight = CLUE_HINT),
    KNOWN(ACCESS_DENIED, OF_DIR),
    ALSO(ACCESS_DENIED, LIST("(Permission denied)"), OF_DIR),
    KNOWN(DIR_UNUSABLE, OF_DIR),
    KNOWN(DIR_DUPLICATE),
    ALSO(DIR_DUPLICATE, LIST("Duplicate directory ID"), .weight = CLUE_HINT),
    KNOWN(META_EMPTY),
    KNOWN(META_WRONG_VERSION),
    KNOWN(META_DIRECTORY_ID_INVALID),
    KNOWN(META_DIRECTORY_ID_DUPLICATE),
    KNOWN(META_KEYS_DIFFER, .weight = CLUE_VAGUE),
    ALSO(MEMBER_OTHER_CLUSTER, LIST("doesn't match stored clusterId"), .weight = CLUE_BEYOND_CHECK),
    ALSO(MEMBER_OTHER_CLUSTER, LIST("Invalid cluster.id in"), .weight = CLUE_BEYOND_CHECK,
         .only_with = "kafka.server.KafkaServer.startup"),
    KNOWN(META_CLUSTER_ID_MISMATCH),
    KNOWN(META_NODE_ID_MISMATCH),
    KNOWN(META_MISSING),
    KNOWN(META_MALFORMED, OF_DIR),
    ALSO(META_MALFORMED, LIST("MetaProperties$.parse", "BrokerMetadataCheckpoint.read")),
    KNOWN(CONFIG_SYNTAX),

    /* A file that cannot be written, for whatever other reason, is not a damaged one. */
    ALSO(FS_WRITE_FAILED,
         LIST("Stale file handle", "Structure needs cleaning", "Error while writing to checkpoint file"), OF_DIR,
         .weight = CLUE_BEYOND_CHECK),

    /* What the log dirs hold. */
    KNOWN(DIR_FOREIGN),
    KNOWN(METADATA_MISPLACED),
    KNOWN(PARTITION_DUPLICATE),
    KNOWN(PARTITION_TOPIC_ID_DAMAGED, OF_DIR),
    ALSO(PARTITION_TOPIC_ID_DAMAGED, LIST("PartitionMetadataReadBuffer.read", "but log already contained topic ID"),
         OF_DIR),
    KNOWN(PARTITION_TOPIC_ID_MISSING),
    ALSO(PARTITION_EPOCHS_DAMAGED,
         LIST("leader-epoch-checkpoint", "LeaderEpochCheckpointFile", "Received invalid partition leader epoch entry"),
         OF_DIR),
    KNOWN(CHECKPOINT_DAMAGED, OF_DIR),
    ALSO(PARTITION_BAD_FILE_NAME, LIST("java.lang.NumberFormatException"), .only_with = "offsetFromFile"),
    ALSO(PARTITION_BAD_FILE_NAME, LIST("snapshot.Snapshots.parse")),
    ALSO(METADATA_BOOTSTRAP_DAMAGED, LIST("minimum record overhead"), .only_with = "/bootstrap.checkpoint"),
    KNOWN(SEGMENT_TAIL_CORRUPT),
    KNOWN(SEGMENT_TOO_LARGE),
    KNOWN(SEGMENT_TXN_INDEX_DAMAGED),
    KNOWN(METADATA_BOOTSTRAP_DAMAGED),
    KNOWN(METADATA_QUORUM_STATE_DAMAGED),
    ALSO(METADATA_QUORUM_STATE_DAMAGED, LIST("is not within the min"), .only_with = "data_version"),
    KNOWN(METADATA_VOTERS_CHANGED),
    KNOWN(METADATA_VERSION_UNSUPPORTED),
    ALSO(METADATA_VERSION_UNSUPPORTED, LIST("Can't read version", "but this controller only supports")),
    ALSO(METADATA_BOOTSTRAP_DAMAGED, LIST("BootstrapDirectory.read")),
    KNOWN(METADATA_SNAPSHOT_MISSING),
    KNOWN(METADATA_SNAPSHOT_DAMAGED),
    ALSO(METADATA_SNAPSHOT_DAMAGED, LIST("Record is corrupt"), .only_with = "while starting SharedServer"),

    /* ZooKeeper and the controllers. */
    ALSO(JOIN_LOGIN_REFUSED,
         LIST("KeeperErrorCode = AuthFailed", "KeeperErrorCode = NoAuth", "KeeperErrorCode = InvalidACL",
              "ZooKeeperClientAuthFailedException"),
         .weight = CLUE_BEYOND_CHECK),
    ALSO(JOIN_ID_IN_USE, LIST("KeeperErrorCode = NodeExists"), .weight = CLUE_BEYOND_CHECK,
         .only_with = "registerBroker"),
    KNOWN(JOIN_NO_ZOOKEEPER, .weight = CLUE_BEYOND_CHECK),
    ALSO(MEMBER_OTHER_CLUSTER, LIST("INCONSISTENT_CLUSTER_ID"), OF_QUORUM),
    KNOWN(JOIN_ID_IN_USE, OF_QUORUM),
    ALSO(TLS_EXPIRED, LIST("validity check failed"), OF_QUORUM),
    ALSO(TLS_HANDSHAKE_FAILED, LIST("SSL handshake failed"), .scope = BEFORE_REGISTRATION, .weight = CLUE_HINT),
    KNOWN(JOIN_LOGIN_REFUSED, OF_QUORUM),
    ALSO(SASL_LOGIN_UNUSABLE, LIST("failed authentication due to"), .scope = BEFORE_REGISTRATION, .weight = CLUE_HINT),
    ALSO(PIN_VOTER_CHANGED, NOT_REGISTERED, .weight = CLUE_HINT),
    ALSO(META_DIRECTORY_ID_INVALID, NOT_REGISTERED, .weight = CLUE_HINT),
    ALSO(METADATA_VOTERS_UNSET, NOT_REGISTERED, .weight = CLUE_HINT),
    ALSO(JOIN_REFUSED, LIST("INVALID_REGISTRATION", "returned error UNSUPPORTED_VERSION", "BROKER_ID_NOT_REGISTERED"),
         OF_QUORUM),
    ALSO(JOIN_NO_CONTROLLER,
         LIST("could not be established", "due to socket connection setup timeout", "Error connecting to node",
              "returned error NOT_CONTROLLER"),
         OF_QUORUM),
    KNOWN(JOIN_NO_CONTROLLER, OF_QUORUM),

    /* Those that many faults end in. */
    KNOWN(CONFIG_INVALID),
    ALSO(CONFIG_INVALID,
         LIST("config.ConfigException", "Invalid rule: ", "No enum constant", "kafka.server.KafkaConfig.<init>",
              "KafkaConfig$.fromProps", "expected a string in format principalType:principalName"),
         .weight = CLUE_VAGUE),
    ALSO(JVM_OPTION_REFUSED, LIST("Error occurred during initialization"), .weight = CLUE_VAGUE),
    KNOWN(JVM_OUT_OF_MEMORY, .scope = IN_ANY_ERROR, .weight = CLUE_BEYOND_CHECK),
    KNOWN(DIR_OFFLINE, OF_DIR, .weight = CLUE_VAGUE),
    KNOWN(JOIN_REFUSED, .weight = CLUE_VAGUE),
};

const size_t death_signature_count = ARRAY_SIZE(death_signatures);
