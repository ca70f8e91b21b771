/* From a Java client's security settings to librdkafka's. */
#include "cluster/probe/client.h"
#include "format/jaas.h"

#include <kwarden/io.h>

#include <ctype.h>
#include <fcntl.h>
#include <strings.h>

#define STORE_MAX_BYTES ((size_t)4 << 20)
#define MECHANISM_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define KINIT_LETTERS MECHANISM_LETTERS "abcdefghijklmnopqrstuvwxyz./@:+"
#define PEM_DASHES "-----"

enum store_kind { STORE_UNUSABLE, STORE_PEM, STORE_PKCS12 };

/* Both know these by one name. Either they mean something else, or they are translated here. */
static const char *const translated[] = {
    "bootstrap.servers",       "metadata.broker.list",    "security.protocol",
    "sasl.mechanism",          "sasl.mechanisms",         "sasl.jaas.config",
    "ssl.cipher.suites",       "ssl.keystore.location",   "ssl.keystore.password",
    "ssl.providers",           "ssl.engine.location",     "ssl.endpoint.identification.algorithm",
    "sasl.kerberos.kinit.cmd", "ssl.truststore.location",
};

static const char *get(const struct client *client, const char *key)
{
    const char *value = properties_get(&client->java, key);
    return value && *value ? value : NULL;
}

static void set(struct client *client, const char *key, const char *value)
{
    if (value)
        properties_add(&client->settings, span_of(key), span_of(value));
}

/* Java also reads PEM whose lines have been joined, and OpenSSL does not. */
static const char *with_lines(struct client *client, const char *pem)
{
    struct buffer text = {0};
    bool in_label = false;
    for (const char *at = pem; *at; at++) {
        if (text_starts_with(at, PEM_DASHES)) {
            in_label = !in_label;
            bool ends_line = text.size > 0 && text.data[text.size - 1] != '\n';
            buffer_append_text(&text, !in_label ? PEM_DASHES "\n" : ends_line ? "\n" PEM_DASHES : PEM_DASHES);
            at += strlen(PEM_DASHES) - 1;
        } else if (in_label || !isspace((unsigned char)*at)) {
            buffer_append_char(&text, *at);
        }
    }
    return pool_adopt(&client->pool, buffer_take(&text));
}

/* Java reads a PKCS#12 store that is declared as JKS, so the declared type says little. */
static enum store_kind read_store(struct client *client, const char *key, struct buffer *out)
{
    const char *path = get(client, key);
    int r = read_bounded(AT_FDCWD, path, STORE_MAX_BYTES, out);
    if (r < 0) {
        client_fail(client, "%s, its %s, cannot be read: %s", path, key,
                    read_error_text(&client->pool, -r, STORE_MAX_BYTES));
        return STORE_UNUSABLE;
    }
    if (!text_starts_with(out->data, "\xfe\xed\xfe\xed") && !text_starts_with(out->data, "\xce\xce\xce\xce"))
        return strstr(out->data, PEM_DASHES "BEGIN") ? STORE_PEM : STORE_PKCS12;

    client_fail(client,
                "%s is a JKS store, which only Java reads. As its owner, make a copy of type PKCS12 with keytool "
                "-importkeystore, and set %s to that in the file for kwarden",
                path, key);
    return STORE_UNUSABLE;
}

static void translate_trust(struct client *client)
{
    const char *certificates = get(client, "ssl.truststore.certificates");
    if (certificates)
        set(client, "ssl.ca.pem", with_lines(client, certificates));
    if (!get(client, "ssl.truststore.location"))
        return;

    enum store_kind kind = read_store(client, "ssl.truststore.location", &client->trust_store);
    client->trust_store_password = get(client, "ssl.truststore.password");
    if (kind == STORE_PEM)
        set(client, "ssl.ca.location", get(client, "ssl.truststore.location"));
    if (kind != STORE_PKCS12)
        buffer_done(&client->trust_store);
}

static void translate_key(struct client *client)
{
    cleanup(buffer_done) struct buffer store = {0};
    const char *key = get(client, "ssl.keystore.key"), *chain = get(client, "ssl.keystore.certificate.chain");
    const char *path = get(client, "ssl.keystore.location"), *password = get(client, "ssl.keystore.password");
    set(client, "ssl.key.pem", key ? with_lines(client, key) : NULL);
    set(client, "ssl.certificate.pem", chain ? with_lines(client, chain) : NULL);

    enum store_kind kind = path ? read_store(client, "ssl.keystore.location", &store) : STORE_UNUSABLE;
    if (kind == STORE_PEM) {
        set(client, "ssl.key.location", path);
        set(client, "ssl.certificate.location", path);
    } else if (kind == STORE_PKCS12) {
        set(client, "ssl.keystore.location", path);
        set(client, "ssl.keystore.password", password ? password : "");
    }
}

/* librdkafka 1.6.1 does not check the name unless it is told to. */
static void translate_tls(struct client *client)
{
    const char *check = properties_get(&client->java, "ssl.endpoint.identification.algorithm");
    set(client, "ssl.endpoint.identification.algorithm",
        check && (!*check || strcasecmp(check, "none") == 0) ? "none" : "https");
    translate_trust(client);
    translate_key(client);
}

/* librdkafka puts these two into a command for the shell, to run kinit. */
static void check_kerberos(struct client *client)
{
    static const char *const keys[] = {"sasl.kerberos.principal", "sasl.kerberos.keytab"};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        const char *value = get(client, keys[i]);
        if (value && value[strspn(value, KINIT_LETTERS)])
            client_fail(client, "%s goes to a shell, and may have only letters, digits and - _ . / @ : +", keys[i]);
    }
}

static void translate_sasl(struct client *client)
{
    const char *jaas = get(client, "sasl.jaas.config"), *mechanism = get(client, "sasl.mechanism");
    mechanism = mechanism ? mechanism : get(client, "sasl.mechanisms") ? get(client, "sasl.mechanisms") : "GSSAPI";
    if (mechanism[strspn(mechanism, MECHANISM_LETTERS)]) {
        client_fail(client, "sasl.mechanism must be one word in capitals, such as PLAIN or SCRAM-SHA-512");
        return;
    }

    TEXT_COPY(client->fact.mechanism, mechanism);
    set(client, "sasl.mechanisms", mechanism);
    if (!text_equal(mechanism, "PLAIN") && !text_starts_with(mechanism, "SCRAM-")) {
        if (jaas)
            client_fail(client,
                        "sasl.jaas.config is translated for PLAIN and SCRAM, and sasl.mechanism is %s. Use "
                        "librdkafka's own keys for that",
                        client->fact.mechanism);
        check_kerberos(client);
        return;
    }

    struct jaas_login login = {get(client, "sasl.username"), get(client, "sasl.password")};
    const char *flaw = jaas ? jaas_parse(&client->pool, jaas, &login) : NULL;
    if (flaw)
        client_fail(client, "sasl.jaas.config %s, so Kafka's own client refuses it too", flaw);
    else if (!login.username || !login.password)
        client_fail(client, "%s needs a username and a password in sasl.jaas.config", mechanism);
    else
        ARRAY_PUSH(client->secrets.all, login.password);
    set(client, "sasl.username", login.username);
    set(client, "sasl.password", login.password);
}

static bool is_translated(const char *key)
{
    for (size_t i = 0; i < ARRAY_SIZE(translated); i++)
        if (text_equal(key, translated[i]))
            return true;
    return false;
}

bool client_translate(struct client *client)
{
    static const char *const protocols[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};
    const char *named = get(client, "security.protocol");
    for (size_t i = 0; i < client->java.all.count; i++) {
        const struct property *property = &client->java.all.items[i];
        if (strstr(property->key, "password") || strstr(property->key, "secret") || strstr(property->key, "jaas"))
            ARRAY_PUSH(client->secrets.all, property->value);
        if (!is_translated(property->key) && *property->value)
            set(client, property->key, property->value);
    }

    for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
        if (strcasecmp(named ? named : protocols[0], protocols[i]) == 0)
            TEXT_COPY(client->fact.protocol, protocols[i]);
    if (!client->fact.protocol[0])
        return client_fail(client, "security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL");

    set(client, "security.protocol", client->fact.protocol);
    if (text_ends_with(client->fact.protocol, "SSL"))
        translate_tls(client);
    if (text_starts_with(client->fact.protocol, "SASL"))
        translate_sasl(client);
    return !client->fact.problem[0];
}
