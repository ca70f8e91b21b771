#include "base/sockets.h"

#include <kwarden/io.h>

#include <netinet/tcp.h>
#include <stdlib.h>

/* Fields of a line of /proc/net/tcp. */
enum { FIELD_LOCAL = 1, FIELD_STATE = 3, FIELD_UID = 7, FIELD_INODE = 9, FIELD_COUNT };

/* An address is printed as words of 32 bits, each as the number that it is on this processor. */
#define DIGITS_IN_A_WORD 8

static bool split_line(char *line, char *fields[static FIELD_COUNT])
{
    char *rest = NULL;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!(fields[i] = strtok_r(i == 0 ? line : NULL, " ", &rest)))
            return false;
    return strchr(fields[FIELD_LOCAL], ':') != NULL;
}

static struct sockaddr_in6 address_of(const char *text, int32_t port)
{
    uint32_t words[4] = {0};
    size_t count = strcspn(text, ":") / DIGITS_IN_A_WORD;
    for (size_t i = 0; i < count && i < ARRAY_SIZE(words); i++) {
        char digits[DIGITS_IN_A_WORD + 1];
        TEXT_COPY(digits, text + i * DIGITS_IN_A_WORD);
        words[i] = (uint32_t)strtoul(digits, NULL, 16);
    }

    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = address.sin6_port, .sin_addr.s_addr = words[0]};
    if (count == 1)
        memcpy(&address, &v4, sizeof(v4));
    else
        memcpy(&address.sin6_addr, words, sizeof(words));
    return address;
}

static size_t read_table(int32_t pid, const char *table, int32_t port, struct listening_socket *out, size_t most)
{
    cleanup(free_pointer) char *path =
        pid ? xasprintf("/proc/%d/net/%s", pid, table) : xasprintf("/proc/net/%s", table);
    cleanup(close_file) FILE *file = fopen(path, "re");
    size_t count = 0;
    char line[512], *fields[FIELD_COUNT];
    while (file && count < most && fgets(line, sizeof(line), file)) {
        if (!split_line(line, fields))
            continue;

        /* Listening sockets come first, and the rest can run to hundreds of thousands. */
        if (strtol(fields[FIELD_STATE], NULL, 16) != TCP_LISTEN)
            break;
        if (strtol(strchr(fields[FIELD_LOCAL], ':') + 1, NULL, 16) == port)
            out[count++] = (struct listening_socket){address_of(fields[FIELD_LOCAL], port),
                                                     (uint32_t)strtoul(fields[FIELD_UID], NULL, 10),
                                                     strtoull(fields[FIELD_INODE], NULL, 10)};
    }
    return count;
}

size_t sockets_listening_on(int32_t pid, int32_t port, struct listening_socket *out, size_t most)
{
    size_t count = read_table(pid, "tcp", port, out, most);
    return count == most ? count : count + read_table(pid, "tcp6", port, out + count, most - count);
}
