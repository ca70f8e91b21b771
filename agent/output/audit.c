#include "output/audit.h"
#include "base/log.h"
#include "output/journal.h"

#include <kwarden/path.h>

#include <syslog.h>
#include <systemd/sd-journal.h>

static const char *describe(struct pool *pool, const struct audit *audit)
{
    const struct identity *identity = audit->identity;
    if (!identity)
        return pool_printf(pool, "audit: %s, run by uid %u, did this: %s%s%s", audit->command, audit->caller,
                           audit->deed, *audit->backup ? " Kept: " : "", audit->backup);
    return pool_printf(
        pool, "audit: %s, run by uid %u, wrote %s with version=%d cluster.id=%s node.id=%d directory.id=%s; %s%s",
        audit->command, audit->caller, path_join(pool, audit->dir, META_FILE), identity->version, identity->cluster_id,
        identity->node_id, identity->has_directory_id ? uuid_to_text(&identity->directory_id).text : "(none)",
        *audit->backup ? "the old bytes are in " : "there was no file before", path_last_name(audit->backup));
}

void audit_to_journal(const struct audit *audit)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *message = text_printable(&pool, describe(&pool, audit));
    const char *dir = text_printable(&pool, audit->dir ? audit->dir : "the log dirs");
    if (audit->identity)
        sd_journal_send("MESSAGE=%s", message, "MESSAGE_ID=" MESSAGE_META_WRITTEN, "PRIORITY=%d", LOG_NOTICE,
                        "SYSLOG_IDENTIFIER=kwarden", "KWARDEN_DIR=%s", dir, "KWARDEN_NODE_ID=%d",
                        audit->identity->node_id, NULL);
    else
        sd_journal_send("MESSAGE=%s", message, "MESSAGE_ID=" MESSAGE_DIR_CHANGED, "PRIORITY=%d", LOG_NOTICE,
                        "SYSLOG_IDENTIFIER=kwarden", "KWARDEN_DIR=%s", dir, NULL);
}

void audit_to_stderr(const struct audit *audit)
{
    cleanup(pool_done) struct pool pool = {0};
    log_notice(describe(&pool, audit));
}
