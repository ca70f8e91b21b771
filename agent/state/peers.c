#include "state/peers.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#include <inttypes.h>

#define PEERS_FILE "peers.json"
#define PEERS_FORMAT 1
#define PEERS_MAX_BYTES ((size_t)1 << 20)

char *peers_merge(const char *newer, const char *older)
{
    cleanup(free_pointer) char *both = xasprintf("%s,%s", newer, older);
    cleanup(words_done) struct words kept = {0};
    struct buffer list = {0};
    char *rest = NULL;
    for (const char *address = strtok_r(both, ",", &rest); address && kept.all.count < MOST_PEERS;
         address = strtok_r(NULL, ",", &rest)) {
        if (words_contain(&kept, address))
            continue;
        buffer_printf(&list, "%s%s", kept.all.count > 0 ? "," : "", address);
        ARRAY_PUSH(kept.all, address);
    }
    return buffer_take(&list);
}

/* Leaves `out` empty if those that are stored were reached in another way. */
static int load(int dir_fd, const char *way, struct buffer *out)
{
    cleanup(json_decrefp) json_t *document = NULL;
    const char *stored_way, *addresses;
    int r = state_load(dir_fd, PEERS_FILE, PEERS_MAX_BYTES, PEERS_FORMAT, &document);
    if (r == 0 && json_unpack(document, "{s:s, s:s}", "way", &stored_way, "addresses", &addresses) == 0 &&
        text_equal(stored_way, way))
        buffer_append_text(out, addresses);
    return r;
}

static void work_on_reading(const void *argument, struct fact_sink *sink)
{
    const struct peers *peers = argument;
    cleanup(buffer_done) struct buffer stored = {0};
    cleanup(free_pointer) char *way = xasprintf("%016" PRIx64, peers->way);
    cleanup(close_fd) int fd = state_dir_enter(peers->state_dir);
    int r = fd < 0 ? fd : load(fd, way, &stored);
    errand_send_text(sink, (struct span){stored.data, stored.size});
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_reading_peers(const struct peers *peers, struct errand *out)
{
    return task_for_errand(work_on_reading, peers, out);
}

static int save(const struct peers *peers)
{
    cleanup(buffer_done) struct buffer stored = {0};
    cleanup(free_pointer) char *way = xasprintf("%016" PRIx64, peers->way);
    cleanup(close_fd) int fd = state_dir_enter_locked(peers->state_dir);
    if (fd < 0)
        return fd;

    load(fd, way, &stored);
    cleanup(free_pointer) char *addresses = peers_merge(peers->addresses, stored.size > 0 ? stored.data : "");
    cleanup(json_decrefp) json_t *document =
        json_pack("{s:i, s:s, s:s}", "format", PEERS_FORMAT, "way", way, "addresses", addresses);
    return document ? state_save(fd, PEERS_FILE, document) : -EINVAL;
}

static void work_on_writing(const void *peers, struct fact_sink *sink)
{
    int r = save(peers);
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_writing_peers(const struct peers *peers, struct errand *out)
{
    return task_for_errand(work_on_writing, peers, out);
}
