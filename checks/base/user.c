#include <kwarden/user.h>

#include <errno.h>
#include <grp.h>
#include <sysexits.h>
#include <unistd.h>

int user_become(const struct user_fact *user)
{
    if (user->uid == geteuid())
        return 0;
    if (setgroups(user->group_count, user->groups) < 0 || setresgid(user->gid, user->gid, user->gid) < 0 ||
        setresuid(user->uid, user->uid, user->uid) < 0)
        return -errno;
    return 0;
}

void user_assume(const struct user_fact *user)
{
    if (user_become(user) < 0)
        _exit(EX_NOPERM);
}
