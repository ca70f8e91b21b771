#include "format/kernel_message.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)input;
    (void)pool;

    struct span device;
    kernel_message_is_oom_kill(text, &(struct oom_victim){0});
    if (kernel_message_parse(text, &device) != KERNEL_MESSAGE_OTHER)
        REQUIRE(device.size > 0 && lies_in(device, span_of(text)) && !memchr(device.data, ' ', device.size));
}
