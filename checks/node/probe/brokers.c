/* Where the other brokers are, by their registrations in the local metadata log. */
#include "format/metadata_record.h"
#include "node/probe/replay.h"

#include <kwarden/buffer.h>
#include <kwarden/probe.h>

#define MOST_BROKERS 16

struct brokers {
    int32_t self;
    const char *listener;
    size_t count;
    struct {
        int32_t id;
        char address[300];
    } latest[MOST_BROKERS]; /* Those that have registered last are the likeliest to be there still. */
};

static int on_record(void *context, struct span key, struct span value, bool is_control)
{
    struct brokers *brokers = context;
    char address[sizeof(brokers->latest[0].address)];
    (void)key;
    struct metadata_record record = is_control ? (struct metadata_record){0} : metadata_record_parse(value);
    if (record.kind != METADATA_BROKER || record.id == brokers->self ||
        !broker_record_address(&record, brokers->listener, address, sizeof(address)))
        return 0;

    size_t at = 0;
    while (at < brokers->count && at + 1 < MOST_BROKERS && brokers->latest[at].id != record.id)
        at++;
    brokers->count += at == brokers->count;
    memmove(&brokers->latest[1], &brokers->latest[0], at * sizeof(brokers->latest[0]));
    brokers->latest[0].id = record.id;
    TEXT_COPY(brokers->latest[0].address, address);
    return 0;
}

void probe_registered_brokers(const struct snapshot *snapshot, struct fact_sink *sink)
{
    const struct setting *settings = snapshot->config.settings;
    const char *name = settings[SETTING_INTER_BROKER_LISTENER].value;
    const char *protocol = settings[SETTING_INTER_BROKER_PROTOCOL].value;
    struct brokers brokers = {snapshot->node.node_id, .listener = protocol ? protocol : "PLAINTEXT"};
    if (name)
        brokers.listener = name;
    replay_metadata_log(snapshot, &(struct replay){sink, on_record, .context = &brokers});

    cleanup(buffer_done) struct buffer list = {0};
    for (size_t i = 0; i < brokers.count; i++)
        buffer_printf(&list, "%s%s", i ? "," : "", brokers.latest[i].address);
    job_send_text(sink, (struct span){list.data, list.size});
}
