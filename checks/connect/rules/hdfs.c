/* What would make an HDFS sink fail to create its WAL. */
#include "connect/rules/common.h"

#include <kwarden/http.h>

#include <errno.h>

#define LOW_SHARE 0.1

/* A partition's dirs, its WAL and one open file. */
#define NAMES_FOR_A_PARTITION 4

static bool is_low(int64_t left, int64_t whole)
{
    return (double)left < LOW_SHARE * (double)whole;
}

static void rule_quota(enum finding_id id, const struct quota *quota, int64_t needed, const char *name,
                       struct report *out)
{
    int64_t left = quota->limit > quota->used ? quota->limit - quota->used : 0;
    const char *subject = pool_printf(&out->pool, "hdfs:%s", quota->path);
    if (quota->limit == 0 || (left >= needed && !is_low(left, quota->limit)) || report_find(out, id, subject))
        return;

    struct finding *finding =
        id == FINDING_HDFS_NAME_QUOTA
            ? report_add(out, id, OUTCOME_NONE, subject,
                         "Its quota is %jd files and dirs, and only %jd are left. Connector %s writes below it.",
                         (intmax_t)quota->limit, (intmax_t)left, name)
            : report_add(
                  out, id, OUTCOME_NONE, subject,
                  "Its space quota is %s, and only %s is left. Each open file needs %s. Connector %s writes below it.",
                  text_bytes(&out->pool, (uint64_t)quota->limit), text_bytes(&out->pool, (uint64_t)left),
                  text_bytes(&out->pool, (uint64_t)needed), name);
    if (left < needed)
        finding->severity = SEVERITY_CRITICAL;
}

/* Returns whether it could be seen. */
static bool rule_dir(const struct connect_facts *facts, const struct hdfs_dir_fact *dir, struct report *out)
{
    const char *name = facts->connectors.items[dir->connector].name,
               *subject = pool_printf(&out->pool, "hdfs:%s", dir->path);
    enum finding_id id = dir->reading.error == EIO ? FINDING_HDFS_UNSEEN : FINDING_HDFS_UNWRITABLE;
    if (dir->reading.error && !report_find(out, id, subject)) {
        struct finding *finding =
            report_add(out, id, OUTCOME_NONE, subject,
                       id == FINDING_HDFS_UNSEEN ? "It could not be checked for connector %s, as user %s: %s."
                                                 : "Connector %s cannot write there as user %s: %s.",
                       name, dir->user, dir->problem);
        if (dir->reading.error == ENOTDIR)
            finding->remedy =
                "Part of that path is a file. Correct hdfs.url, logs.dir or topics.dir in the connector's config.";
    }
    rule_quota(FINDING_HDFS_NAME_QUOTA, &dir->names, NAMES_FOR_A_PARTITION, name, out);
    rule_quota(FINDING_HDFS_SPACE_QUOTA, &dir->space, facts->namenode.bytes_for_a_file, name, out);
    return dir->reading.error != EIO;
}

bool connect_judge_hdfs(const struct connect_facts *facts, const struct connect_input *input, struct report *out)
{
    const struct namenode_fact *namenode = &facts->namenode;
    const char *address = url_origin(&out->pool, input->job->webhdfs_url, "connect.webhdfs_url");
    if (!connect_facts_are_known(facts) || !namenode->reading.reached)
        return false;
    if (!reading_is_known(namenode->reading)) {
        report_add(out, FINDING_HDFS_UNSEEN, OUTCOME_NONE, address, "The request to the NameNode failed: %s.",
                   namenode->problem);
        return false;
    }

    if (namenode->safe_mode[0])
        report_add(out, FINDING_HDFS_SAFE_MODE, OUTCOME_NONE, address, "HDFS is not accepting writes: %s",
                   namenode->safe_mode);
    if (namenode->free_bytes < namenode->bytes_for_a_file || is_low(namenode->free_bytes, namenode->total_bytes))
        report_add(out, FINDING_HDFS_CAPACITY, OUTCOME_NONE, address, "The DataNodes have %s free of %s.",
                   text_bytes(&out->pool, (uint64_t)namenode->free_bytes),
                   text_bytes(&out->pool, (uint64_t)namenode->total_bytes))
            ->severity = namenode->free_bytes < namenode->bytes_for_a_file ? SEVERITY_CRITICAL : SEVERITY_WARNING;

    bool saw_all = true;
    for (size_t i = 0; i < facts->hdfs_dirs.count; i++)
        saw_all &= rule_dir(facts, &facts->hdfs_dirs.items[i], out);
    out->known |= saw_all ? SECTION_HDFS : 0;
    return saw_all;
}
