/* How a full filesystem gets the room that a start needs: from the ballast, from marked files, and last by moves. */
#include "node/rules/judge.h"

#include <kwarden/room.h>

#include <stdlib.h>
#include <sys/param.h>

struct freeing {
    struct judge *judge;
    struct dir_view *view;
    struct finding *finding;
    struct room needed, free;
    struct room spare[MAX_DIRS]; /* What each other filesystem can take, under the first dir on it. */
};

struct candidate {
    size_t dir;
    const struct partition_fact *partition;
    struct room frees, takes;
};

struct candidates {
    ARRAY(struct candidate) all;
};

static uint64_t less(uint64_t amount, uint64_t part)
{
    return amount - MIN(amount, part);
}

static bool suffices(struct room have, struct room needed)
{
    return have.bytes >= needed.bytes && have.inodes >= needed.inodes;
}

static struct room sum(struct room a, struct room b)
{
    return (struct room){a.bytes + b.bytes, a.inodes + b.inodes};
}

/* A broker that has only just the room to start fills it before anybody can lower a retention. */
static uint64_t running_room(const struct dir_facts *facts)
{
    return MIN((uint64_t)1 << 30, facts->space.total_bytes / 100);
}

static void spend_ballast(struct freeing *freeing, const struct dir_view *view)
{
    uint64_t bytes = view->facts->own_files.ballast_bytes;
    if (bytes == 0 || freeing->free.bytes >= freeing->needed.bytes)
        return;

    propose(freeing->judge, freeing->finding,
            (struct action){ACTION_SPEND_BALLAST, view->index, BALLAST_FILE, .bytes = bytes});
    freeing->free.bytes += bytes;
}

static void delete_marked(struct freeing *freeing, const struct dir_view *view)
{
    const struct totals_fact *totals = &view->facts->totals;
    if (totals->reclaimable_files == 0 || suffices(freeing->free, freeing->needed) ||
        freeing->judge->input->marked_files_stay)
        return;

    propose(freeing->judge, freeing->finding,
            (struct action){ACTION_DELETE_MARKED, view->index, "", .bytes = totals->reclaimable_bytes});
    freeing->free = sum(freeing->free, (struct room){totals->reclaimable_bytes, totals->reclaimable_files});
}

static size_t first_on_filesystem(const struct snapshot *snapshot, size_t dir)
{
    size_t first = 0;
    while (first < dir && !snapshot_shares_filesystem(snapshot, dir, first))
        first++;
    return first;
}

static bool is_target(const struct freeing *freeing, const struct dir_view *view)
{
    const struct judge *judge = freeing->judge;
    return !snapshot_shares_filesystem(judge->snapshot, freeing->view->index, view->index) &&
           !move_target_flaw(judge->snapshot, judge->report, view->index);
}

static void measure_targets(struct freeing *freeing)
{
    const struct snapshot *snapshot = freeing->judge->snapshot;
    FOR_EACH_DIR (view, freeing->judge) {
        struct room free = room_free(snapshot, view->index), needed = room_needed(snapshot, view->index);
        if (is_target(freeing, view))
            freeing->spare[first_on_filesystem(snapshot, view->index)] = (struct room){
                less(free.bytes, needed.bytes + running_room(view->facts)), less(free.inodes, needed.inodes)};
    }
}

static struct room *spare_of(struct freeing *freeing, const struct dir_view *view)
{
    return &freeing->spare[first_on_filesystem(freeing->judge->snapshot, view->index)];
}

/* The dir with the most room, or NULL. */
static const struct dir_view *best_target(struct freeing *freeing)
{
    const struct dir_view *best = NULL;
    FOR_EACH_DIR (view, freeing->judge)
        if (is_target(freeing, view) && (!best || spare_of(freeing, view)->bytes > spare_of(freeing, best)->bytes))
            best = view;
    return best;
}

static void list_candidates(struct freeing *freeing, struct candidates *out)
{
    struct judge *judge = freeing->judge;
    FOR_EACH_DIR (view, judge) {
        if (!snapshot_shares_filesystem(judge->snapshot, freeing->view->index, view->index))
            continue;

        for (size_t i = 0; i < view->facts->partitions.count; i++) {
            const struct partition_fact *partition = view->facts->partitions.items[i];
            const struct replica_place *copies;
            if (partition->loads && !recovery_would_cut(view->facts, partition) &&
                replica_index_find(replicas_of(judge), partition->name, &copies) == 1)
                ARRAY_PUSH(out->all, (struct candidate){view->index, partition, room_freed_by(partition),
                                                        room_of_copy(partition)});
        }
    }
}

static int compare_by_bytes(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = COMPARE(b->frees.bytes, a->frees.bytes);
    return order ? order : strverscmp(b->partition->name, a->partition->name);
}

static int compare_by_inodes(const void *left, const void *right)
{
    int order =
        COMPARE(((const struct candidate *)right)->frees.inodes, ((const struct candidate *)left)->frees.inodes);
    return order ? order : compare_by_bytes(left, right);
}

/* The largest that fits makes for the fewest moves. But of those that give all that is wanted, the smallest does. */
static struct candidate *choose(const struct freeing *freeing, struct candidates *candidates, struct room spare)
{
    struct room wanted = sum(freeing->needed, (struct room){running_room(freeing->view->facts), 0});
    struct candidate *chosen = NULL;
    for (size_t i = 0; i < candidates->all.count; i++) {
        struct candidate *candidate = &candidates->all.items[i];
        if (candidate->partition && suffices(spare, candidate->takes) &&
            (!chosen || suffices(sum(freeing->free, candidate->frees), wanted)))
            chosen = candidate;
    }
    return chosen;
}

/* Moves that would not be enough are not made. */
static void move_partitions(struct freeing *freeing)
{
    struct candidates candidates = {0};
    ARRAY(struct action) moves = {0};
    measure_targets(freeing);
    list_candidates(freeing, &candidates);
    array_sort(candidates.all.items, candidates.all.count, sizeof(struct candidate),
               freeing->free.bytes < freeing->needed.bytes ? compare_by_bytes : compare_by_inodes);

    while (!suffices(freeing->free, freeing->needed)) {
        const struct dir_view *target = best_target(freeing);
        struct room *spare = target ? spare_of(freeing, target) : NULL;
        struct candidate *chosen = spare ? choose(freeing, &candidates, *spare) : NULL;
        if (!chosen)
            break;

        const char *name = words(freeing->judge, "%s", chosen->partition->name);
        ARRAY_PUSH(moves, (struct action){ACTION_MOVE, chosen->dir, name, target->index,
                                          .bytes = chosen->partition->extent.bytes});
        *spare = (struct room){spare->bytes - chosen->takes.bytes, spare->inodes - chosen->takes.inodes};
        freeing->free = sum(freeing->free, chosen->frees);
        chosen->partition = NULL;
    }
    for (size_t i = 0; suffices(freeing->free, freeing->needed) && i < moves.count; i++)
        propose(freeing->judge, freeing->finding, moves.items[i]);
    free(moves.items);
    free(candidates.all.items);
}

static void make_room(struct dir_view *view, struct finding *finding)
{
    struct judge *judge = view->judge;
    const struct snapshot *snapshot = judge->snapshot;
    cleanup(free_pointer) struct freeing *freeing = xcalloc(1, sizeof(*freeing));
    *freeing = (struct freeing){judge, view, finding, room_needed(snapshot, view->index),
                                .free = room_free(snapshot, view->index)};

    FOR_EACH_DIR (other, judge)
        if (snapshot_shares_filesystem(snapshot, view->index, other->index))
            spend_ballast(freeing, other);
    FOR_EACH_DIR (other, judge)
        if (snapshot_shares_filesystem(snapshot, view->index, other->index))
            delete_marked(freeing, other);
    if (!suffices(freeing->free, freeing->needed))
        move_partitions(freeing);

    finding->is_partly_cured = !suffices(freeing->free, freeing->needed);
    finding->message =
        words(judge, "%s A start needs about %s and %s free.", finding->message,
              text_bytes(judge->pool, freeing->needed.bytes), text_count(judge->pool, freeing->needed.inodes, "inode"));
}

/* The test write needs one block, so it can succeed where a start would fill the disk at once. */
static bool lacks_room(const struct judge *judge, const struct finding *finding, size_t dir)
{
    if (finding->id != FINDING_SPACE_LOW && finding->id != FINDING_INODES_LOW)
        return finding_is_about_room(finding->id);
    return !judge->running && !suffices(room_free(judge->snapshot, dir), room_needed(judge->snapshot, dir));
}

void rule_full_disks(struct judge *judge)
{
    for (size_t i = 0; i < judge->report->findings.count; i++) {
        struct finding *finding = judge->report->findings.items[i];
        size_t dir = 0;
        while (dir < judge->node->dir_count && !finding->dirs[dir])
            dir++;
        if (dir < judge->node->dir_count && lacks_room(judge, finding, dir))
            make_room(&judge->dirs[dir], finding);
    }
}
