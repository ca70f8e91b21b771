/* Finding the sound batches of a damaged segment, so that they can be saved before Kafka's recovery cuts them off. */
#pragma once

#include <kwarden/copy.h>
#include <kwarden/node_facts.h>

/* Of the files in which they are saved. Kafka passes over a plain file in a log dir, and kafka-dump-log reads a .log.
 */
#define SAVED_SUFFIX ".saved.log"

struct salvage {
    ARRAY(struct byte_range) ranges;
    struct stake records;
    uint32_t digest; /* Of the batches' headers, which hold their checksums. */
};

/*
 * In a worker. Looks from `byte` on, where a batch should start. Returns 0 or a negative errno, which is -ETIME once
 * clock_now_ms() has passed `until_ms`.
 */
int salvage_find(int fd, int64_t base_offset, uint64_t byte, uint64_t until_ms, struct fact_sink *sink,
                 struct salvage *out);
void salvage_done(struct salvage *salvage);
