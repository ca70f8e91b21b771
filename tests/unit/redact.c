#include "harness.h"

#include <kwarden/redact.h>

/* Every secret here has this in it, or is a number. */
#define SECRET "Zq7"

struct row {
    const char *text, *shown;
};

typedef void (*redaction)(struct redactor *redactor, struct span text, struct buffer *out);

static void done(void *redactor)
{
    redactor_done(redactor);
}

static struct redactor *new_redactor(void)
{
    return scratch_object(sizeof(struct redactor), done);
}

/* Without its last line end. */
static const char *redacted(struct redactor *redactor, redaction redact, const char *text)
{
    struct buffer out = {0};
    redact(redactor, span_of(text), &out);
    if (out.size > 0 && out.data[out.size - 1] == '\n')
        out.data[--out.size] = '\0';
    return pool_adopt(scratch, buffer_take(&out));
}

/* A row without `shown` must stay as it is. */
static void check_rows(redaction redact, const struct row *rows, size_t count)
{
    size_t wrong = 0;
    for (const struct row *row = rows; row < rows + count; row++) {
        const char *shown = redacted(new_redactor(), redact, row->text);
        if (!text_equal(shown, row->shown ? row->shown : row->text)) {
            print_error("%s\n  became\n%s\n", row->text, shown);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static const char *blanked(struct redactor *redactor, const char *text)
{
    struct buffer out = {0};
    redactor_seal(redactor);
    redactor_blank(redactor, span_of(text), &out);
    return pool_adopt(scratch, buffer_take(&out));
}

TEST(a_setting_of_kafkas_is_shown_only_if_its_key_and_its_value_are_known_to_be_harmless)
{
    static const struct row rows[] = {
        {"log.dirs=/data/1/kafka,/data/2/kafka", NULL},
        {"advertised.listeners=SASL_SSL://k1.example.com:9093, B://[::1]:1", NULL},
        {"controller.quorum.voters=1@k1:9093,2@k2:9093", NULL},
        {"listener.name.ext.ssl.keystore.location=/etc/k.jks", NULL},
        {"delegation.token.max.lifetime.ms=604800000", NULL},
        {"ssl.key.password=${file:/etc/s.properties:pw}", NULL},
        {"num.partitions = 3  ", "num.partitions=3"},
        {"ssl.key.password=123456", "ssl.key.password=***"},
        {"delegation.token.secret.key=true", "delegation.token.secret.key=***"},
        {"SSL.KEY.PASSWORD:" SECRET, "SSL.KEY.PASSWORD=***"},
        {"listener.name.x.plain.sasl.jaas.config=M required \\\n user_a=\"" SECRET "\";\nnode.id=1",
         "listener.name.x.plain.sasl.jaas.config=***\n\nnode.id=1"},
        {"sasl.jaas.config=M required \\ \n password=\"" SECRET "\" \\\n x.y=z;\nzq.seven 1\nnode.id=1",
         "sasl.jaas.config=***\n***\n\n***\nnode.id=1"},
        {"ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nMII" SECRET "+/a\n" SECRET "==\n-----END PRIVATE KEY-----",
         "ssl.keystore.key=***\n***\n***\n***"},
        {"vendor.unlock=4711", "vendor.unlock=***"},
        {"rsm.config.storage.name=" SECRET, "rsm.config.storage.name=***"},
        {"config.providers.vault.param.auth=" SECRET, "config.providers.vault.param.auth=***"},
        {"#ssl.key.password=" SECRET "\n! " SECRET "\nnode.id=1", "\n\nnode.id=1"},
        {"log.dirs=/a # was " SECRET, "log.dirs=***"},
        {"log.dirs=/a\\\nssl.key.password:" SECRET, "log.dirs=***\n"},
        {"zookeeper.connect=me:" SECRET "@zk:2181", "zookeeper.connect=***"},
        {"sasl.oauthbearer.token.endpoint.url=https://me:" SECRET "@idp:8443/t?k=" SECRET,
         "sasl.oauthbearer.token.endpoint.url=https://idp:8443/***"},
        {"node.id=1\na=\\u12\nssl.key.password=" SECRET, "node.id=1\n***\n***"},
    };
    check_rows(redact_properties, rows, ARRAY_SIZE(rows));
}

static bool is_key(const char *name)
{
    return strstr(" interval url override controller_token_file ", pool_printf(scratch, " %s ", name)) != NULL;
}

static void redact_own(struct redactor *redactor, struct span text, struct buffer *out)
{
    redact_settings(redactor, text, is_key, out);
}

TEST(kwarden_conf_keeps_its_known_keys)
{
    static const struct row rows[] = {
        {"[agent]\ninterval = 10s\nspace.low = off", NULL},
        {"interval = 10s ; " SECRET "\n# url = " SECRET, "interval = 10s\n"},
        {"url = \"https://me:" SECRET "#x@host/\"", "url = ***"},
        {"url = https://hooks.example.com/" SECRET, "url = https://hooks.example.com/***"},
        {"override = ssl.key.password " SECRET, "override = ssl.key.password=***"},
        {"controller_token_file = " SECRET, "controller_token_file = ***"},
        {"password = " SECRET "\n" SECRET "==\n[" SECRET "]", "***\n***\n***"},
    };
    check_rows(redact_own, rows, ARRAY_SIZE(rows));
}

TEST(a_unit_keeps_its_limits_paths_and_java_options)
{
    static const struct row rows[] = {
        {"[Service]\nUser=kafka\nLimitNOFILE=100000\nEnvironmentFile=-/etc/default/kafka", NULL},
        {"Environment=\"KAFKA_HEAP_OPTS=-Xmx6g -XX:+UseG1GC -XX:MaxGCPauseMillis=20\" LOG_DIR=/var/log/k", NULL},
        {"ExecStart=/bin/sh -c '/opt/k/start.sh /etc/s.properties --override node.id=1 > /var/log/k.out 2>&1'", NULL},
        {"ExecStartPre=/bin/sh -c '\"$$0\" gate --unit \"$$1\" --observe; s=$$?; exit 0'", NULL},
        {"Environment=KAFKA_OPTS=-Djava.security.auth.login.config=/etc/jaas.conf", NULL},
        {"Environment=DB=" SECRET " KEY_PASSWORD=/1234 PIN=1234", "Environment=DB=*** KEY_PASSWORD=*** ***"},
        {"Environment=\"STORE_PASS=open the log\" JMX_PORT=9999",
         "Environment=\"STORE_PASS=*** *** ***\" JMX_PORT=9999"},
        {"Environment=TOKEN=$1234", "Environment=TOKEN=***"},
        {"Environment=TOKEN=\"1234\"", "Environment=TOKEN=\"***\""},
        {"Environment=KAFKA_OPTS=\"-Djavax.net.ssl.keyStorePassword=" SECRET " -Dx=1234 -Xss1m\"",
         "Environment=KAFKA_OPTS=\"-Djavax.net.ssl.keyStorePassword=*** -Dx=*** -Xss1m\""},
        {"ExecStart=/k s --override ssl.key.password=1234 \\\n# " SECRET "\n --override=a.secret=" SECRET "\nUser=k",
         "ExecStart=/k s --override ssl.key.password=***  --override=a.secret=***\n\n\nUser=k"},
        {"ExecStartPre=/f format -S 'SCRAM-SHA-256=[name=a,password=" SECRET "]'", "ExecStartPre=/f format -S '***'"},
        {"ExecStartPre=/get --password 1234 -p" SECRET " https://me:" SECRET "@vault/",
         "ExecStartPre=/get --password *** *** ***"},
        {"ExecStart=/java -javaagent:/a.jar=key=" SECRET, "ExecStart=/java ***"},
        {"SetCredential=store:" SECRET "\nStandardInputText=1234\n;" SECRET "\n" SECRET,
         "SetCredential=***\nStandardInputText=***\n\n***"},
    };
    check_rows(redact_unit, rows, ARRAY_SIZE(rows));
}

TEST(mounts_keep_their_flags_and_lose_their_logins)
{
    static const struct row rows[] = {
        {"36 25 8:17 / /data\\040a rw,noatime shared:1 - ext4 /dev/sdb1 rw,errors=remount-ro,stripe=4", NULL},
        {"UUID=0a-1b /data xfs defaults,nofail 0 2", NULL},
        {"//nas/a /m cifs ro,password=12,34,soft 0 0", "//nas/a /m cifs ro,password=*** 0 0"},
        {"//nas/a /m cifs user=me%" SECRET " 0 0 # " SECRET, "//nas/a /m cifs user=*** 0 0 "},
        {"mon:/ /m ceph name=a,secret=" SECRET "== 0 0", "mon:/ /m ceph name=***,secret=*** 0 0"},
        {"ftp://me:" SECRET "@host/ /m fuse ro 0 0", "***@host/ /m fuse ro 0 0"},
        {"#//nas/a /m cifs pass=" SECRET, ""},
    };
    check_rows(redact_mounts, rows, ARRAY_SIZE(rows));
}

#define ENTRY(level, message) "[2026-01-02 03:04:05,678] " level " " message " (kafka.log.UnifiedLog$)"
#define FRAME "\tat java.base/sun.nio.ch.FileChannelImpl.map(FileChannelImpl.java:1016)"

TEST(the_log_keeps_kafkas_own_words_and_nothing_that_it_quotes)
{
    static const struct row rows[] = {
        {ENTRY("INFO",
               "[LogLoader partition=__consumer_offsets-3, dir=/data/1] Recovering unflushed segment 12 in 5ms"),
         NULL},
        {"java.io.IOException: Map failed\n" FRAME
         "\nCaused by: java.lang.OutOfMemoryError: Java heap space\n\t... 9 more",
         NULL},
        {"java.nio.file.FileSystemException: /data/00000000000000000012.log: Too many open files", NULL},
        {"\tlog.retention.ms = null\n\tprocess.roles = [broker, controller]\n\tssl.key.password = [hidden]", NULL},
        {"\tssl.key.password = 1234\n5678\n\tvendor.x = 1234\n\tnode.id = 1",
         "\tssl.key.password = ***\n***\n\t*** = ***\n\tnode.id = 1"},
        {"org.apache.kafka.common.config.ConfigException: Invalid value the log 12 for configuration num.io.threads: "
         "Not a number",
         "org.apache.kafka.common.config.ConfigException: Invalid value *** for configuration num.io.threads: Not a "
         "number"},
        {"Line 4: expected [option key], found [admin-secret]", "Line 4: expected [option key], found [***"},
        {"java.lang.NumberFormatException: For input string: \"1234\"",
         "java.lang.NumberFormatException: For input string: ***"},
        {"java.lang.IllegalArgumentException: Value not specified for key 'open' in JAAS config",
         "java.lang.IllegalArgumentException: Value not specified for key ***"},
        {"java.lang.Error: bad {id=12,\nthe balance is 34}\n" FRAME, "java.lang.Error: bad ***\n***\n" FRAME},
        {"java.lang.Error: Jane Roe owes 1200 to jane@roe.example", "java.lang.Error: *** to ***"},
        {ENTRY("WARN", "Skipping ProducerRecord(topic=test, key=12, value=the end)"),
         ENTRY("WARN", "Skipping ProducerRecord(topic=test, key=***")},
        {ENTRY("WARN", "Got {\"id\": 12}"), ENTRY("WARN", "Got ***")},
        {ENTRY("WARN", "Got 4111111111111111 from " SECRET), ENTRY("WARN", "Got *** from ***")},
        {ENTRY("INFO", "Replayed UserScramCredentialRecord(name='test', salt=[1, 2], iterations=4096)"),
         ENTRY("INFO", "Replayed UserScramCredentialRecord(name='test', salt=***")},
        {ENTRY("INFO", "Got [1, 2, 3, 4, 5, 6, -7, 8, 9, 10, 11, 12]"), ENTRY("INFO", "Got ***")},
        {ENTRY("INFO", "Using password:1234 now"), ENTRY("INFO", "Using password:***")},
        {ENTRY("INFO", "Using password 1234"), ENTRY("INFO", "Using password ***")},
        {ENTRY("INFO", "Fetching https://test:1234@host/"), ENTRY("INFO", "Fetching ***")},
        {ENTRY("TRACE", "Completed request 12"), ENTRY("TRACE", "***")},
        {"Command Line: -Xmx1g -Djavax.net.ssl.keyStorePassword=1234 kafka.Kafka", "Command Line: -Xmx1g ***=***"},
        {"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq\n\x1b[2J\xff", "-----BEGIN PRIVATE KEY-----\n***\n***"},
    };
    check_rows(redact_log, rows, ARRAY_SIZE(rows));
}

TEST(the_log_may_have_the_names_that_the_bundle_shows_anyway)
{
    static const char line[] = ENTRY("INFO", "Created log for invoices-3 at k1.acme.example:9092");
    struct redactor *redactor = new_redactor();
    assert_string_equal(redacted(redactor, redact_log, line), ENTRY("INFO", "Created log for *** at ***"));

    redacted(redactor, redact_properties, "listeners=A://k1.acme.example:9092");
    redactor_allow(redactor, "d 0755 invoices-0");
    assert_string_equal(redacted(redactor, redact_log, line), line);
}

TEST(what_was_hidden_in_one_place_is_blanked_in_any_other)
{
    static const struct {
        redaction redact;
        const char *text, *secret;
    } rows[] = {
        {redact_properties, "ssl.key.password=admin-secret", "admin-secret"},
        {redact_properties, "ssl.key.password=gr\xc3\xbcn1", "gr\xc3\xbcn1"},
        {redact_properties, "ssl.key.password=a\\tb1", "a\\x09b1"},
        {redact_properties, "# ssl.key.password = 123456", "123456"},
        {redact_properties, "#   password=\"old one\";", "old one"},
        {redact_properties, "sasl.jaas.config=M required \\\n user_bob=\"bob pw\" password = 'x';", "bob pw"},
        {redact_properties, "ssl.keystore.key=-----BEGIN \\\n MIIEvQIBADANBgkqhkiG9w0B \\\n -----END",
         "MIIEvQIBADANBgkqhkiG9w0B"},
        {redact_properties, "vendor.handle=" SECRET "abcde", SECRET "abcde"},
        {redact_properties, "vendor.jdbc=jdbc:x://me:1234@db/a", "1234"},
        {redact_properties, "basic.auth.user.info=me:1234", "1234"},
        {redact_own, "url = http://me:1234@host", "1234"},
        {redact_unit, "Environment=\"KAFKA_OPTS=-Dx.password=1234\"", "1234"},
        {redact_unit, "#Environment=STORE_PASSWORD=1234", "1234"},
        {redact_mounts, "#//nas/a /m cifs password=1234 0 0", "1234"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct redactor *redactor = new_redactor();
        redacted(redactor, rows[i].redact, rows[i].text);
        assert_string_equal(blanked(redactor, pool_printf(scratch, "x%sy", rows[i].secret)), "x***y");
    }
}

TEST(secrets_that_overlap_leave_nothing_of_either)
{
    struct redactor *redactor = new_redactor();
    redactor_add_secret(redactor, "12345");
    redactor_add_secret(redactor, "45678\n");
    assert_string_equal(blanked(redactor, "0123456789 1234"), "0***9 1234");
}

TEST(a_common_word_or_a_path_is_not_blanked_everywhere)
{
    static const char text[] = "org.apache.kafka in /var/lib/kafka1 at broker1:9092";
    struct redactor *redactor = new_redactor();
    redacted(redactor, redact_properties,
             "ssl.key.password=kafka\nvendor.dir=/var/lib/kafka1\nvendor.to=broker1:9092\nlisteners=A://broker1:9092");
    assert_string_equal(blanked(redactor, text), text);
}

TEST(a_small_file_ends_at_the_first_line_that_is_not_of_its_format)
{
    static const struct {
        const char *name, *text;
    } sound[] = {
        {"meta.properties", "#\n#Thu Jan 02 03:04:05 UTC 2026\nnode.id=1\ncluster.id=b3JhY2xlLWNsdXN0ZXItMQ\n"},
        {"replication-offset-checkpoint", "0\n1\nmy.topic 3 1200\n"},
        {".kafka_cleanshutdown", "{\"version\":0,\"brokerEpoch\":12}\n"},
        {"quorum-state", "{\"clusterId\":\"\",\"leaderId\":1,\"votedId\":-1,\"currentVoters\":[{\"voterId\":1}]}\n"},
        {"leader-epoch-checkpoint", "0\n1\n4 1200\n"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(sound); i++) {
        cleanup(buffer_done) struct buffer out = {0};
        redact_small_file(sound[i].name, span_of(pool_printf(scratch, "%s" SECRET "\n1\n", sound[i].text)), &out);
        assert_string_equal(
            out.data, pool_printf(scratch, "%s*** 6 bytes, from a line that does not fit the format\n", sound[i].text));
    }
    assert_false(is_small_file("bootstrap.checkpoint") || is_small_file("00000000000000000009-0000000001.checkpoint"));
}
