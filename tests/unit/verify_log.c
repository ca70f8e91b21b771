#include "harness.h"
#include "verify/log.h"

#define SEGMENTS 3
#define RECORDS 10 /* In each segment. */

struct scene {
    struct fact_sink sink;
    struct log log;
    struct log_file files[SEGMENTS + 2];
    struct damage_fact facts[FATE_COUNT];
    size_t count;
};

static void collect(struct fact_sink *sink, unsigned type, const void *data, size_t size)
{
    struct scene *scene = (struct scene *)sink;
    assert_int_equal(type, FACT_DAMAGE);
    memcpy(&scene->facts[scene->count++], data, size);
}

/* A sound log, of which a start recovers the segments from `first_recovered` on. */
static void set_up(struct scene *scene, int64_t first_recovered)
{
    *scene = (struct scene){.sink = {collect}, .log = {.name = "orders-0", .segment_count = SEGMENTS}};
    scene->log.files.items = scene->files;
    scene->log.files.count = SEGMENTS;
    for (int64_t i = 0; i < SEGMENTS; i++)
        scene->files[i] = (struct log_file){
            .offset = i * RECORDS,
            .has_index = true,
            .is_recovered = i >= first_recovered,
            .was_read = true,
            .walk = {.last_offset = (i + 1) * RECORDS - 1, .bad_index = FILE_LOG, .unrecovered_end = NOT_KNOWN}};
}

static void damage(struct scene *scene, size_t index, enum flaw flaw, bool has_sound_batch_after)
{
    struct walk *walk = &scene->files[index].walk;
    walk->cut = (struct spot){flaw, 500, scene->files[index].offset + 4};
    walk->has_sound_batch_after_cut = has_sound_batch_after;
    if (!has_sound_batch_after)
        walk->last_offset = walk->cut.last_good_offset;
}

static size_t predict(struct scene *scene)
{
    scene->count = 0;
    log_predict(&scene->log, &scene->sink);
    return scene->count;
}

#define assert_predicts(scene, expected_fate, end_offset)                                                              \
    do {                                                                                                               \
        assert_int_equal(predict(scene), 1);                                                                           \
        assert_int_equal((scene)->facts[0].fate, (expected_fate));                                                     \
        assert_int_equal((scene)->facts[0].log_end_offset, (end_offset));                                              \
    } while (0)

TEST(test_a_cut_is_a_torn_tail_only_if_nothing_sound_follows)
{
    struct scene scene;
    set_up(&scene, 0);
    assert_int_equal(predict(&scene), 0);
    damage(&scene, 2, FLAW_CHECKSUM, true);
    assert_predicts(&scene, FATE_DROPPED, 25);
    damage(&scene, 2, FLAW_CHECKSUM, false);
    assert_predicts(&scene, FATE_TAIL_CUT, 25);

    damage(&scene, 0, FLAW_TORN, false);
    assert_predicts(&scene, FATE_DROPPED, 5);
    assert_int_equal(scene.facts[0].later_segments, 2);
    assert_int_equal(scene.facts[0].last_lost_offset, 24);
}

TEST(test_zeros_at_the_end_count_only_below_the_high_watermark)
{
    struct scene scene;
    set_up(&scene, 0);
    damage(&scene, 2, FLAW_ZEROS, false);
    scene.log.high_watermark = 25;
    assert_int_equal(predict(&scene), 0);
    scene.log.high_watermark = 26;
    assert_predicts(&scene, FATE_TAIL_CUT, 25);
}

TEST(test_old_segments_are_served_and_one_without_an_index_is_cut_alone)
{
    struct scene scene;
    set_up(&scene, 2);
    damage(&scene, 0, FLAW_CHECKSUM, true);
    damage(&scene, 1, FLAW_CHECKSUM, true);
    assert_predicts(&scene, FATE_SERVED, 30);
    assert_int_equal(scene.facts[0].others, 1);

    scene.files[0].has_index = scene.files[1].has_index = false;
    assert_predicts(&scene, FATE_CUT_ALONE, 30);
    assert_int_equal(scene.facts[0].last_lost_offset, 9);
}

TEST(test_an_offset_that_breaks_the_index_empties_the_segment_or_leaves_the_end_unknown)
{
    struct scene scene;
    set_up(&scene, 0);
    scene.files[1].walk.hidden.flaw = FLAW_ORDER;
    assert_predicts(&scene, FATE_SERVED, 30);
    scene.files[1].walk.breaks_indexing = true;
    scene.files[1].walk.last_offset = 22;
    assert_predicts(&scene, FATE_DROPPED, 10);
    scene.files[1].has_index = false;
    assert_predicts(&scene, FATE_UNCERTAIN, NOT_KNOWN);
}

TEST(test_no_end_is_predicted_where_the_releases_disagree)
{
    struct scene scene;
    set_up(&scene, 0);
    scene.files[2].walk.hidden.flaw = FLAW_ORDER;
    assert_predicts(&scene, FATE_SERVED, 30);
    scene.files[2].walk.ends_below_index = true;
    assert_predicts(&scene, FATE_SERVED, NOT_KNOWN);
}

TEST(test_a_closed_log_ends_where_its_headers_say)
{
    struct scene scene;
    set_up(&scene, SEGMENTS);
    damage(&scene, 2, FLAW_TORN, true);
    assert_predicts(&scene, FATE_BAD_END, NOT_KNOWN);
    scene.files[2].walk.unrecovered_end = 25;
    assert_predicts(&scene, FATE_BAD_END, 25);
    scene.files[2].walk.unrecovered_end = 30;
    assert_predicts(&scene, FATE_SERVED, 30);
}

TEST(test_a_log_that_is_cut_below_its_start_begins_anew_there)
{
    struct scene scene;
    set_up(&scene, 0);
    scene.log.start_offset = 7;
    damage(&scene, 0, FLAW_CHECKSUM, true);
    assert_predicts(&scene, FATE_DROPPED, 7);
    assert_true(scene.facts[0].empties_log);
}

TEST(test_no_end_is_predicted_past_a_read_error_or_beside_a_broker)
{
    struct scene scene;
    set_up(&scene, 0);
    damage(&scene, 1, FLAW_CHECKSUM, true);
    scene.log.is_live = true;
    assert_predicts(&scene, FATE_SERVED, NOT_KNOWN);
    scene.log.is_live = false;
    scene.files[0].walk.error = 5;
    assert_predicts(&scene, FATE_DROPPED, NOT_KNOWN);
}
