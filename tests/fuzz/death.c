#include "fuzz.h"

#include "format/log4j.h"

#include <kwarden/death.h>

static const char *find(const void *context, const char *name, bool is_variable)
{
    (void)context, (void)name;
    return is_variable ? "/logs" : NULL;
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    static struct death_fact fact;
    cleanup(buffer_done) struct buffer log = {0};
    cleanup(report_done) struct report report = {0};
    int64_t now_ms = 1769817600000;
    buffer_append(&log, input.data, input.size);
    struct log_times times = {now_ms, input.size & 1 ? now_ms : 0, input.size & 2 ? now_ms : 0, input.size & 4};
    log_ending_read(&log, times, &fact.log);
    death_note(&(struct death_input){&fact, &report, "kafka.service", input.size & 8}, &report);

    /* Whatever stands around it, a byte of no known form is not shown. */
    REQUIRE(report.findings.count <= 1);
    for (size_t i = 0; report.findings.count > 0 && i < report.findings.items[0]->evidence.count; i++)
        REQUIRE(!strpbrk(report.findings.items[0]->evidence.items[i], "\1\033\r\n"));

    log4j_server_log(pool, "log4j2.xml", text, (struct log4j_lookup){find, NULL});
    log4j_server_log(pool, "log4j.properties", text, (struct log4j_lookup){find, NULL});
}
