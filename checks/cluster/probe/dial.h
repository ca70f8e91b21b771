/* Plain TCP to one address, for the steps that librdkafka does not tell apart. Looking a name up has no time limit. */
#pragma once

#include <kwarden/cluster_facts.h>

#include <netdb.h>

/* These return false or -1, with the result and the detail in `link`. */
bool dial_resolve(struct link_fact *link, struct addrinfo **out);
int dial_connect(struct link_fact *link, const struct addrinfo *addresses, int timeout_ms, int *family);

/* Sends a request, and returns how many bytes of an answer came: 0 if it hung up, and -1 if it kept silent. */
ssize_t dial_exchange(int fd, struct span request, char *answer, size_t size, int timeout_ms);

enum dialect { DIALECT_KAFKA, DIALECT_CONTROLLER, DIALECT_TLS, DIALECT_OTHER, DIALECT_HANGS_UP, DIALECT_SILENT };

/* Asks for the versions of Kafka's API, which needs no login, and then tells from the answer what listens there. */
void dial_ask_versions(int fd);
enum dialect dial_listen(int fd, int timeout_ms);

/* Whether the other end has closed the connection, even if some of its answer is still unread. */
bool dial_has_ended(int fd);
