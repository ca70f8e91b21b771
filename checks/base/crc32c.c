#include "base/crc32c.h"

#include <config.h>

#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#endif

#include <pthread.h>

#define REFLECTED_POLYNOMIAL 0x82f63b78U

static uint32_t table[256];

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ REFLECTED_POLYNOMIAL : crc >> 1;
        table[byte] = crc;
    }
}

uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);

    crc = ~crc;
    for (const unsigned char *byte = data; size > 0; byte++, size--)
        crc = crc >> 8 ^ table[(crc ^ *byte) & 0xff];
    return ~crc;
}

uint32_t crc32c(uint32_t crc, const void *data, size_t size)
{
#ifdef HAVE_ISAL
    /* ISA-L leaves both inversions to its caller. */
    return ~crc32_iscsi((unsigned char *)data, (int)size, ~crc);
#else
    return crc32c_portable(crc, data, size);
#endif
}
