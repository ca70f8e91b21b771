#include "node/probe/resolve.h"

#include <kwarden/path.h>
#include <kwarden/text.h>

#include <linux/limits.h>
#include <unistd.h>

const char *resolve_links(struct pool *pool, const char *path)
{
    const char *done = "/";
    for (int links = 0; *(path += strspn(path, "/"));) {
        size_t size = strcspn(path, "/");
        const char *name = pool_adopt(pool, xstrndup(path, size));
        const char *next = path_join(pool, done, name);
        char target[PATH_MAX];
        ssize_t target_size;

        path += size;
        if (text_equal(name, "..")) {
            done = path_parent(pool, done);
        } else if (links < MAX_LINKS && (target_size = readlink(next, target, sizeof(target))) > 0) {
            links++;
            path = pool_printf(pool, "%.*s/%s", (int)target_size, target, path);
            done = path[0] == '/' ? "/" : done;
        } else if (!text_equal(name, ".")) {
            done = next;
        }
    }
    return done;
}
