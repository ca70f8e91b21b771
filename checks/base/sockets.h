/* The TCP sockets that listen, by the kernel's tables. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>

struct listening_socket {
    struct sockaddr_in6 address; /* Of either family. */
    uint32_t uid;
    uint64_t inode;
};

/* Those on that port, in the network namespace of `pid`, or with 0 in the caller's. Returns how many were stored. */
size_t sockets_listening_on(int32_t pid, int32_t port, struct listening_socket *out, size_t most);
