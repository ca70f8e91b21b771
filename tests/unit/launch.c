#include "harness.h"

#include <kwarden/launch.h>

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a shell's script is one word, joined from START and the rest. */
#define START "/opt/kafka/bin/kafka-server-start.sh"

static void end_launch(void *launch)
{
    launch_done(launch);
}

static const char *home_of(struct pool *pool, const char *user)
{
    return pool_printf(pool, "/home/%s", user);
}

/* `variables` is the text of an EnvironmentFile=. The words are as systemd has them, before it expands them. */
static struct launch *follow(const char *variables, const char *const *words)
{
    struct launch *launch = scratch_object(sizeof(*launch), end_launch);
    cleanup(words_done) struct words expanded = {0};
    launch->working_dir = "/srv";
    launch->home_of = home_of;
    environment_parse_file(&launch->environment, variables);
    for (; *words; words++)
        environment_expand(&launch->environment, *words, &expanded);
    launch_follow(launch, &expanded);
    return launch;
}

#define FOLLOW(variables, ...) follow((variables), (const char *const[]){__VA_ARGS__, NULL})
#define SHELL(script) FOLLOW("", "/bin/sh", "-c", (script))

static const char *described(const struct launch *launch)
{
    const char *text = launch->properties ? launch->properties : "unknown";
    for (size_t i = 0; launch->properties && i < launch->overrides.all.count; i++)
        text = pool_printf(scratch, "%s|%s", text, launch->overrides.all.items[i]);
    return text;
}

#define assert_launch(launch, expected) assert_string_equal(described(launch), (expected))

TEST(test_the_config_and_overrides_follow_the_start_script)
{
    assert_launch(FOLLOW("", START, "/etc/k.properties"), "/etc/k.properties");
    assert_launch(FOLLOW("", START, "-daemon", "k", "--override", "a=b c", "--override=d=e"), "/srv/k|a=b c|d=e");
    assert_launch(FOLLOW("", "/usr/bin/numactl", "--interleave=all", "/usr/bin/kafka-server-start", "/k"), "/k");
    assert_launch(FOLLOW("", "/usr/bin/java", "-Xmx1g", "-cp", "/l/*", "kafka.Kafka", "/k"), "/k");
    assert_launch(FOLLOW("", START), "unknown");
}

TEST(test_other_programs_of_kafka_start_no_node)
{
    assert_int_equal(FOLLOW("", "/opt/kafka/bin/zookeeper-server-start.sh", "/z")->starts, 0);
    assert_int_equal(FOLLOW("", "/opt/kafka/bin/connect-distributed.sh", "/c")->starts, 0);
    assert_int_equal(SHELL("java -Dkafka.Kafka=1 kafka.KafkaExporter /k")->starts, 0);
}

TEST(test_systemd_splits_a_lone_variable_and_not_one_in_braces)
{
    const char *variables = "DIR=/etc/my kafka\nMORE=\"--override a=1 --override 'b=2 3'\"\n";
    assert_launch(FOLLOW(variables, START, "${DIR}/k", "$MORE", "$UNSET"), "/etc/my kafka/k|a=1|b=2 3");
    assert_launch(FOLLOW("", START, "/k$$"), "/k$");
}

TEST(test_environment_files_are_read_as_systemd_reads_them)
{
    const char *variables =
        "# A=no\n; A=no\r\n A = /a \\\nb  \r\nB='/x y' \nC=\"/q\\\"\\n\"\nD=/d # e\nexport E=/e\nA2";
    assert_launch(FOLLOW(variables, START, "${A}"), "/a b");
    assert_launch(FOLLOW(variables, START, "${B}"), "/x y");
    assert_launch(FOLLOW(variables, START, "${C}"), "/q\"\\n");
    assert_launch(FOLLOW(variables, START, "${D}"), "/d # e");
    assert_launch(FOLLOW(variables, START, "${E}"), "unknown");
}

TEST(test_a_shell_is_followed_through_quotes_redirections_and_variables)
{
    assert_launch(SHELL(START " /k > /var/log/kafka.log 2>&1"), "/k");
    assert_launch(SHELL("exec >/log; nohup " START " '/a b'/k --override \"x=y z\"&>/log &"), "/a b/k|x=y z");
    assert_launch(SHELL("cd /opt/kafka && exec bin/kafka-server-start.sh config/k"), "/opt/kafka/config/k");
    assert_launch(SHELL("export D=/d; E=$D/e; " START " $E/${F:-k} # --override a=b"), "/d/e/k");
    assert_launch(FOLLOW("O=--override a=b", "/bin/bash", "-ec", START " /k $O"), "/k|a=b");
    assert_launch(FOLLOW("", "/usr/bin/env", "C=/k", "sh", "-c", START " $C"), "/k");
}

TEST(test_a_config_that_only_running_the_shell_would_tell_is_not_guessed)
{
    assert_launch(SHELL(START " $(cat /which)"), "unknown");
    assert_launch(SHELL(START " /etc/`hostname`.properties"), "unknown");
    assert_launch(SHELL(START " /etc/$HOSTNAME.properties"), "unknown");
    assert_launch(SHELL(START " /etc/*.properties"), "unknown");
    assert_launch(SHELL(START " ~/k"), "unknown");
    assert_launch(SHELL("C=/k; . /etc/default/kafka; " START " $C"), "unknown");
    assert_launch(SHELL(". /etc/default/kafka; " START " /k $MORE"), "unknown");
    assert_launch(SHELL("C=/a; if [ -e /b ]; then C=/b; fi; " START " $C"), "unknown");
    assert_launch(SHELL("C=/a; [ -e /b ] && C=/b; " START " $C"), "unknown");
    assert_launch(SHELL(START " /a || " START " /b"), "unknown");
    assert_launch(SHELL("cd $(dirname /x); " START " k"), "unknown");
}

TEST(test_a_variable_that_the_shell_sets_in_passing_is_not_taken_for_empty)
{
    assert_launch(SHELL(": ${D:=/etc/kafka}; " START " $D/k"), "unknown");
    assert_launch(SHELL(": \"$${D=/etc/kafka}\"; " START " $D/k"), "unknown");
    assert_launch(SHELL("readonly D=/etc/kafka; " START " $D/k"), "unknown");
    assert_launch(FOLLOW("", "/usr/bin/env", "-i", "D=/etc/kafka", "sh", "-c", START " $D/k"), "unknown");
    assert_launch(FOLLOW("", "/usr/bin/env", "-u", "X", START, "/k"), "/k");
}

TEST(test_a_change_of_directory_is_never_overlooked)
{
    assert_launch(FOLLOW("", "/usr/bin/env", "-C", "/opt/kafka", START, "k"), "unknown");
    assert_launch(FOLLOW("", "/usr/bin/sudo", "-u", "kafka", "--chdir=/opt/kafka", START, "k"), "unknown");
    assert_launch(SHELL("cd -P /opt/kafka; " START " k"), "unknown");
    assert_launch(SHELL("pushd /opt/kafka; " START " k"), "unknown");
    assert_launch(SHELL("{ cd /opt/kafka; " START " k; } >/log"), "unknown");
    assert_launch(FOLLOW("", "/usr/bin/numactl", "-C", "0-3", START, "k"), "/srv/k");
}

TEST(test_a_word_that_is_not_understood_is_neither_the_config_nor_skipped)
{
    assert_launch(FOLLOW("", "/sbin/start-stop-daemon", "--start", "--exec", START, "--", "/k"), "unknown");
    assert_launch(FOLLOW("", START, "/k", "-override", "log.dirs=/d"), "unknown");
}

TEST(test_a_computed_override_keeps_its_key)
{
    assert_launch(SHELL(START " /k --override node.id=$(cat /id)"), "/k|node.id=" UNKNOWN_PART);
}

TEST(test_a_path_in_a_container_is_not_one_of_the_host)
{
    assert_launch(FOLLOW("", "/usr/bin/docker", "run", "-v", "/a:/b", "image", START, "/k"), "unknown");
    assert_launch(FOLLOW("", "/usr/bin/podman", "run", "image", "sh", "-c", "true; " START " /k"), "unknown");
    assert_launch(SHELL("exec chroot /jail " START " /k"), "unknown");
    assert_launch(SHELL("docker start exporter; " START " /k"), "/k");
}

TEST(test_a_switch_of_user_is_seen)
{
    assert_string_equal(FOLLOW("", "/bin/su", "-", "kafka", "-c", START " /k")->user, "kafka");
    assert_string_equal(FOLLOW("", "/bin/su", "-s", "/bin/sh", "-c", START " /k", "kafka")->user, "kafka");
    assert_string_equal(FOLLOW("", "/sbin/runuser", "-u", "kafka", "--", START, "/k")->user, "kafka");
    assert_string_equal(SHELL("sudo -E -u kafka " START " /k")->user, "kafka");
    assert_launch(FOLLOW("", "/bin/su", "kafka", "-c", START " /k"), "/k");
    assert_null(SHELL(START " /k")->user);
}

TEST(test_a_login_starts_in_the_users_home)
{
    assert_launch(FOLLOW("", "/bin/su", "-", "kafka", "-c", "kafka-server-start k"), "/home/kafka/k");
    assert_launch(SHELL("sudo -iu kafka kafka-server-start k"), "/home/kafka/k");
    assert_launch(FOLLOW("", "/bin/su", "kafka", "-c", "kafka-server-start k"), "/srv/k");
}

TEST(test_steps_before_the_start_are_told_apart)
{
    const struct launch *formatting = SHELL("kafka-storage.sh format -g -c /k && " START " /k");
    assert_true(formatting->formats && !formatting->prepares);
    assert_true(SHELL("sed -i s/a/b/ /k; " START " /k")->prepares);
    assert_false(SHELL("set -e; umask 027; A=b; " START " /k | logger")->prepares);
    assert_true(SHELL("ulimit -n 100000; " START " /k")->sets_limits);
}

TEST(test_an_unknown_program_that_is_handed_the_start_may_prepare_for_it)
{
    assert_true(FOLLOW("", "/srv/entrypoint.sh", START, "/k")->prepares);
    assert_true(FOLLOW("", "/usr/bin/nohup", "/srv/render", START, "/k")->prepares);
    assert_true(FOLLOW("", "/srv/render", "sh", "-c", START " /k")->prepares);
    assert_true(SHELL("A=b render " START " /k")->prepares);
    assert_true(SHELL("exec $(cat /wrapper) " START " /k")->prepares);

    assert_false(FOLLOW("", START, "/k")->prepares);
    assert_false(FOLLOW("", "/usr/bin/env", "LOG_DIR=/l", "/usr/bin/numactl", "-C", "0-3", START, "/k")->prepares);
    assert_false(FOLLOW("", "/bin/su", "-s", "/bin/sh", "kafka", "-c", "exec " START " /k")->prepares);
    assert_false(FOLLOW("", "/usr/bin/java", "-cp", "/l/*", "kafka.Kafka", "/k")->prepares);
    assert_false(SHELL(START " /k & /srv/notify sh -c true")->prepares);
}

TEST(test_a_script_is_plain_only_if_it_does_nothing_but_start_the_node)
{
    assert_true(launch_script_only_starts(
        "#!/bin/sh\n# sed\nset -e\n. /env\nexport A=b\nexec $HOME/kafka-server-start \"$@\"\n"));

    assert_false(launch_script_only_starts("#!/bin/sh\nenvsubst </t >/k\nexec " START " /k\n"));
    assert_false(launch_script_only_starts("#!/bin/sh\nif [ -e /l ]; then chown -R kafka /d; fi\n" START " /k\n"));
    assert_false(launch_script_only_starts("#!/bin/sh\nsudo -u kafka " START " /k\n"));
    assert_false(launch_script_only_starts("#!/bin/sh\nulimit -n 100000\n" START " /k\n"));
    assert_false(launch_script_only_starts("#!/bin/sh\nexec /srv/another-script\n"));
    assert_false(launch_script_only_starts("#!/usr/bin/python3\nimport os\nos.system('" START " /k')\n"));
    assert_false(launch_script_only_starts(""));
}

TEST(test_the_jars_are_looked_for_where_the_command_looks)
{
    assert_string_equal(FOLLOW("", START, "/k")->libs, "/opt/kafka/bin/../libs:/opt/kafka/bin/../share/java/kafka");
    assert_string_equal(FOLLOW("", "/bin/java", "-cp", "/l/a.jar:/l/b.jar:m/*", "kafka.Kafka", "/k")->libs,
                        "/l:/srv/m");
}

TEST(test_the_file_that_a_shell_sends_kafkas_output_to_is_known)
{
    assert_string_equal(SHELL(START " s.properties > kafka.log 2>&1")->output, "/srv/kafka.log");
    assert_string_equal(SHELL("date >/tmp/d; exec " START " s.properties >>/var/out 2>/var/err")->output, "/var/err");
    assert_string_equal(SHELL(START " s.properties &>/var/all </dev/null; date >/tmp/d")->output, "/var/all");
    assert_null(SHELL(START " s.properties >/dev/null 2>&1")->output);
    assert_null(SHELL(START " s.properties >/var/log/$(date +%F).log")->output);
}
/* NOLINTEND(bugprone-suspicious-missing-comma) */
