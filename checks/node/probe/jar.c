/* Learns Kafka's version from the name of its jar. */
#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>

#include <fcntl.h>
#include <stdlib.h>

/* Seen from the config's directory: Apache's config/ and config/kraft/, and Confluent's etc/kafka/ in either form. */
static const char *const jar_dirs[] = {
    "../libs",
    "../../libs",
    "../../share/java/kafka",
    "../../usr/share/java/kafka",
    "../../../share/java/kafka",
    "../../../usr/share/java/kafka",
};

#define MAX_ENTRIES 10000

static void look_in(const char *path, struct jar_fact *jar)
{
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, path);
    const struct dirent *entry;
    for (size_t count = 0; dir && count < MAX_ENTRIES && (entry = next_entry(dir)); count++) {
        struct kafka_version version = {0};
        if (!kafka_version_from_jar(entry->d_name, &version))
            continue;

        jar->ambiguous |= jar->version.text[0] && !text_equal(jar->version.text, version.text);
        jar->version = version;
    }
}

void probe_jar(const struct config_job *job, struct fact_sink *sink)
{
    cleanup(pool_done) struct pool pool = {0};
    struct jar_fact jar = {0};

    probe_step(sink, "looking for Kafka's jar");
    char *rest = NULL, *libs = pool_printf(&pool, "%s", job->libs ? job->libs : "");
    for (const char *dir = strtok_r(libs, ":", &rest); dir; dir = strtok_r(NULL, ":", &rest))
        look_in(dir, &jar);
    if (jar.version.text[0] && !jar.ambiguous) {
        FACT_SEND(sink, FACT_JAR, &jar);
        return;
    }

    const char *home = getenv("KAFKA_HOME");
    if (home && *home)
        look_in(path_join(&pool, home, "libs"), &jar);

    /* The nearest wins: a tarball under /opt must not be taken for a package under /usr. */
    struct jar_fact beside = {0};
    for (size_t i = 0; i < ARRAY_SIZE(jar_dirs) && !beside.version.text[0]; i++) {
        const char *config_dir = path_parent(&pool, job->path);
        if (!strstr(jar_dirs[i], "share") || strstr(job->path, "etc/kafka/"))
            look_in(path_join(&pool, config_dir, jar_dirs[i]), &beside);
    }

    if (beside.version.text[0]) {
        beside.ambiguous |=
            jar.ambiguous || (jar.version.text[0] && !text_equal(jar.version.text, beside.version.text));
        jar = beside;
    }
    if (jar.ambiguous)
        jar.version = (struct kafka_version){0};
    FACT_SEND(sink, FACT_JAR, &jar);
}
