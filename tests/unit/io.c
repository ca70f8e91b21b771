#include "harness.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_result(const char *path, size_t max_bytes)
{
    cleanup(buffer_done) struct buffer text = {0};
    return read_bounded(AT_FDCWD, path, max_bytes, &text);
}

TEST(test_a_read_replaces_the_buffer_with_the_whole_file)
{
    cleanup(buffer_done) struct buffer text = {0};
    buffer_append_text(&text, "earlier");
    assert_int_equal(read_bounded(AT_FDCWD, scratch_file("f", BYTES("a\0b")), 3, &text), 0);
    assert_int_equal(text.size, 3);
    assert_memory_equal(text.data, "a\0b", 4);

    cleanup(close_fd) int fd = open_regular(AT_FDCWD, scratch_file("f", BYTES("xy")));
    assert_int_equal(read_open(fd, 3, 3, &text), 0);
    assert_string_equal(text.data, "xy");
}

TEST(test_a_file_over_the_bound_is_refused)
{
    const char *path = scratch_file("f", BYTES("abcd"));
    assert_int_equal(read_result(path, 3), -EFBIG);
    assert_int_equal(truncate(path, (off_t)10 << 30), 0);
    assert_int_equal(read_result(path, 1 << 20), -EFBIG);
}

TEST(test_the_bound_holds_for_a_file_that_claims_to_be_empty)
{
    assert_int_equal(read_result("/proc/self/status", 1 << 20), 0);
    assert_int_equal(read_result("/proc/self/status", 10), -EFBIG);
}

TEST(test_what_is_no_regular_file_is_refused_without_waiting)
{
    assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
    assert_int_equal(symlink("loop", scratch_path("loop")), 0);
    assert_int_equal(read_result(scratch_path("fifo"), 9), -ERROR_IS_FIFO);
    assert_int_equal(read_result(scratch_path("loop"), 9), -ELOOP);
    assert_int_equal(read_result(scratch_path("absent"), 9), -ENOENT);
    assert_int_equal(read_result(scratch_path("."), 9), -EISDIR);
    assert_int_equal(read_result("/dev/null", 9), -ERROR_IS_DEVICE);
}

TEST(test_a_number_is_read_only_from_the_start_of_a_file)
{
    uint64_t number = 0;
    assert_int_equal(read_number(AT_FDCWD, scratch_file("f", BYTES("65530\n")), &number), 0);
    assert_int_equal(read_number(AT_FDCWD, scratch_file("f", BYTES("-1")), &number), -EINVAL);
    assert_int_equal(read_number(AT_FDCWD, scratch_file("f", BYTES("")), &number), -EINVAL);
    assert_int_equal(number, 65530);
}

TEST(test_a_positioned_read_is_short_at_the_end_of_the_file)
{
    char data[8] = {0};
    cleanup(close_fd) int fd = open_regular(AT_FDCWD, scratch_file("f", BYTES("abcde")));
    assert_int_equal(read_at(fd, data, 7, 3), 2);
    assert_string_equal(data, "de");
    assert_int_equal(write_all(fd, "x", 1), -EBADF);
}

TEST(test_a_listing_leaves_out_the_dot_entries)
{
    scratch_file(".lock", BYTES(""));
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, scratch_path("."));
    assert_string_equal(next_entry(dir)->d_name, ".lock");
    assert_null(next_entry(dir));
    assert_int_equal(errno, 0);
}

TEST(test_our_own_shortages_are_not_blamed_on_the_storage)
{
    assert_true(error_blames_storage(EIO));
    assert_true(error_blames_storage(EUCLEAN));
    assert_false(error_blames_storage(EMFILE));
    assert_false(error_blames_storage(ENOMEM));
    assert_false(error_blames_storage(0));
}
