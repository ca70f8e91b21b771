#include "bundle/words.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#define WORD_MAX_BYTES 24

/* Longer than an offset or a time in milliseconds. A card's number has at least 14 digits. */
#define NUMBER_MAX_DIGITS 13

/* What the messages of Kafka, the JVM and the kernel are made of. Their plurals and tenses need no entry. */
static const char vocabulary[] =
    " "
    "a abandon able abnormal abort abortable about above absent absolute abstract accept acceptable acceptor access "
    "accessor according accumulate accumulator ack acknowledge acknowledged acknowledgement acl acquire acquisition "
    "across action activate active actual adaptive add additional address adjust admin advertised aes after again age "
    "agent aggregation ago algorithm alias aligned alive all allocate allocation allow allowable almost along already "
    "also alter alterable alteration always amount an and annotation another any anymore apache api app appear append "
    "applicable application applied apply approximately arch archive archived are arg argument array as asked "
    "assertion assign assignment associated assume async asynchronous at atomic attach attempt attribute aud audience "
    "auth authenticate authority authorization authorized authorizer auto automatic automatically available average "
    "avg avoid await aware awt back background backlog backoff backup bad balance base bash batch batchable be bean "
    "bearer because become been before begin behind being below between big bin binary bind bit blank block body bool "
    "boolean boot bootstrap bootstrapping both bound bounds breach broken broker bucket buffer bug build built bump "
    "busy but by byte cache calculate call callback came can cancel candidate cannot capacity card cardinality case "
    "cast catch catchup caught cause cbc cert certificate certification certpath chacha chain challenge change "
    "changelog channel character characters check checkpoint checksum child chunk chunks cipher claim clash class "
    "classic clean cleanable cleanshutdown cleanup clear client clock close closeable cluster clusters cmd cnxn code "
    "codec cold collect collection collector colon com combination combined comma command commit common communicate "
    "compact compatibility compatible compile complete component composed compressed compression compute concurrent "
    "condition conf config configuration configure confluent connect conscrypt consecutive consider considered "
    "consistency consistent constant construct consume consumed consumer contain content context continue continuous "
    "control conversion conversions convert cooperative coordinator copartition copier copy cordoned core correctly "
    "correlation corresponding corrupt could couldn count cram crash crc creatable create credential critical crypto "
    "csv cumulative current cursor custom cycle czxid daemon damage data database date dead deadletterqueue deadline "
    "deadlock debug decide declare decode decompress decompressed decrease decrypt dedupe default deferred define "
    "defined delay delegate deletable delete deletion delivered delivery delta denied deny dependency dependent "
    "deploy deprecated dequeued describe description descriptor descriptors deserialize destination detail detect "
    "determine dev device did didn died difference different dir direct directory dirty disable discard discarding "
    "disconnect disconnected disconnecting discover disk divergent diverging dlq dns do documentation does doesn don "
    "done double down downconversion downgrade drain driver drop dropped dsa due dump duplicate durable duration "
    "during dynamic dynamically each earliest early ec ecdhe echo edition effective either elapsed elect element elif "
    "eligible elr elrs elsewhere embedded emit empty enable encoded encoding encountered end endian endpoint enforce "
    "engine enough enqueue ensure enter entire entity entry enum enumerated env envelope environment eof ephemeral "
    "epoch equal errno error escape establish etc even event ever every evictions exact exactly example exceed "
    "exception exceptionally exchange exclude exclusive exec execute executing execution executor exhausted exist "
    "existent exit exp expand expect expected expecting expects expiration expire expiry explicit exponential export "
    "expression extend extension external extra factor factory fail failure fair fall fallback falling false far fast "
    "fatal fault feature fence fetch fetchable few fewer fi field file filesystem fill filter final finalized find "
    "finish first fit fix fixed flag flight float flush follow footer for force forgotten form format forward "
    "forwarding found fraction frame free frequency from frozen full fully further future gap garbage gate gauge gave "
    "gc gcm generate generated generating generation generator generic get gid give given global go going gone good "
    "got graceful gracefully grant greater group gssapi guarantee gzip had half halt handle handshake happen hard has "
    "hash hasn have haven header headless heap heartbeat held help hence here hidden high highest highwatermark hit "
    "hmac hold holder home hook host hostname hotspot hour however http https hup hw hwm i iat ibp id idempotence "
    "idempotent identification identifier identify identity idle ids if ignore illegal image imbalance immediate "
    "immediately immutable impl implement implementation implicit in inactive inbound incarnation include inclusive "
    "incoming incompatible incomplete inconsistent incorrect increase increment incremental incremented index "
    "indicate indicates indices individual ineligible inet inflight info information init initial initialization "
    "initialize initiate input insert inside install instance instantiate instead insufficient insync int integer "
    "integrity inter interceptor interface internal interrupt interrupted interval into invalid invalidate invocation "
    "invoke io ip is isolation isr iss issue it iterations iterator its itself iv jaas jar java javax jdk jitter jks "
    "jmx jmxremote join jre json just jvm jwks jws jwt kafka keep kept kerberos kernel key keymanager keystore keytab "
    "kill kind kinit kip know known kraft krb kwarden label lack lag lang large largest last latch latency later "
    "latest launch layer lazy lead leadership least leave left legacy legal length leo less let letter level lib "
    "library libs lifecycle lifetime like limit limitation line linger linkage linux list listen listener literal "
    "live load loader local localhost locate location lock log login logout long look lookup loop lost low lowest lz "
    "machine made magic main maintained majority make malformed management manager manifest manual many map mark mask "
    "match max maximum may maybe mb mbean mbeans md means mechanism member membership memory mentioned merge message "
    "meta metadata metaspace method metric might migrating migration millis millisecond min minimum minute "
    "misconfigured mismatch missing mkdir mmap mode modification modified modify module monotonic more most mount "
    "moved ms much multi multiple must mutation muted mx name namespace nano nanoseconds native near necessary need "
    "negative negotiate neither nested net netty network never new next nio no node non nonce none nonexistent "
    "nonroutable noop nor normal not note nothing notification notify notifying now null nullable num number "
    "oauthbearer object observe observers obtain obtained occurred of off offline offload offset old omit on once one "
    "ongoing online only oom op open operation operator opt optimized option optional opts or order org original "
    "orphan os other otherwise our out outbound outgoing output outside over overflow overhead overlap overload "
    "overridden override overwritten own owned owner package packed packet pad pairs param parameter params parent "
    "parse parseable part partial partition pass passive passphrase password past path pattern pause payload peak "
    "peer pem pending per percent percentage perform performance period periodic permanent permission permit "
    "permitted persist persistent persister phase pick pid pipe pkcs pkey pkix place plain plaintext plan plane "
    "please plugin point pointer poison policy poll poly pool port pos position positive possible post potential pre "
    "preallocate predecessors preference preferred prefix prematurely preparation prepare presence present prevent "
    "previous primary primitive principal print prior privacy private privileged probably problem proceed proceeding "
    "process produce program progress propagate properly properties property proposed props prospective protocol "
    "provide proxy prune public publish publisher publishing purgatory purge push put qualified query queue quiet "
    "quit quorum quota rack raft raise ran random range rate rather ratio raw rcvbuf re reach read readable ready "
    "real realm reaper reason reassignable reassignment reauth reauthentication rebalance reboot rebootstrap rebuild "
    "receipt receive recent recognize reconcile reconciliation reconciling reconfiguration reconfigure reconnect "
    "record recover recovered recovering recovery redacted reduce reflect reflection refresh refuse refused regex "
    "register registration registry regular reject rejoin relative release reload relogin remain remote removal "
    "remove rename renaming renegotiation renew renewal reopen repair repartition repeated replace replay replica "
    "replicate replication reply report reported reporter represent request require requirement reserve reserved "
    "reset resign resize resolution resolvable resolve resource respond response rest restart restore result resume "
    "retain retention retriable retrieve retry return revert review revocation revoke rewrite rlm rlmm role roll "
    "rollback rolling root round routable route rpc rs rsa rule run runnable runtime safe said salt same sample sasl "
    "satisfy saw say scala scan schedule scheduled scheduler scheduling schema scheme scope scram search sec second "
    "secret secure security see seek seen segment select self send sensitive sensor sent sentinel separated seq "
    "sequence serde serial serialization serialize serve server service session set setting setup several severity sh "
    "sha shard share shell short should shouldn shrink shut shutdown shutting side sighup sigint sigkill sign signal "
    "signature signed sigterm simple since single sink size skew skip sleep slots slow small snappy snapshot "
    "snapshotting sndbuf so socket soft software solve some soon sort source space span spawn spec specific specified "
    "specify spent split srv ssl stable stack stage stale stall standalone standard standby start startup stat state "
    "static status stay step sticky still stood stop storage store strategy stray stream strict strictly string "
    "struct structure stuck sub subject submit subscribe subscription subsequent subset subtopology subtract "
    "succeeded success successful successors such sudden sufficient suitable suite sum summary super supplier support "
    "supported suppress sure suspend swap sweep switch sync synchronous synonym syntax system table tag take taken "
    "taking target task tcp telemetry temp template temporary term terminal terminate terminated terminating test "
    "text than that the their them then there these they this those though thread three threshold threw throttle "
    "through throw thrown thus ticket tier tiered till time timeindex timeout timestamp tls tmp tmpdir to today "
    "together token tolerance tombstone too took tools top topic topology total trace track tracked tracking traffic "
    "transaction transactional transfer transient transition transitioning transport treat tree tried trigger trim "
    "true truncate trust trustmanager truststore try turn twice two txn txnindex txt type unable unassigned "
    "unattached unavailable unblock uncaught unchanged unclaimed unclean uncleanable uncompressed undefined under "
    "underflow underlying undo unexpected unfence unfilled unhandled unified unique unit unix unknown unload unloaded "
    "unloading unlock unmap unnecessary unpause unreachable unread unreadable unrecognized unregister unregistration "
    "unresolved unresponsive unsafe unsecured unsent unset unsigned unspecified unstable unsubscribe unsupported "
    "until untrusted unused unusual unverified unwrap up update upgrade upload upon url us usable usage use used user "
    "username using usr utf util uuid valid validate validity value var variable varint verbose verification verify "
    "version via view violate virtual vm volume vote wait wake wakeup want warm warmup warn warning was watch watcher "
    "water watermark way we weight well went were what when where whether which while who whole whose why wide will "
    "window wipe with within without won work worker would wrap writable write written wrong wrote www xml xms xmx xx "
    "yaml yet yml you your zero zk znode zombie zookeeper zstd zxid ";

/* What may touch a digit, as in 100ms, log4j, 3.9-IV0 and 2026-01-02T03:04:05Z. */
static const char units[] = " b d g gb h ipv iv j k kb krb log lz m mb ms ns pkcs s sha slf t tlsv utf v x xms xmx z ";

bool text_has_only(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

static bool copy_lower(struct span word, char to[static WORD_MAX_BYTES + 1])
{
    if (word.size == 0 || word.size > WORD_MAX_BYTES)
        return false;

    for (size_t i = 0; i < word.size; i++)
        to[i] = (char)tolower((unsigned char)word.data[i]);
    to[word.size] = '\0';
    return true;
}

bool list_has(const char *list, struct span word)
{
    char padded[WORD_MAX_BYTES + 3] = " ";
    if (!copy_lower(word, padded + 1))
        return false;

    padded[word.size + 1] = ' ';
    return strstr(list, padded) != NULL;
}

static int compare_digests(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool is_in_vocabulary(const char *word, size_t size)
{
    static uint64_t digests[sizeof(vocabulary) / 2];
    static size_t count;
    if (count == 0) {
        for (const char *at = vocabulary + 1; *at; at += strcspn(at, " ") + 1)
            digests[count++] = span_digest((struct span){at, strcspn(at, " ")});
        qsort(digests, count, sizeof(*digests), compare_digests);
    }
    uint64_t digest = span_digest((struct span){word, size});
    return bsearch(&digest, digests, count, sizeof(*digests), compare_digests) != NULL;
}

static bool has_plain_stem(struct span word)
{
    static const struct {
        const char *ending;
        char of_stem; /* What the stem may have in its place. */
    } endings[] = {{"s", 0},     {"es", 0},   {"ies", 'y'}, {"ied", 'y'}, {"ed", 'e'},  {"ing", 'e'}, {"er", 'e'},
                   {"ers", 'e'}, {"or", 'e'}, {"ors", 'e'}, {"ly", 0},    {"ion", 'e'}, {"ions", 'e'}};
    char lower[WORD_MAX_BYTES + 1], stem[WORD_MAX_BYTES + 1];
    if (!copy_lower(word, lower))
        return false;
    if (is_in_vocabulary(lower, word.size))
        return true;

    for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
        if (!text_ends_with(lower, endings[i].ending) || word.size < strlen(endings[i].ending) + 2)
            continue;

        size_t size = word.size - strlen(endings[i].ending);
        TEXT_COPY(stem, lower);
        stem[size] = endings[i].of_stem;
        if (is_in_vocabulary(stem, size) || (stem[size] && is_in_vocabulary(stem, size + 1)) ||
            (stem[size - 1] == stem[size - 2] && is_in_vocabulary(stem, size - 1)))
            return true;
    }
    return false;
}

static bool is_one_plain_word(struct span word)
{
    bool has_prefix = word.size > 5 && list_has(" un re ", (struct span){word.data, 2});
    return has_plain_stem(word) || (has_prefix && has_plain_stem((struct span){word.data + 2, word.size - 2}));
}

static bool is_upper_at(struct span text, size_t at)
{
    return at < text.size && isupper((unsigned char)text.data[at]);
}

static bool is_lower_at(struct span text, size_t at)
{
    return at < text.size && islower((unsigned char)text.data[at]);
}

static bool is_digit_at(struct span text, size_t at)
{
    return at < text.size && isdigit((unsigned char)text.data[at]);
}

/* Where the word or the number ends that begins there. SSLEngine is SSL and Engine. */
static size_t end_of_part(struct span text, size_t at)
{
    size_t end = at + 1;
    if (is_digit_at(text, at)) {
        while (is_digit_at(text, end))
            end++;
    } else if (is_upper_at(text, at) && is_upper_at(text, end)) {
        while (is_upper_at(text, end) && !is_lower_at(text, end + 1))
            end++;
    } else {
        while (is_lower_at(text, end))
            end++;
    }
    return end;
}

/* A segment is named by 20 digits, and many limits are the largest long. */
static bool is_plain_number(struct span digits)
{
    return digits.size <= NUMBER_MAX_DIGITS || (digits.size == 20 && digits.data[0] == '0') ||
           span_is(digits, "9223372036854775807");
}

bool word_is_plain(struct span word)
{
    size_t lone_letters = 0;
    for (size_t at = 0, end; at < word.size; at = end) {
        end = end_of_part(word, at);
        struct span part = {word.data + at, end - at};
        bool touches_digit = is_digit_at(word, end) || (at > 0 && is_digit_at(word, at - 1));
        lone_letters += part.size == 1 && !is_digit_at(word, at);
        if (is_digit_at(word, at)) {
            if (!is_plain_number(part))
                return false;
        } else if (touches_digit) {
            if (!list_has(units, part))
                return false;
        } else if (part.size > 1 && !is_one_plain_word(part)) {
            return false;
        }
    }

    /* KRaft has one. Random text has many. */
    return lone_letters <= 1;
}

bool is_class_name(struct span text)
{
    size_t at = 0;
    while (is_lower_at(text, at))
        at++;
    if (!list_has(" com io java javax jdk kafka net org scala sun ", (struct span){text.data, at}) || at == text.size ||
        text.data[at] != '.')
        return false;

    bool has_class = false;
    for (; at < text.size; at++) {
        char c = text.data[at];
        if (!isalnum((unsigned char)c) && c != '.' && c != '$' && c != '_' && !(c == ':' && at + 1 == text.size))
            return false;
        has_class |= c == '.' && is_upper_at(text, at + 1);
    }
    return has_class;
}

struct span last_word(struct span name)
{
    struct span last = {name.data, 0};
    for (size_t at = 0, end; at < name.size; at = end) {
        end = isalnum((unsigned char)name.data[at]) ? end_of_part(name, at) : at + 1;
        if (isalpha((unsigned char)name.data[at]))
            last = (struct span){name.data + at, end - at};
    }
    return last;
}

bool name_is_secret(const char *name)
{
    static const char *const parts[] = {"passw", "passphrase", "secret", "credential", "jaas.config", "user.info"};
    struct span last = last_word(span_of(name));

    /* These say where a secret is, or how it is used. */
    if (list_has(" algorithm class dir enable file id location ms name path provider source type url ", last))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (strcasestr(name, parts[i]))
            return true;

    /* That is how JAAS lists the passwords of a PLAIN listener. */
    return text_starts_with(name, "user_") || list_has(" apikey hmac key license pass pin pw pwd salt token ", last);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_allowed(const struct redactor *redactor, struct span word)
{
    cleanup(free_pointer) char *name = xstrndup(word.data, word.size);
    return tfind(name, &redactor->names, compare_names) != NULL;
}

void redactor_allow(struct redactor *redactor, const char *text)
{
    while (*(text += strcspn(text, ALNUM))) {
        struct span word = {text, strspn(text, ALNUM)};
        if (strspn(text, DIGITS) < word.size && !word_is_plain(word) && !is_allowed(redactor, word) &&
            !tsearch(xstrndup(word.data, word.size), &redactor->names, compare_names))
            abort();
        text += word.size;
    }
}

bool is_harmless(const struct redactor *redactor, struct span text)
{
    if (is_class_name(text))
        return true;

    bool has_letter = false;
    for (size_t at = 0, end; at < text.size; at = end) {
        for (end = at; end < text.size && isalnum((unsigned char)text.data[end]); end++)
            has_letter |= isalpha((unsigned char)text.data[end]) != 0;

        struct span word = {text.data + at, end - at};
        char c = text.data[at];
        if (word.size > 0 && !word_is_plain(word) && !is_allowed(redactor, word))
            return false;

        /* An @ follows the id of a voter, or else the user of a URL or of a mail address. */
        if (word.size == 0 && !(c && strchr(".,:/-_$#*+!?%'", c)) && (c != '@' || has_letter))
            return false;
        end += word.size == 0;
    }
    return true;
}

char *next_line(struct span *rest, struct buffer *line)
{
    if (rest->size == 0)
        return NULL;

    size_t size = 0;
    while (size < rest->size && rest->data[size] != '\n' && rest->data[size] != '\r')
        size++;
    buffer_clear(line);
    buffer_append(line, rest->data, size);
    for (size_t i = 0; i < size; i++)
        if (!line->data[i])
            line->data[i] = '\x7f';

    size += size + 1 < rest->size && rest->data[size] == '\r' && rest->data[size + 1] == '\n';
    size += size < rest->size;
    *rest = (struct span){rest->data + size, rest->size - size};
    return line->data;
}
