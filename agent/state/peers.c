#include "state/peers.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#include <inttypes.h>

#define PEERS_FILE "peers.json"
#define PEERS_FORMAT 1
#define PEERS_MAX_BYTES ((size_t)1 << 20)

static void work_on_reading(const void *argument, struct fact_sink *sink)
{
    const struct peers *peers = argument;
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(free_pointer) char *way = xasprintf("%016" PRIx64, peers->way);
    cleanup(close_fd) int fd = state_dir_enter(peers->state_dir);
    int r = fd < 0 ? fd : state_load(fd, PEERS_FILE, PEERS_MAX_BYTES, PEERS_FORMAT, &document);

    const char *stored_way, *addresses;
    if (r == 0 && json_unpack(document, "{s:s, s:s}", "way", &stored_way, "addresses", &addresses) == 0 &&
        text_equal(stored_way, way))
        errand_send_text(sink, span_of(addresses));
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_reading_peers(const struct peers *peers, struct errand *out)
{
    return task_for_errand(work_on_reading, peers, out);
}

static void work_on_writing(const void *argument, struct fact_sink *sink)
{
    const struct peers *peers = argument;
    cleanup(free_pointer) char *way = xasprintf("%016" PRIx64, peers->way);
    cleanup(json_decrefp) json_t *document =
        json_pack("{s:i, s:s, s:s}", "format", PEERS_FORMAT, "way", way, "addresses", peers->addresses);
    cleanup(close_fd) int fd = state_dir_enter_locked(peers->state_dir);
    int r = fd < 0 ? fd : !document ? -EINVAL : state_save(fd, PEERS_FILE, document);
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_writing_peers(const struct peers *peers, struct errand *out)
{
    return task_for_errand(work_on_writing, peers, out);
}
