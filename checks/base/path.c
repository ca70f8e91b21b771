#include <kwarden/path.h>
#include <kwarden/text.h>

const char *path_absolute(struct pool *pool, const char *base, const char *path)
{
    char *result = pool_printf(pool, "%s/%s", path[0] == '/' ? "" : base, path);
    size_t size = 0;
    for (const char *c = result; *c; c++) {
        bool starts_name = size > 0 && result[size - 1] == '/';
        if (!starts_name || !(*c == '/' || (*c == '.' && (c[1] == '/' || c[1] == '\0'))))
            result[size++] = *c;
    }
    if (size > 1 && result[size - 1] == '/')
        size--;
    result[size] = '\0';
    return result;
}

const char *path_join(struct pool *pool, const char *dir, const char *name)
{
    return pool_printf(pool, "%s%s%s", dir, *name && !text_ends_with(dir, "/") ? "/" : "", name);
}

const char *path_parent(struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : pool_printf(pool, "%.*s", (int)(slash - path), path);
}

const char *path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_within(const char *path, const char *dir)
{
    if (!text_starts_with(path, dir))
        return false;

    char next = path[strlen(dir)];
    return next == '\0' || next == '/' || text_equal(dir, "/");
}

const char *path_first_name(struct pool *pool, const char *path)
{
    return pool_adopt(pool, xstrndup(path, strcspn(path, "/")));
}
