#include "worker/channel.h"
#include "harness.h"

#include <kwarden/io.h>
#include <kwarden/node_facts.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct link {
    int ends[2];
    struct channel_writer writer;
    struct channel_reader reader;
    const char *received;
    bool refuse;
};

static void link_done(void *object)
{
    struct link *link = object;
    close_fd(&link->ends[0]);
    close_fd(&link->ends[1]);
    buffer_done(&link->writer.pending);
    buffer_done(&link->reader.unread);
}

static struct link *new_link(void)
{
    struct link *link = scratch_object(sizeof(*link), link_done);
    assert_int_equal(pipe2(link->ends, O_NONBLOCK), 0);
    channel_writer_init(&link->writer, link->ends[1], &dir_table);
    link->received = "";
    return link;
}

static bool record(void *context, unsigned type, const void *data, size_t size)
{
    struct link *link = context;
    link->received = pool_printf(scratch, "%s%s<%s>", link->received, type == FACT_STEP ? "step" : "",
                                 text_of((struct span){data, size}));
    return !link->refuse;
}

static void send_text(struct link *link, unsigned type, const char *text)
{
    link->writer.sink.send(&link->writer.sink, type, text, strlen(text));
}

static int receive(struct link *link)
{
    return channel_read(&link->reader, link->ends[0], record, link);
}

TEST(test_partitions_wait_in_the_channel_until_any_other_fact_is_sent)
{
    struct link *link = new_link();
    send_text(link, FACT_PARTITION, "t-0");
    assert_int_equal(receive(link), 1);
    assert_string_equal(link->received, "");

    send_text(link, FACT_STEP, "a");
    assert_int_equal(receive(link), 1);
    assert_string_equal(link->received, "<t-0>step<a>");
}

TEST(test_finishing_sends_what_was_waiting)
{
    struct link *link = new_link();
    send_text(link, FACT_PARTITION, "t-0");
    channel_writer_finish(&link->writer);
    assert_int_equal(receive(link), 1);
    assert_string_equal(link->received, "<t-0>");
    assert_true(link->reader.finished);
}

TEST(test_a_message_that_trickles_in_is_handed_over_once_and_whole)
{
    struct link *source = new_link(), *link = new_link();
    send_text(source, FACT_STEP, "abc");
    for (char byte; read(source->ends[0], &byte, 1) == 1;) {
        assert_string_equal(link->received, "");
        assert_int_equal(write_all(link->ends[1], &byte, 1), 0);
        assert_int_equal(receive(link), 1);
    }
    assert_string_equal(link->received, "step<abc>");
}

TEST(test_a_pipe_that_just_closes_is_not_finished)
{
    struct link *link = new_link();
    close_fd(&link->ends[1]);
    assert_int_equal(receive(link), 0);
    assert_false(link->reader.finished);
}

TEST(test_an_oversized_message_is_refused_by_its_header)
{
    struct link *link = new_link();
    uint32_t header[] = {FACT_STEP, FACT_MAX_BYTES + 1};
    assert_int_equal(write_all(link->ends[1], header, sizeof(header)), 0);
    assert_int_equal(receive(link), -EPROTO);
}

TEST(test_a_refused_message_ends_the_reading)
{
    struct link *link = new_link();
    link->refuse = true;
    send_text(link, FACT_STEP, "a");
    send_text(link, FACT_STEP, "b");
    assert_int_equal(receive(link), -EPROTO);
    assert_string_equal(link->received, "step<a>");
}
