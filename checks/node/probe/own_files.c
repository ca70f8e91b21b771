/* What kwarden itself keeps in a log dir and beside it: the ballast, the journal of intents, and what is set aside. */
#include "node/probe/scan.h"

#include <kwarden/action.h>
#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

/* The journal's first line says when Kafka had last run. The journal is not older, whatever the clock has done. */
static int64_t begun_after_ms(int fd)
{
    static const char key[] = "\"number\":";
    char start[96] = "";
    const char *found = read_at(fd, start, sizeof(start) - 1, 0) < 0 ? NULL : strstr(start, key);
    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

static int64_t unfinished_ms(int dir_fd)
{
    char end[sizeof(INTENTS_SETTLED) - 1];
    struct stat status;
    cleanup(close_fd) int fd = open_regular(dir_fd, INTENTS_FILE);
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size == 0)
        return 0;

    ssize_t size = read_at(fd, end, sizeof(end), MAX(status.st_size - (off_t)sizeof(end), 0));
    if (size > 0 && span_is((struct span){end, (size_t)size}, INTENTS_SETTLED))
        return 0;

    int64_t written_ms = clock_ms_of(status.st_mtim), after_ms = begun_after_ms(fd);
    return MAX(written_ms, after_ms);
}

/* Counts the entries that were set aside, and notes the first by name if `example` is given. */
static uint64_t count_aside(struct scan *scan, int dir_fd, const char *path, char *example)
{
    uint64_t count = 0;
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, path);
    for (const struct dirent *entry; dir && (entry = next_entry(dir)); scan_advance(scan)) {
        /* A topic may have any name. */
        bool is_partition = example && entry->d_type == DT_DIR;
        if (is_partition || !strstr(entry->d_name, ASIDE_MARK "-"))
            continue;
        if (example && (count == 0 || strcmp(entry->d_name, example) < 0))
            text_copy(example, NAME_MAX + 1, entry->d_name);
        count++;
    }
    return count;
}

void scan_own_files(struct scan *scan)
{
    const struct place_fact *place = scan->place;
    struct own_files_fact fact = {.unfinished_ms = unfinished_ms(scan->dir_fd)};
    struct stat ballast;
    if (fstatat(scan->dir_fd, BALLAST_FILE, &ballast, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(ballast.st_mode)) {
        fact.has_ballast = true;
        fact.ballast_bytes = (uint64_t)ballast.st_size;
    }

    cleanup(free_pointer) char *beside = xasprintf("%s" ASIDE_MARK, place->real_path);
    fact.aside_inside = count_aside(scan, scan->dir_fd, ".", fact.aside_example);
    if (!text_equal(place->real_path, place->mount))
        fact.aside_beside = count_aside(scan, AT_FDCWD, beside, NULL);
    FACT_SEND(scan->sink, FACT_OWN_FILES, &fact);
}
