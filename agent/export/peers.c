/* The brokers that the daemon has seen, for its next run and for the commands. */
#include "export/exporter.h"

static bool wants(struct export *export, const struct report_news *news)
{
    (void)news;
    return export->input->peers->are_unsaved;
}

static bool prepare(struct export *export, struct job *job)
{
    job->subject = export->input->target->state_dir;
    export->input->peers->are_unsaved = false;
    return true;
}

static void send_peers(const void *export, struct fact_sink *sink)
{
    const struct export_input *input = ((const struct export *)export)->input;
    peers_write(input->target->state_dir, input->peers, sink);
}

const struct exporter peers_exporter = {
    .name = "write_peers",
    .address = address_of_state_dir,
    .wants = wants,
    .prepare = prepare,
    .send = send_peers,
};
