#include "state/latest.h"
#include "state/claim.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#define LATEST_MAX_BYTES ((size_t)32 << 20)

static void work(const void *run_dir, struct fact_sink *sink)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(close_fd) int fd = state_dir_enter(run_dir);
    int pid, r = fd < 0 ? fd : read_bounded(fd, LATEST_FILE, LATEST_MAX_BYTES, &text);

    struct errand_fact result = {reading_of(r), fd >= 0 && claim_is_held(fd, CLAIM_RUN_DIR, &pid), ""};
    TEXT_COPY(result.problem, state_error_text(-r));
    errand_send_text(sink, (struct span){text.data, text.size});
    FACT_SEND(sink, FACT_ERRAND, &result);
}

struct task task_for_latest(const char *run_dir, struct errand *out)
{
    return task_for_errand(work, run_dir, out);
}
