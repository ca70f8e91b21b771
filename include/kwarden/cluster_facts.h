/* What the probes learn of the cluster over the network. Each *_fact crosses the pipe as one message. */
#pragma once

#include <kwarden/features.h>
#include <kwarden/snapshot.h>

#define HOST_SIZE 256
#define TOPIC_SIZE 250
#define DETAIL_SIZE 400
#define MAX_REPLICAS 32
#define NOT_TOLD (-1)

enum {
    FACT_CLIENT = FIRST_OWN_FACT,
    FACT_LINK,
    FACT_CLUSTER,
    FACT_TOPIC,
    FACT_REPLICAS,
    FACT_WORKER,
    FACT_MEMBER,
    FACT_MEMBER_DIR,
    FACT_FLEET,
    FACT_ADMIN,
    FACT_QUORUM_MEMBER,
    FACT_OFFLINE_DIR,
};

/* How the client is set up. It holds no secret. */
struct client_fact {
    struct reading reading; /* EINVAL for the settings, EACCES for a login such as that at a KDC, and else EIO. */
    char source[PATH_MAX];  /* The file that the settings came from, if any. */
    char problem[DETAIL_SIZE];
    char protocol[16], mechanism[32];
    char library[32];
    bool has_scram_flaw;
    bool uses_client_file;
    bool suits_java_tools; /* They can read that file: it is no Samza job's, and has none of librdkafka's keys. */
};

enum link_kind {
    LINK_BOOTSTRAP,
    LINK_PEER, /* A broker that is remembered, tried because no bootstrap address works. */
    LINK_ADVERTISED,
    LINK_VOTER,
    LINK_ZOOKEEPER,
};

/* Where the way to an address ends. */
enum link_result {
    LINK_WORKS,
    LINK_UNRESOLVED,
    LINK_REFUSED,
    LINK_NO_ROUTE,
    LINK_TIMED_OUT,
    LINK_SILENT, /* It takes the connection and does not answer. */
    LINK_WANTS_TLS,
    LINK_HAS_NO_TLS,
    LINK_NOT_KAFKA,
    LINK_IS_CONTROLLER,
    LINK_UNTRUSTED,
    LINK_EXPIRED,
    LINK_WRONG_NAME,
    LINK_REFUSES_CLIENT_CERTIFICATE,
    LINK_WANTS_SASL,
    LINK_HAS_NO_SASL,
    LINK_WRONG_MECHANISM,
    LINK_SASL_FAILED,
    LINK_NOT_SERVING, /* A ZooKeeper server that is in no quorum. */
    LINK_HANGS_UP,    /* A ZooKeeper server that does not tell. It may serve, or be a proxy with nothing behind it. */
    LINK_FAILED,
    LINK_RESULT_COUNT,
};

struct link_fact {
    enum link_kind kind;
    enum link_result result;
    int32_t node_id; /* Or NOT_TOLD. */
    int32_t port;
    char host[HOST_SIZE];
    bool is_local; /* It is an address of this host. */
    uint32_t answer_ms;
    char cluster_id[64];
    uint64_t brokers_digest; /* The sum of broker_digest() of those that it takes for live, or 0 if it was not asked. */
    char detail[DETAIL_SIZE];
};

enum topic_state {
    TOPIC_EXISTS,
    TOPIC_MISSING,
    TOPIC_INVALID,
    TOPIC_FORBIDDEN,
    TOPIC_FAILED,
};

struct topic_fact {
    char name[TOPIC_SIZE + 6]; /* With room to show one that is too long. */
    enum topic_state state;
    bool was_asked_for;
    uint32_t partitions, leaderless;
    int32_t min_isr; /* As configured, or NOT_TOLD. */
    bool is_compacted;
    uint32_t placed_replicas, placed_observers; /* As Confluent's placement constraints ask, or 0. */
};

/* A cluster may have no margin in any partition. So many are sent to be named, and the rest are counted. */
#define NAMED_WITHOUT_MARGIN 3

/* A partition that lacks a replica or has too few, or is on this node if asked for. Others are only counted. */
struct replicas_fact {
    uint32_t topic; /* Index. */
    int32_t number, leader;
    uint32_t count, in_sync; /* One bit for each of `ids`. */
    int32_t ids[MAX_REPLICAS];
    uint32_t observers;        /* Confluent's, which are not meant to be in sync. */
    uint32_t adding, removing; /* By a reassignment. */
};

enum denial {
    DENIED_SOME_TOPICS = 1 << 0, /* The list of topics leaves out those that may not be described. */
    DENIED_TOPIC_CONFIGS = 1 << 1,
    DENIED_BROKER_CONFIG = 1 << 2,
};

struct cluster_fact {
    struct reading reading; /* Of the list of topics. */
    char problem[DETAIL_SIZE];
    char id[64];
    unsigned denied;
    uint32_t partitions, partitions_of_node;
    uint32_t without_margin; /* Partitions with just as many replicas as min.insync.replicas. */
    uint32_t preferring_node,
        led_by_node;              /* Partitions whose first replica is this node, and those of them it leads. */
    int32_t zookeeper_controller; /* It means nothing in KRaft mode, where a broker names any broker. */

    /* From a broker's config, or NOT_TOLD. */
    int32_t min_isr, default_factor, offsets_factor, transactions_factor, transactions_min_isr;
    struct kafka_version version; /* As far as its defaults give it away. */
};

/* What only Kafka's own client can ask. */
enum admin_question { QUESTION_QUORUM, QUESTION_MOVES, QUESTION_DIRS, QUESTION_COUNT };

#define QUESTION_BIT(question) (1U << (question))

struct admin_fact {
    struct {
        /* Not reached unless it was wanted. EACCES for a denial, EIO for no answer, and ENOTSUP if nobody could ask. */
        struct reading reading;
        char problem[DETAIL_SIZE];
    } answers[QUESTION_COUNT];
    int32_t leader; /* Of the quorum. */
};

/* A voter or an observer of the metadata log, as the quorum's leader sees it. */
struct quorum_member_fact {
    int32_t node_id;
    bool is_voter;
    struct uuid directory_id; /* Zero for a voter of a static quorum. */

    /* Each is NOT_TOLD if it has not happened under this leader. */
    int64_t lag; /* In records. */
    int64_t fetched_ms_ago, caught_up_ms_ago;
};

struct offline_dir_fact {
    int32_t node_id;
    char path[512];
};

enum worker_topic { WORKER_CONFIGS, WORKER_OFFSETS, WORKER_STATUS, WORKER_TOPIC_COUNT };

/* What a Connect worker's properties say of its own topics. */
struct worker_fact {
    struct reading reading;
    char problem[DETAIL_SIZE];
    struct {
        char name[TOPIC_SIZE + 6];
        int32_t factor, min_isr; /* Or NOT_TOLD, for the broker's default. */
    } topics[WORKER_TOPIC_COUNT];
};

/* One node's latest report in the topic. */
struct member_fact {
    int64_t node_id, time;
    uint32_t interval_s;
    int64_t muted_until;
    bool broker_running, is_broker;
    char broker_state[16]; /* Empty if it is not known. */
    char host[HOST_SIZE], outcome[16];
    struct kafka_version running_version, installed_version;
    struct upgrade_levels levels;

    /* Of its own findings, which leave out what every node sees of the cluster. */
    uint32_t own_severity, own_count;
    char finding[64], subject[512], message[DETAIL_SIZE];
};

struct member_dir_fact {
    int64_t node_id;
    char id[24], path[512];
};

struct fleet_fact {
    struct reading reading; /* ENOENT for a topic that does not exist. */
    char problem[DETAIL_SIZE];
    uint32_t unreadable;
};

struct cluster_facts {
    struct job_result job;
    struct client_fact client;
    struct cluster_fact cluster;
    struct worker_fact worker;
    struct fleet_fact fleet;
    struct admin_fact admin;
    ARRAY(struct quorum_member_fact) quorum;
    ARRAY(struct offline_dir_fact) offline_dirs;
    ARRAY(struct link_fact) links; /* Those of kind LINK_ADVERTISED are the registered brokers. */
    ARRAY(struct topic_fact) topics;
    ARRAY(struct replicas_fact) partitions;
    ARRAY(struct member_fact) members;
    ARRAY(struct member_dir_fact) member_dirs;
};

extern const struct fact_table cluster_table;

/* For another table that takes FACT_CLIENT. */
bool check_client_fact(const void *section, void *fact);

/* facts_clear(), for cleanup(). */
void cluster_facts_done(struct cluster_facts *facts);

/* What went wrong in reading or writing the topic of the reports, or NULL. */
const char *fleet_problem(struct pool *pool, const struct cluster_facts *facts);

/* What to do about that, for the daemon's writing. NULL if there is no better advice than the catalogue's. */
const char *fleet_remedy(const struct cluster_facts *facts);

const struct link_fact *cluster_find_broker(const struct cluster_facts *facts, int64_t node_id);
const struct topic_fact *cluster_find_topic(const struct cluster_facts *facts, const char *name);
const struct member_fact *cluster_find_member(const struct cluster_facts *facts, int64_t node_id);
size_t cluster_count_links(const struct cluster_facts *facts, enum link_kind kind);

static inline bool cluster_has_answer(const struct cluster_facts *facts, enum admin_question question)
{
    return reading_is_known(facts->admin.answers[question].reading);
}

/* Whether it has had all of the leader's log within the last few seconds. */
bool quorum_member_is_caught_up(const struct quorum_member_fact *member);

/* The broker's bit in the partition's sets, or 0 if it is no replica. */
uint32_t replica_bit(const struct replicas_fact *partition, int64_t node_id);

uint64_t broker_digest(int32_t node_id);

/* As in JSON. */
const char *link_kind_name(enum link_kind kind);
const char *link_result_name(enum link_result result);

bool topic_name_is_valid(const char *name);

/* "host:port", with brackets around an IPv6 address. */
const char *link_address(struct pool *pool, const struct link_fact *link);

/* Whether it has missed three reports. */
bool member_is_silent(const struct member_fact *member, int64_t now);
