/* Which user the broker runs as. */
#include <kwarden/io.h>
#include <kwarden/probe.h>
#include <kwarden/snapshot.h>

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static void describe_account(const struct passwd *account, struct user_fact *user)
{
    int count = MAX_GROUPS;
    user->uid = account->pw_uid;
    user->gid = account->pw_gid;
    TEXT_COPY(user->name, account->pw_name);
    getgrouplist(account->pw_name, account->pw_gid, user->groups, &count);
    user->group_count = (uint32_t)MIN(count, MAX_GROUPS);
}

/* A container's user often has a number and no account. */
static void describe_number(uid_t uid, gid_t gid, struct user_fact *user)
{
    const struct passwd *account = getpwuid(uid);
    if (account) {
        describe_account(account, user);
        return;
    }
    user->uid = uid;
    user->gid = gid;
    snprintf(user->name, sizeof(user->name), "%u", uid);
}

static int find_named(const char *name, struct user_fact *user)
{
    const struct passwd *account = getpwnam(name);
    size_t digits = strspn(name, "0123456789");
    if (account)
        describe_account(account, user);
    else if (digits > 0 && name[digits] == '\0' && strtoull(name, NULL, 10) < UINT32_MAX)
        describe_number((uid_t)strtoul(name, NULL, 10), (gid_t)strtoul(name, NULL, 10), user);
    else
        return -ENOENT;
    return 0;
}

static bool find_group(const char *name, uint32_t *gid)
{
    const struct group *group = getgrnam(name);
    bool is_number = *name && name[strspn(name, "0123456789")] == '\0';
    if (group || is_number)
        *gid = group ? group->gr_gid : (uint32_t)strtoul(name, NULL, 10);
    return group || is_number;
}

static void add_units_groups(const struct user_job *job, struct user_fact *user)
{
    if (job->group)
        find_group(job->group, &user->gid);
    FOR_EACH_LISTED (name, job->groups ? job->groups : "")
        if (user->group_count < MAX_GROUPS && find_group(name, &user->groups[user->group_count]))
            user->group_count++;
}

struct local_sink {
    struct fact_sink sink;
    struct config_facts *facts;
};

static void keep_fact(struct fact_sink *sink, unsigned type, const void *data, size_t size)
{
    facts_add(&config_table, ((struct local_sink *)sink)->facts, type, data, size);
}

/* A dir that root owns says nothing of the broker's user. */
static int find_owner_of(const char *path, struct user_fact *user)
{
    struct stat status;
    if (stat(path, &status) < 0 || status.st_uid == 0)
        return -ENOENT;

    describe_number(status.st_uid, status.st_gid, user);
    return 0;
}

/* The config is read as root here, but nothing of it leaves this worker. */
static int find_owner(const struct user_job *job, struct user_fact *user)
{
    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    struct local_sink local = {{keep_fact}, &snapshot->config};
    probe_config(job->config, &local.sink);
    snapshot_resolve(snapshot, job->config->working_dir);

    for (size_t i = 0; i < snapshot->node.dir_count; i++)
        if (find_owner_of(snapshot->node.dirs[i].path, user) == 0)
            return 0;
    return -ENOENT;
}

void probe_user(const struct user_job *job, struct fact_sink *sink)
{
    struct user_fact user = {0};
    probe_step(sink, "looking up the broker's user");
    int r = job->name        ? find_named(job->name, &user)
            : job->owned_dir ? find_owner_of(job->owned_dir, &user)
                             : find_owner(job, &user);
    add_units_groups(job, &user);
    user.reading = reading_of(r < 0 ? r : user_become(&user));
    FACT_SEND(sink, FACT_USER, &user);
}

void user_describe_self(struct user_fact *user)
{
    *user = (struct user_fact){.reading = reading_of(0), .uid = geteuid(), .gid = getegid()};
    snprintf(user->name, sizeof(user->name), "%u", user->uid);

    cleanup(close_file) FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return;

    const struct passwd *account;
    while ((account = fgetpwent(file)) && account->pw_uid != user->uid)
        continue;
    if (account)
        TEXT_COPY(user->name, account->pw_name);
}
