/* The states that a stand-in cannot be brought into on demand. */
#include "harness.h"

#include <kwarden/broker.h>

#include <errno.h>
#include <signal.h>

#define PID 77
#define GRACE_S 600

struct scene {
    struct snapshot *snapshot;
    struct broker_fact fact;
    struct broker_memory memory;
    struct report report;
    int64_t now_s;
    bool is_recovering, has_stalled;
};

static void scene_done(struct scene *scene)
{
    report_done(&scene->report);
    snapshot_free(&scene->snapshot);
}

static struct scene scene_of(struct broker_fact fact)
{
    struct scene scene = {snapshot_new(), fact, .now_s = 1000};
    scene.snapshot->config.settings[SETTING_LOG_DIRS].value = xstrdup("/data");
    scene.snapshot->config.settings[SETTING_ZOOKEEPER_CONNECT].value = xstrdup("zookeeper");
    scene.snapshot->config.file.reading = reading_of(0);
    snapshot_resolve(scene.snapshot, "/");
    scene.snapshot->dirs[0].lock = (struct lock_fact){reading_of(0), .held = fact.had_lock, .pid = fact.pid};
    return scene;
}

static struct scene silent(struct symptoms symptoms)
{
    symptoms.are_known = true;
    symptoms.age_s = GRACE_S;
    return scene_of(
        (struct broker_fact){true, PID, .listener = {.answer = LISTENER_SILENT, .port = 9092}, .symptoms = symptoms});
}

static struct scene ended(struct unit_state unit)
{
    unit.reading = reading_of(0);
    return scene_of((struct broker_fact){.unit = unit});
}

static const struct finding *look_after(struct scene *scene, int64_t seconds, enum broker_state expected)
{
    report_done(&scene->report);
    scene->now_s += seconds;
    scene->report.is_recovering = scene->is_recovering;
    if (scene->has_stalled)
        ARRAY_PUSH(scene->report.dirs, (struct report_dir){.recovery.state = RECOVERY_STALLED});
    struct broker_input input = {scene->snapshot,         "node", 10, GRACE_S, scene->now_s, scene->now_s,
                                 .memory = &scene->memory};
    broker_judge(&scene->fact, &input, &scene->report);
    assert_int_equal(scene->report.broker_state, expected);
    return scene->report.findings.count > 0 ? scene->report.findings.items[0] : NULL;
}

TEST(test_each_sign_of_the_host_is_named_with_its_own_fix)
{
    static const struct {
        struct symptoms symptoms;
        const char *sign, *fix;
    } cases[] = {
        {{.suspension = SUSPENDED_BY_DEBUGGER}, "debugger", "TracerPid"},
        {{.suspension = SUSPENDED_BY_FREEZER}, "cgroup is frozen", "thaw"},
        {{.collecting_percent = 95}, "95% of its processor time", "-Xmx"},
        {{.collecting_percent = 30, .memory_wait_percent = 5}, "no cause", "jstack"},
        {{.stuck_threads = 3, .stuck_file = "/var/log/kafka/gc.log"}, "3 threads stuck on /var/log", "Check that disk"},
        {{.stuck_threads = 3, .memory_wait_percent = 60, .swapped_bytes = 1 << 30}, "in swap", "Free memory"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        cleanup(scene_done) struct scene scene = silent(cases[i].symptoms);
        const struct finding *finding = look_after(&scene, 0, BROKER_UNRESPONSIVE);
        assert_non_null(strstr(finding->message, cases[i].sign));
        assert_non_null(strstr(finding->remedy, cases[i].fix));
    }
}

TEST(test_a_thread_whose_call_is_hidden_is_stuck_where_kwarden_is)
{
    cleanup(scene_done) struct scene scene = silent((struct symptoms){.stuck_threads = 1});
    assert_non_null(strstr(look_after(&scene, 0, BROKER_UNRESPONSIVE)->message, "most likely on a disk"));
    scene.snapshot->dirs[0].job.state = JOB_HUNG;
    assert_non_null(strstr(look_after(&scene, 0, BROKER_UNRESPONSIVE)->message, "the disk of /data"));
}

TEST(test_a_recovery_is_never_overdue_and_the_start_after_it_has_its_own_time)
{
    cleanup(scene_done) struct scene scene = silent((struct symptoms){0});
    scene.is_recovering = true;
    look_after(&scene, 0, BROKER_RECOVERING);
    assert_int_equal(look_after(&scene, 86400, BROKER_RECOVERING)->severity, SEVERITY_WARNING);
    assert_int_equal(scene.memory.planned_until, 0);

    scene.is_recovering = false;
    scene.fact.listener.answer = LISTENER_CLOSED;
    assert_int_equal(look_after(&scene, 1, BROKER_STARTING)->severity, SEVERITY_WARNING);
    assert_int_equal(look_after(&scene, GRACE_S, BROKER_STARTING)->severity, SEVERITY_CRITICAL);
}

TEST(test_a_recovery_that_is_killed_again_and_again_becomes_overdue)
{
    cleanup(scene_done) struct scene scene = silent((struct symptoms){0});
    scene.is_recovering = true;
    look_after(&scene, 0, BROKER_RECOVERING);
    assert_int_equal(look_after(&scene, GRACE_S, BROKER_RECOVERING)->severity, SEVERITY_WARNING);

    scene.snapshot->dirs[0].lock.pid = ++scene.fact.pid;
    assert_int_equal(look_after(&scene, 1, BROKER_RECOVERING)->severity, SEVERITY_CRITICAL);
}

TEST(test_a_recovery_that_stands_still_becomes_overdue)
{
    cleanup(scene_done) struct scene scene = silent((struct symptoms){0});
    scene.is_recovering = scene.has_stalled = true;
    assert_int_equal(look_after(&scene, 0, BROKER_RECOVERING)->severity, SEVERITY_WARNING);
    assert_int_equal(look_after(&scene, GRACE_S, BROKER_RECOVERING)->severity, SEVERITY_CRITICAL);
}

TEST(test_a_closed_port_of_a_config_that_was_edited_since_the_start_says_nothing)
{
    cleanup(scene_done) struct scene scene = scene_of(
        (struct broker_fact){true, PID, .config_is_newer = true, .listener = {.answer = LISTENER_CLOSED, .port = 1}});
    assert_null(look_after(&scene, 0, BROKER_NOT_KNOWN));

    /* An edit does not end the finding about a start that was seen to be stuck. */
    scene.fact.config_is_newer = false;
    look_after(&scene, 0, BROKER_STARTING);
    scene.fact.config_is_newer = true;
    look_after(&scene, 0, BROKER_STARTING);
}

TEST(test_an_end_that_leaves_no_sign_is_no_planned_restart)
{
    cleanup(scene_done) struct scene scene = scene_of((struct broker_fact){0});
    assert_int_equal(look_after(&scene, 0, BROKER_STOPPED)->severity, SEVERITY_WARNING);
    assert_int_equal(scene.memory.planned_until, 0);
}

TEST(test_a_start_that_systemd_has_timed_out_is_a_failure)
{
    cleanup(scene_done) struct scene scene =
        ended((struct unit_state){.active = "failed", .result = "timeout", .status = 128 + SIGTERM});
    assert_int_equal(look_after(&scene, 0, BROKER_STOPPED)->severity, SEVERITY_CRITICAL);
}

TEST(test_a_unit_that_has_failed_only_by_the_status_of_sigterm_was_stopped_on_purpose)
{
    cleanup(scene_done) struct scene asked =
        ended((struct unit_state){.active = "failed", .result = "exit-code", .status = 128 + SIGTERM});
    assert_int_equal(look_after(&asked, 0, BROKER_STOPPED)->severity, SEVERITY_WARNING);
    assert_int_equal(asked.memory.planned_until, asked.now_s + GRACE_S);

    cleanup(scene_done) struct scene killed = ended((struct unit_state){
        .active = "activating", .sub = "auto-restart", .result = "signal", .was_killed = true, .status = SIGKILL});
    assert_int_equal(look_after(&killed, 0, BROKER_STOPPED)->severity, SEVERITY_CRITICAL);
    assert_int_equal(killed.memory.planned_until, 0);
}

TEST(test_a_broker_that_answers_serves_though_its_dirs_have_left_the_config)
{
    cleanup(scene_done) struct scene scene =
        scene_of((struct broker_fact){.pid = PID, .listener = {.answer = LISTENER_ANSWERS}});
    assert_null(look_after(&scene, 0, BROKER_SERVING));
}

TEST(test_a_node_whose_locks_may_not_be_seen_is_not_called_stopped)
{
    cleanup(scene_done) struct scene scene = scene_of((struct broker_fact){0});
    scene.snapshot->dirs[0].lock.reading = reading_of(-EACCES);
    assert_null(look_after(&scene, 0, BROKER_NOT_KNOWN));
}
