#include "export/http_server.h"
#include "harness.h"

#include <kwarden/io.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns a socket that keeps a free loopback port from others, and does not listen. */
static int reserve(struct listen_address *address)
{
    socklen_t size = sizeof(address->socket.v4);
    address->socket.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(bind(fd, &address->socket.any, size), 0);
    assert_int_equal(getsockname(fd, &address->socket.any, &size), 0);
    return fd;
}

TEST(test_a_worker_that_has_just_been_forked_does_not_keep_the_port)
{
    cleanup(pool_done) struct pool pool = {0};
    struct listen_address address = {0};
    struct http_server *server = NULL;
    cleanup(close_fd) int reserved = reserve(&address);
    assert_true(reserved >= 0);
    assert_null(http_server_open(&pool, &address, NULL, NULL, &server));

    pid_t worker = fork();
    assert_true(worker >= 0);
    if (worker == 0) {
        pause();
        _exit(0);
    }
    http_server_close(&server);
    const char *problem = http_server_open(&pool, &address, NULL, NULL, &server);
    http_server_close(&server);
    kill(worker, SIGKILL);
    waitpid(worker, NULL, 0);
    assert_null(problem);
}
