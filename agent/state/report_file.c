#include "state/report_file.h"
#include "state/dir_lock.h"
#include "state/state_file.h"

#include <kwarden/io.h>

static const struct fact_row rows[] = {{FACT_ONE(FACT_HAS_DAEMON, run_dir_facts, has_daemon)}};
const struct fact_table run_dir_table = {FACT_TABLE(run_dir_facts, rows)};

static void read_report(const void *run_dir, struct fact_sink *sink)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(close_fd) int fd = state_dir_enter(run_dir);
    int r = fd < 0 ? fd : read_bounded(fd, REPORT_FILE, STATE_MAX_BYTES, &text);
    job_send_text(sink, (struct span){text.data, text.size});
    FACT_SEND(sink, FACT_HAS_DAEMON, &(bool){fd >= 0 && run_dir_has_daemon(fd)});

    cleanup(free_pointer) char *too_large = xasprintf("it is larger than the limit of %zu MiB", STATE_MAX_BYTES >> 20);
    job_send_result(sink, r, r == -EFBIG ? too_large : state_error_text(-r));
}

struct job report_file_read_job(const char *run_dir, struct run_dir_facts *out)
{
    return (struct job){.name = "read_report",
                        .subject = run_dir,
                        .run = read_report,
                        .input = run_dir,
                        .table = &run_dir_table,
                        .facts = out};
}
