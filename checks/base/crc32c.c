#include "base/crc32c.h"

#include <config.h>

#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#endif

#include <pthread.h>
#include <string.h>

enum { CASTAGNOLI, IEEE, POLYNOMIAL_COUNT };

static uint32_t tables[POLYNOMIAL_COUNT][256];

static void fill_tables(void)
{
    static const uint32_t reflected[POLYNOMIAL_COUNT] = {0x82f63b78U, 0xedb88320U};
    for (size_t i = 0; i < POLYNOMIAL_COUNT; i++) {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = byte;
            for (int bit = 0; bit < 8; bit++)
                crc = crc & 1 ? crc >> 1 ^ reflected[i] : crc >> 1;
            tables[i][byte] = crc;
        }
    }
}

static uint32_t by_table(const uint32_t *table, uint32_t crc, const void *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);

    crc = ~crc;
    for (const unsigned char *byte = data; size > 0; byte++, size--)
        crc = crc >> 8 ^ table[(crc ^ *byte) & 0xff];
    return ~crc;
}

uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size)
{
    return by_table(tables[CASTAGNOLI], crc, data, size);
}

uint32_t crc32_ieee_portable(uint32_t crc, const void *data, size_t size)
{
    return by_table(tables[IEEE], crc, data, size);
}

#if defined(HAVE_ISAL) && defined(__x86_64__)
/* ISA-L's folding has a fixed cost, which is most of the time for a batch of one small record. */
#define FOLDING_PAYS_FROM_BYTES 512

__attribute__((target("sse4.2"))) static uint32_t by_instruction(uint32_t crc, const unsigned char *byte, size_t size)
{
    uint64_t wide = ~crc;
    for (uint64_t word; size >= sizeof(word); byte += sizeof(word), size -= sizeof(word)) {
        memcpy(&word, byte, sizeof(word));
        wide = __builtin_ia32_crc32di(wide, word);
    }
    for (crc = (uint32_t)wide; size > 0; byte++, size--)
        crc = __builtin_ia32_crc32qi(crc, *byte);
    return ~crc;
}
#endif

uint32_t crc32c(uint32_t crc, const void *data, size_t size)
{
#ifdef FOLDING_PAYS_FROM_BYTES
    if (size < FOLDING_PAYS_FROM_BYTES && __builtin_cpu_supports("sse4.2"))
        return by_instruction(crc, data, size);
#endif
#ifdef HAVE_ISAL
    /* ISA-L leaves both inversions to its caller. */
    return ~crc32_iscsi((unsigned char *)data, (int)size, ~crc);
#else
    return crc32c_portable(crc, data, size);
#endif
}

uint32_t crc32_ieee_piece(uint32_t crc, const void *data, size_t size)
{
#ifdef HAVE_ISAL
    return crc32_gzip_refl(crc, data, size);
#else
    return crc32_ieee_portable(crc, data, size);
#endif
}
