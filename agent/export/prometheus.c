/* A file of metrics, for node_exporter's textfile collector. */
#include "output/prometheus.h"
#include "export/exporter.h"
#include "state/state_dir.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

static const char *address(const struct export_input *input, struct pool *pool)
{
    (void)pool;
    return input->options->settings.prometheus_file;
}

static bool wants(struct export *export, const struct report_news *news)
{
    (void)export;
    return news->transitions != NULL;
}

static void send_metrics(const void *export, struct fact_sink *sink)
{
    const struct export_input *input = ((const struct export *)export)->input;
    const char *path = input->options->settings.prometheus_file;
    cleanup(pool_done) struct pool pool = {0};
    cleanup(buffer_done) struct buffer text = {0};
    prometheus_format(input->report, &text);

    cleanup(close_fd) int fd = state_dir_enter(path_parent(&pool, path));
    int r = fd < 0 ? fd : state_write_unsynced(fd, path_last_name(path), (struct span){text.data, text.size});
    job_send_result(sink, r, state_error_text(-r));
}

const struct exporter prometheus_exporter = {
    .name = "write_metrics",
    .address = address,
    .wants = wants,
    .send = send_metrics,
    .failure_text = "It cannot be written",
    .finding = FINDING_REPORT_UNWRITTEN,
};
