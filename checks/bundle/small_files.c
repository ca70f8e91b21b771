/*
 * The small text files of a log dir. bootstrap.checkpoint and the metadata snapshots are not among them: they hold the
 * SCRAM credentials and the dynamic config.
 */
#include "bundle/words.h"

#include <kwarden/names.h>

#include <regex.h>
#include <stdlib.h>

#define NUMBER "-?[0-9]{1,19}"
#define COUNT "[0-9]{1,7}"
#define ID "[A-Za-z0-9_-]{22}"
#define OFFSETS "^(" COUNT "|[A-Za-z0-9._-]+ " COUNT " " NUMBER ")$"
#define DATE "[A-Z][a-z]{2} [A-Z][a-z]{2} [0-9]{2} [0-9:]{8} [A-Z0-9:+-]{1,9} [0-9]{4}"
#define STATE_KEY                                                                                                      \
    "\"(version|brokerEpoch|leaderId|leaderEpoch|votedId|voterId|appliedOffset|data_version|currentVoters)\":"
#define STATE_ID "\"(clusterId|votedDirectoryId)\":\"(" ID ")?\""

static const struct format {
    const char *name, *line;
} formats[] = {
    {"meta.properties", "^(#|#" DATE "|(version|node\\.id|broker\\.id)=" NUMBER "|(cluster|directory)\\.id=" ID ")$"},
    {"recovery-point-offset-checkpoint", OFFSETS},
    {"log-start-offset-checkpoint", OFFSETS},
    {"replication-offset-checkpoint", OFFSETS},
    {"cleaner-offset-checkpoint", OFFSETS},
    {MARKER_FILE, "^\\{(" STATE_KEY NUMBER ",?)*\\}$"},
    {"quorum-state", "^\\{([][{},]|" STATE_KEY "(" NUMBER "|null)?|" STATE_ID ")*$"},
    {TOPIC_ID_FILE, "^(version: " COUNT "|topic_id: " ID ")$"},
    {EPOCHS_FILE, "^(" COUNT "|-?[0-9]{1,10} " NUMBER ")$"},
};

static const struct format *format_of(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (text_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

bool is_small_file(const char *name)
{
    return format_of(name) != NULL;
}

void redact_small_file(const char *name, struct span text, struct buffer *out)
{
    static regex_t regexes[ARRAY_SIZE(formats)];
    static bool is_compiled[ARRAY_SIZE(formats)];
    size_t i = (size_t)(format_of(name) - formats);
    if (!is_compiled[i] && regcomp(&regexes[i], formats[i].line, REG_EXTENDED | REG_NOSUB) != 0)
        abort();
    is_compiled[i] = true;

    /* Once one line is wrong, those that look right may do so by chance. */
    cleanup(buffer_done) struct buffer line = {0};
    for (size_t left = text.size; next_line(&text, &line); left = text.size) {
        if (line.size > 0 && regexec(&regexes[i], line.data, 0, NULL, 0) != 0) {
            buffer_printf(out, REDACTED " %zu bytes, from a line that does not fit the format\n", left);
            return;
        }
        buffer_printf(out, "%s\n", line.data);
    }
}
