#include "harness.h"

#include "format/log4j.h"

static const char *find(const void *context, const char *name, bool is_variable)
{
    (void)context;
    if (text_equal(name, is_variable ? "LOGS" : "kafka.logs.dir"))
        return is_variable ? "/env" : "/logs";
    return NULL;
}

static const char *server_log(const char *name, const char *text)
{
    const char *path = log4j_server_log(scratch, name, text, (struct log4j_lookup){find, NULL});
    return path ? path : "none";
}

TEST(test_log4j_1_names_the_file_of_the_root_logger)
{
    assert_string_equal(server_log("log4j.properties", "log4j.appender.states.File=${kafka.logs.dir}/states.log\n"
                                                       "log4j.rootLogger=INFO, stdout, main \r\n"
                                                       "log4j.logger.state.change.logger=INFO, states\n"
                                                       "leaf=broker\n"
                                                       "log4j.appender.main.file = ${kafka.logs.dir}/${leaf}.log \n"),
                        "/logs/broker.log");
}

TEST(test_the_logger_of_kafka_comes_before_the_root_logger)
{
    assert_string_equal(server_log("log4j.properties", "log4j.rootLogger=WARN,rest\nlog4j.appender.rest.File=/rest\n"
                                                       "log4j.logger.kafka=INFO,own\nlog4j.appender.own.File=/own\n"),
                        "/own");
}

TEST(test_log4j_2_is_read_as_properties)
{
    assert_string_equal(server_log("log4j2.properties", "property.dir=${env:LOGS}/sub\n"
                                                        "appender.a.name=Other\nappender.a.fileName=/other\n"
                                                        "appender.b.fileName=${dir}/b.log\nappender.b.name=Main\n"
                                                        "rootLogger.appenderRef.x.ref=Main\n"),
                        "/env/sub/b.log");
}

TEST(test_log4j_2_is_read_as_yaml)
{
    assert_string_equal(server_log("log4j2.yaml", "# fileName: /comment\n"
                                                  "Configuration:\n"
                                                  "  Properties:\n"
                                                  "    Property:\n"
                                                  "      - name: \"kafka.logs.dir\"\n"
                                                  "        value: \".\"\n"
                                                  "  Appenders:\n"
                                                  "    Console:\n"
                                                  "      name: Screen\n"
                                                  "    RollingFile:\n"
                                                  "      - name: Requests\n"
                                                  "        fileName: /requests.log\n"
                                                  "      - name: Main # The one.\n"
                                                  "        PatternLayout:\n"
                                                  "          pattern: '[%d] %m'\n"
                                                  "        fileName: ${sys:kafka.logs.dir}/my-server.log\n"
                                                  "  Loggers:\n"
                                                  "    Logger:\n"
                                                  "      - name: kafka.request.logger\n"
                                                  "        AppenderRef:\n"
                                                  "          ref: Requests\n"
                                                  "    Root:\n"
                                                  "      AppenderRef:\n"
                                                  "        - ref: Screen\n"
                                                  "        - ref: Main\n"),
                        "/logs/my-server.log");
}

TEST(test_log4j_2_is_read_as_xml_and_as_json)
{
    assert_string_equal(server_log("log4j2.xml",
                                   "<?xml version=\"1.0\"?><Configuration><Properties>\n"
                                   "<Property name=\"dir\">${sys:unset:-/var/log}</Property></Properties>\n"
                                   "<Appenders><!-- <File name=\"Main\" fileName=\"/old\"/> -->\n"
                                   "<RollingFile fileName='${dir}/x.log'\n name=\"Main\"><Policies/></RollingFile>\n"
                                   "<File name=\"Gc\" fileName=\"/gc\"/></Appenders><Loggers>\n"
                                   "<Logger name=\"gc\"><AppenderRef ref=\"Gc\"/></Logger>\n"
                                   "<Root level=\"info\"><AppenderRef ref=\"Main\"/></Root></Loggers></Configuration>"),
                        "/var/log/x.log");
    assert_string_equal(server_log("log4j2.json", "{\"configuration\": {\"appenders\": {\"File\": {\"name\": \"F\", "
                                                  "\"fileName\": \"/j.log\"}}, \"loggers\": {\"root\": "
                                                  "{\"AppenderRef\": {\"ref\": \"F\"}}}}}"),
                        "/j.log");
}

TEST(test_a_file_that_cannot_be_told_is_not_guessed)
{
    assert_string_equal(server_log("a.properties", "log4j.rootLogger=INFO,stdout\n"), "none");
    assert_string_equal(server_log("a.properties", "log4j.rootLogger=INFO,a\nlog4j.appender.a.File=${x}/s\n"), "none");
    assert_string_equal(server_log("a.properties", "x=${x}\nlog4j.rootLogger=,a\nlog4j.appender.a.File=${x}\n"),
                        "none");
}
