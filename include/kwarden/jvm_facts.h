/* What the broker's own Java and jars say of its next start. */
#pragma once

#include <kwarden/facts.h>
#include <kwarden/kafka_version.h>

#include <linux/limits.h>

enum { FACT_JVM = FIRST_OWN_FACT, FACT_JVM_NOTE, FACT_JVM_ANSWER };

/* NOTE(NAME, its name in an answer). The comments say what a note's members hold. */
/* clang-format off */
#define JVM_NOTES(NOTE) \
    NOTE(JAVA, "java")                         /* number: Java's release. path: its home. */ \
    NOTE(FILE, "file")                         /* path: the answer depends on it. number: 1 if also on its jars. */ \
    NOTE(KEYS, "keys")                         /* text: all that this Kafka knows. It stays in the worker. */ \
    NOTE(METADATA_VERSION, "metadata_version") /* number, text: a level that it can read. So does this. */ \
    NOTE(EXPIRY, "expiry")                     /* number: when a certificate does. And so does this. */ \
    NOTE(ACCEPTED, "accepted")                 /* KafkaConfig took the whole config. */ \
    NOTE(CLEANER_BUFFER, "cleaner_buffer")     /* number: bytes that the log cleaner takes at the start. */ \
    NOTE(AUTHORIZER, "authorizer")             /* text: its class, which loads. */ \
    NOTE(CERTIFICATE, "certificate")           /* key: a listener. number: when the first expires. text: its subject. */ \
    NOTE(UNKNOWN_KEY, "unknown_key")           /* key, and as text the nearest known one, if any is near. */ \
    NOTE(SKIPPED, "skipped")                   /* text: what cannot be checked without starting it. */ \
    NOTE(DONE, "done") \
    \
    /* An answer with any of the rest is no pass. Their text says what is wrong. */ \
    NOTE(UNKNOWN_API, "unknown_api") \
    NOTE(NO_JAVA, "no_java") \
    NOTE(OLD_JAVA, "old_java")                 /* number: the release that Kafka needs, or 0. */ \
    NOTE(BAD_OPTION, "bad_option") \
    NOTE(NO_MEMORY, "no_memory") \
    NOTE(BAD_AGENT, "bad_agent") \
    NOTE(BAD_LOG, "bad_log")                   /* number: 1 if Java 8 would start all the same. */ \
    NOTE(JMX_PORT_TAKEN, "jmx_port_taken")     /* number: the port. */ \
    NOTE(BAD_JARS, "bad_jars") \
    NOTE(BAD_PROVIDER, "bad_provider") \
    NOTE(BAD_CONFIG, "bad_config")             /* number: 1 if it may rest on what a provider has supplied. */ \
    NOTE(BAD_DEFAULT, "bad_default")           /* The same for a value that can also be set at run time. */ \
    NOTE(MISSING_CLASS, "missing_class")       /* number: 1 if Kafka looks for it whatever the node's role. */ \
    NOTE(UNFIT_CLASS, "unfit_class") \
    NOTE(BAD_STORE, "bad_store")               /* key: a listener. */ \
    NOTE(BAD_HANDSHAKE, "bad_handshake")       /* key: that between brokers (number 1), or that of the controllers. */ \
    NOTE(BAD_OWN_LOGIN, "bad_own_login")       /* key: the controllers' listener, which would refuse this node. */ \
    NOTE(BAD_LOGIN, "bad_login")               /* key: a listener, or none for ZooKeeper. number: 1 for a class. */

#define AS_JVM_KIND(name, text) JVM_##name,
enum jvm_note_kind { JVM_NOTES(AS_JVM_KIND) JVM_NOTE_KIND_COUNT };
/* clang-format on */

#define FIRST_JVM_FAULT JVM_UNKNOWN_API
#define MAX_JVM_NOTES 512
#define MAX_JARS 4096 /* In one directory. */

/* It holds no secret, and no value of the config. */
struct jvm_note_fact {
    enum jvm_note_kind kind;
    bool is_in_config; /* Its key is. */
    uint32_t line;     /* Of that key, or 0 for an override. */
    int64_t number;
    char key[128], path[512], text[640];
};

struct metadata_level {
    int32_t number; /* 0 if it is not known. */
    char name[16];
};

/* It is sent last. */
struct jvm_fact {
    char unchecked[400]; /* Why Kafka was not asked, or gave no answer. Empty if it did. */
    bool is_trouble;     /* That was not for want of a Kafka to ask. */

    struct kafka_version version;
    char libs[PATH_MAX], java[PATH_MAX];
    bool jars_are_guessed; /* They only lie beside the config, or under $KAFKA_HOME. */
    bool may_lack_jars;    /* The start script adds some that kwarden does not follow. */
    char doubt[200];       /* Why the broker may get another environment than this. Empty if it will not. */

    uint64_t most_heap_bytes, first_heap_bytes; /* 0 if no option sets it. */
    uint64_t memory_bytes, swap_bytes;
    struct metadata_level stored_level, oldest_level, newest_level;
};

/* The helper's lines, and what they are valid for. */
struct jvm_answer {
    uint64_t fingerprint;
    int64_t asked_s, until_s;
    bool is_pass;
    char *text; /* NULL if there is none. */
};

struct jvm_facts {
    struct job_result job;
    struct jvm_fact jvm;
    ARRAY(struct jvm_note_fact) notes;
    struct jvm_answer answer; /* Only a new one is sent. */
};

extern const struct fact_table jvm_table;

void jvm_answer_send(const struct jvm_answer *answer, struct fact_sink *sink);

/* The first of that kind, or NULL. */
const struct jvm_note_fact *jvm_note_of(const struct jvm_facts *facts, enum jvm_note_kind kind);
