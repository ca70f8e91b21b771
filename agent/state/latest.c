#include "state/latest.h"
#include "state/claim.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#define LATEST_MAX_BYTES ((size_t)32 << 20)

void latest_send_result(struct fact_sink *sink, int result, const char *problem, bool is_claimed)
{
    struct errand_fact fact = {reading_of(result), is_claimed, ""};
    TEXT_COPY(fact.problem, problem);
    FACT_SEND(sink, FACT_ERRAND, &fact);
}

static void work(const void *run_dir, struct fact_sink *sink)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(close_fd) int fd = state_dir_enter(run_dir);
    int r = fd < 0 ? fd : read_bounded(fd, LATEST_FILE, LATEST_MAX_BYTES, &text);
    errand_send_text(sink, (struct span){text.data, text.size});

    cleanup(free_pointer) char *too_large = xasprintf("it is larger than the limit of %zu MiB", LATEST_MAX_BYTES >> 20);
    latest_send_result(sink, r, r == -EFBIG ? too_large : state_error_text(-r), fd >= 0 && claim_shows_daemon(fd));
}

struct task task_for_latest(const char *run_dir, struct errand *out)
{
    return task_for_errand(work, run_dir, out);
}
