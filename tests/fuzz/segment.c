/* Two bytes give the lengths of the two indexes, which follow. The rest is a segment, and a snapshot too. */
#include "base/crc32c.h"
#include "format/batch.h"
#include "fuzz.h"
#include "verify/probe/walk.h"

#include <kwarden/io.h>

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static struct span take(struct span *input, size_t size)
{
    struct span part = {input->data, MIN(size, input->size)};
    *input = (struct span){input->data + part.size, input->size - part.size};
    return part;
}

static int file_of(struct span contents)
{
    int fd = memfd_create("fuzz", 0);
    REQUIRE(fd >= 0 && write(fd, contents.data, contents.size) == (ssize_t)contents.size);
    return fd;
}

/* The fuzzer would never hit on a checksum, so one of 0 is made right. */
static void sign_batches(int fd, struct span segment)
{
    for (size_t byte = 0, size; byte + BATCH_HEADER_BYTES <= segment.size; byte += size) {
        const char *batch = segment.data + byte;
        size = BATCH_PREFIX_BYTES + (size_t)big_endian32(batch + BATCH_LENGTH_AT);
        if (size < BATCH_HEADER_BYTES || size > segment.size - byte)
            return;

        uint32_t crc = htobe32(crc32c(0, batch + BATCH_CRC_START, size - BATCH_CRC_START));
        if (big_endian32(batch + BATCH_CRC_AT) == 0)
            REQUIRE(pwrite(fd, &crc, sizeof(crc), (off_t)(byte + BATCH_CRC_AT)) == sizeof(crc));
    }
}

static void check_fact(struct fact_sink *sink, unsigned type, const void *data, size_t size)
{
    const struct damage_fact *damage = data;
    (void)sink;
    REQUIRE(type == FACT_DAMAGE && size == sizeof(*damage));
    REQUIRE(damage->log_end_offset >= 0 || damage->log_end_offset == NOT_KNOWN);
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    static struct read_budget budget;
    static struct reader_counts counts;
    static struct reader reader;
    static struct indexes indexes;
    static const int64_t bases[] = {0, 1, 1000, INT64_MAX};
    (void)text;
    (void)pool;
    if (input.size < 2)
        return;

    const unsigned char *lengths = (const unsigned char *)take(&input, 2).data;
    cleanup(close_fd) int offsets_fd = file_of(take(&input, lengths[0] / 4));
    cleanup(close_fd) int times_fd = file_of(take(&input, lengths[1] / 4));
    cleanup(close_fd) int fd = file_of(input);
    struct log_file file = {
        .offset = bases[lengths[0] % 4], .has_index = lengths[1] & 1, .is_recovered = lengths[1] & 2, .was_read = true};
    sign_batches(fd, input);
    REQUIRE(reader.window || reader_init(&reader, &budget, &counts));

    reader_start(&reader, fd, input.size);
    indexes_start(&indexes, file.offset, offsets_fd, times_fd);
    file.walk = walk_segment(&reader, file.offset, &indexes);
    REQUIRE(!file.walk.error && (file.walk.cut.byte == input.size) == (file.walk.cut.flaw == FLAW_NONE));
    REQUIRE(!file.walk.hidden.flaw || file.walk.hidden.byte < file.walk.cut.byte);

    file.walk.unrecovered_end = walk_tail(&reader, file.offset, &indexes);
    REQUIRE(file.walk.unrecovered_end == NOT_KNOWN || file.walk.unrecovered_end >= file.offset);
    log_predict(&(struct log){.files = {.items = &file, .count = 1}, .segment_count = 1},
                &(struct fact_sink){check_fact});

    struct walk snapshot = walk_snapshot(&reader, false);
    REQUIRE(!snapshot.error && (snapshot.cut.flaw || !file.walk.cut.flaw));
}
