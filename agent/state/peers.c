#include "state/peers.h"
#include "state/state_file.h"

#include <kwarden/json_bytes.h>

#include <inttypes.h>
#include <stdlib.h>

static const struct state_file file = {.name = "peers.json", .format = 1, .max_bytes = (size_t)1 << 20};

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

/* Those that are known stay until newer ones crowd them out: a broker that is down now may be the next way in. */
void peers_learn(struct peers *peers, const struct cluster_facts *facts, const char *cluster_id)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(buffer_done) struct buffer live = {0};
    const char *known = pool_printf(&pool, ",%s,", peers->addresses ? peers->addresses : "");
    size_t count = 0;
    bool is_new = false;
    for (size_t i = 0; i < facts->links.count; i++) {
        const char *address = link_address(&pool, &facts->links.items[i]);
        if (facts->links.items[i].kind != LINK_ADVERTISED || count++ >= MOST_PEERS)
            continue;
        is_new |= !strstr(known, pool_printf(&pool, ",%s,", address));
        buffer_printf(&live, "%s,", address);
    }
    if (!is_new || (cluster_id && !text_equal(cluster_id, facts->cluster.id)))
        return;

    free(peers->addresses);
    peers->addresses = peers_merge(live.data, known);
    peers->are_unsaved = true;
}

static const char *way_of(struct pool *pool, const struct peers *peers)
{
    return pool_printf(pool, "%016" PRIx64, peers->route);
}

/* Empty if those that are stored were reached in another way. */
static const char *stored_addresses(const json_t *document, const struct peers *peers)
{
    cleanup(pool_done) struct pool pool = {0};
    return text_equal(text_in(document, "way"), way_of(&pool, peers)) ? text_in(document, "addresses") : "";
}

void peers_read(const char *state_dir, const struct peers *peers, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_read(state_dir, &file, &document);
    job_send_text(sink, span_of(stored_addresses(document, peers)));
    job_send_result(sink, r == -ENOENT ? 0 : r, state_error_text(-r));
}

static int fill_in(json_t *document, const void *input)
{
    const struct peers *peers = input;
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) char *addresses =
        peers_merge(peers->addresses ? peers->addresses : "", stored_addresses(document, peers));
    json_object_set_new(document, "way", json_string(way_of(&pool, peers)));
    return json_object_set_new(document, "addresses", json_string(addresses)) < 0 ? -EINVAL : 0;
}

void peers_write(const char *state_dir, const struct peers *peers, struct fact_sink *sink)
{
    int r = state_update(state_dir, &file, fill_in, peers);
    job_send_result(sink, r, state_error_text(-r));
}
