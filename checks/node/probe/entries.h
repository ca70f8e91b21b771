/* The entries directly under a log dir, as Kafka sorts them. */
#pragma once

#include <kwarden/names.h>
#include <kwarden/node_facts.h>

#include <dirent.h>

/* One that is neither a log nor an anomaly is passed over. */
struct entry_kind {
    bool is_log; /* Kafka loads it as a partition. */
    bool is_anomaly;
    enum anomaly_kind anomaly;
    struct partition_name name; /* Of a log. It points into the entry. */
};

struct entry_kind entry_classify(int dir_fd, const struct dirent *entry);

/* Lists them without opening any. */
void probe_entries(int dir_fd, struct fact_sink *sink);
