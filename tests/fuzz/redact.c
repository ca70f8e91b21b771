#include "fuzz.h"

#include <kwarden/redact.h>

#define PLANTED "Zq7-\x7f-planted"

static bool is_key(const char *name)
{
    return strlen(name) % 4 != 0;
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    cleanup(redactor_done) struct redactor redactor = {0};
    cleanup(buffer_done) struct buffer out = {0};
    redact_properties(&redactor, input, &out);
    redact_settings(&redactor, input, is_key, &out);
    redact_unit(&redactor, input, &out);
    redact_mounts(&redactor, input, &out);
    redact_override(&redactor, text, &out);
    redact_variable(&redactor, text, &out);
    redact_small_file("quorum-state", input, &out);
    redactor_seal(&redactor);
    redact_log(&redactor, input, &out);

    /* Whatever stands before a password, it is not shown, and nothing is that a terminal would act on. */
    struct span planted = span_of(pool_printf(pool, "%s\nssl.key.password=" PLANTED "\n", text));
    redact_properties(&redactor, planted, &out);
    redact_log(&redactor, planted, &out);
    REQUIRE(!strstr(out.data, PLANTED) && text_is_ascii(out.data) && !strchr(out.data, '\x1b'));
}
