/* kwarden verify: checksums the segments, and shows what recovery would cut. It only reads. */
#include "base/log.h"
#include "cli/commands.h"
#include "collect/collection.h"
#include "collect/conclusion.h"
#include "collect/verification.h"
#include "output/json.h"
#include "output/progress.h"
#include "output/text.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>
#include <kwarden/quantity.h>

static bool parse_limits(const struct options *options, struct verify_job *job)
{
    uint64_t partition = 0;
    if (options->partition && !quantity_parse_count(options->partition, INT32_MAX, &partition))
        return log_failure(false, "--partition is \"%s\", and must be a number from 0 to %d", options->partition,
                           INT32_MAX);
    *job = (struct verify_job){.reads_all = options->all,
                               .topics = options->topics,
                               .partition = options->partition ? (int32_t)partition : NOT_KNOWN};
    return true;
}

static bool knows_dirs(const struct snapshot *snapshot, const char *path)
{
    const struct reading *file = &snapshot->config.file.reading;
    cleanup(pool_done) struct pool pool = {0};
    if (!reading_is_known(*file))
        log_error("%s cannot be read: %s", path,
                  file->reached ? read_error_text(&pool, file->error, PROPERTIES_MAX_BYTES) : "no answer came in time");
    else if (snapshot->node.dir_count == 0)
        log_error("%s does not tell where the log dirs are: see kwarden check", path);
    return reading_is_known(*file) && snapshot->node.dir_count > 0;
}

static void draw(const struct verification *verification, void *bar)
{
    struct verify_progress_fact total = verification_total(verification);
    progress_bar_update(bar, clock_now_ms(), total.read_bytes, total.total_bytes);
}

static void print(const struct options *options, struct report *report, const struct verify_progress_fact *total,
                  uint64_t ms)
{
    struct pool *pool = &report->pool;
    if (options->json) {
        json_t *document = json_of_report(report);
        json_object_set_new(document, "verified",
                            json_pack("{s:b, s:I, s:I, s:I}", "all", options->all, "partitions",
                                      (json_int_t)total->partitions, "files", (json_int_t)total->files, "bytes",
                                      (json_int_t)total->read_bytes));
        json_print(document);
        return;
    }

    text_print_status(pool_printf(pool, "Read %s in %s of %s, in %.1f s", text_bytes(pool, total->read_bytes),
                                  text_count(pool, total->files, "file"),
                                  text_count(pool, total->partitions, "partition"), (double)ms / 1000),
                      report->status);
    if (!options->all)
        terminal_print_paragraph("", total->is_live
                                         ? "That is what a start after a crash would recover. --all reads everything."
                                         : "That is what the next start recovers. --all reads everything.");
    text_print_findings(report);
}

static int run(struct options *options)
{
    struct target target;
    struct verify_job job = {0};
    uint64_t rate = 0;
    if (!options_report_errors(options) || !options_parse_rate(options, &rate) || !parse_limits(options, &job) ||
        !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(collection_done) struct collection collection;
    collection_init(&collection, options, &target);
    collect(&collection, COLLECT_USER | COLLECT_CONFIG);
    const struct snapshot *snapshot = collection.snapshot;
    if (!knows_dirs(snapshot, target.config.path))
        return STATUS_UNKNOWN;

    const struct node_config *node = &snapshot->node;
    struct progress_bar bar = {.began_ms = clock_now_ms()};
    cleanup(verification_done) struct verification verification = {.on_progress = draw, .context = &bar};
    verification_run(&verification, snapshot, job, rate);
    progress_bar_erase(&bar);

    struct verify_progress_fact total = verification_total(&verification);
    cleanup(report_done) struct report report = {.node_id = node->has_node_id ? node->node_id : NOT_KNOWN,
                                                 .broker_running = total.is_live};
    bool saw_all = true;
    for (size_t i = 0; i < verification.count; i++)
        saw_all &= verify_judge(&verification.dirs[i], node, node->dirs[i].path, &report);
    if (total.partitions == 0 && report.findings.count == 0 && (options->partition || options->topics.all.count > 0))
        return log_failure(STATUS_UNKNOWN, "no partition of this node fits --topic and --partition");

    conclude_without_outcome(&report, options->settings.policies, saw_all);
    print(options, &report, &total, clock_now_ms() - bar.began_ms);
    return (int)report.status;
}

const struct command verify_command = {
    .name = "verify",
    .arguments = "[PROPERTIES]",
    .summary = "Checksum the segments, and show what recovery would truncate",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT,
    .options = {{"json", NULL},
                {"all", "Read everything, not only what the next start recovers"},
                {"topic", "Read only this topic. It can be repeated"},
                {"partition", "Read only this partition of the topics"},
                {"rate", "Read at most this much each second, such as 100MiB"}},
    .examples = {{"After a crash: what will the next start truncate?", "sudo kwarden verify"},
                 {"Read all of one topic, gently, beside the running broker",
                  "sudo kwarden verify --all --topic orders --rate 50MiB"}},
};
