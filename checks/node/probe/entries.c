#include "node/probe/entries.h"

#include <kwarden/io.h>
#include <kwarden/probe.h>
#include <kwarden/salvage.h>
#include <kwarden/snapshot.h>

#include <stdlib.h>
#include <sys/stat.h>

#define ENTRIES_PER_STEP 2048

/* As Java's File.isDirectory: links are followed, and whatever cannot be looked at is no directory. */
static bool is_directory(int dir_fd, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dir_fd, entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

struct entry_kind entry_classify(int dir_fd, const struct dirent *entry)
{
    struct partition_name name;
    if (!is_directory(dir_fd, entry))
        return (struct entry_kind){.is_anomaly = text_ends_with(entry->d_name, SAVED_SUFFIX),
                                   .anomaly = ANOMALY_SAVED_RECORDS};
    if (text_equal(entry->d_name, REMOTE_CACHE_DIR))
        return (struct entry_kind){.is_anomaly = true, .anomaly = ANOMALY_REMOTE_CACHE};
    if (!partition_name_parse(entry->d_name, &name))
        return (struct entry_kind){.is_anomaly = true, .anomaly = ANOMALY_FOREIGN_DIR};
    if (span_is(name.topic, METADATA_TOPIC))
        return (struct entry_kind){0};
    return (struct entry_kind){true, name.state == LOG_STRAY, ANOMALY_STRAY_DIR, name};
}

static void count_anomaly(struct entries_fact *fact, enum anomaly_kind kind, const char *name)
{
    size_t index = kind - ANOMALY_FOREIGN_DIR, earlier = fact->anomalies[index].count++;
    if (earlier < MAX_EXAMPLES)
        TEXT_COPY(fact->anomalies[index].names[earlier], name);
}

static uint64_t key_of(const struct partition_name *name)
{
    return partition_key(name->topic, name->partition) + (name->state == LOG_FUTURE);
}

void probe_entries(int dir_fd, struct fact_sink *sink)
{
    struct entries_fact fact = {0};
    ARRAY(uint64_t) keys = {0};
    probe_step(sink, "listing it");

    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    const struct dirent *entry;
    for (size_t count = 1; dir && (entry = next_entry(dir)); count++) {
        struct entry_kind kind = entry_classify(dir_fd, entry);
        if (kind.is_anomaly)
            count_anomaly(&fact, kind.anomaly, entry->d_name);

        fact.partitions_listed += kind.is_log;
        fact.partitions += kind.is_log && kind.name.state == LOG_CURRENT;
        if (kind.is_log && (kind.name.state == LOG_CURRENT || kind.name.state == LOG_FUTURE) &&
            keys.count < MAX_PARTITIONS_PER_DIR)
            ARRAY_PUSH(keys, key_of(&kind.name));
        if (count % ENTRIES_PER_STEP == 0)
            probe_step(sink, "listing it");
    }
    fact.reading = reading_of(-errno);

    if (keys.count > 0)
        sink->send(sink, FACT_PARTITION_KEYS, keys.items, keys.count * sizeof(*keys.items));
    FACT_SEND(sink, FACT_ENTRIES, &fact);
    free(keys.items);
}
