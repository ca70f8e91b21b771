#include "output/why.h"
#include "output/json.h"
#include "output/terminal.h"
#include "output/text.h"

static const struct {
    const char *name, *words;
    enum status status;
} answers[] = {
    [WHY_RUNNING] = {"running", "IS RUNNING", STATUS_OK},
    [WHY_STOPPED] = {"stopped", "WAS STOPPED on purpose", STATUS_OK},
    [WHY_RESTARTED] = {"restarted", "IS RUNNING AGAIN after a failure", STATUS_WARNING},
    [WHY_FAILED] = {"failed", "HAS FAILED", STATUS_CRITICAL},
    [WHY_BLOCKED] = {"blocked", "CANNOT START", STATUS_CRITICAL},
    [WHY_UNKNOWN] = {"unknown", "IS DOWN, and the cause is NOT KNOWN", STATUS_UNKNOWN},
};

enum status why_status(enum why_answer answer)
{
    return answers[answer].status;
}

json_t *json_of_why(const struct report *report, enum why_answer answer, const char *reason)
{
    json_t *document = json_of_report(report);
    json_object_set_new(document, "why",
                        json_pack("{s:s, s:o}", "answer", answers[answer].name, "reason", json_of_text(reason)));
    return document;
}

void why_print(const struct report *report, enum why_answer answer, const char *reason, bool as_json)
{
    if (as_json) {
        json_print(json_of_why(report, answer, reason));
        return;
    }

    struct report headline = {.node_id = report->node_id, .status = report->status};
    text_print_answer(&headline, answers[answer].words);
    if (reason)
        terminal_print_paragraph("  ", reason);
    text_print_findings(report);
}
