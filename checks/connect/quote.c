/*
 * Quotes a line of a trace. It can hold a record, a header or a password that a provider supplied, in any form, so
 * nothing is shown unless it is known to be harmless.
 */
#include <kwarden/causes.h>

#include <kwarden/buffer.h>

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/param.h>

#define QUOTE_MAX_BYTES 8192
#define HIDDEN "***"
#define ELLIPSIS "..."
#define BLANKS " \t"
#define PUNCTUATION ".,:;!?"

/* What follows one of these may be data, and a closing one cannot be trusted: data can hold that too. */
#define OPENS_DATA "\"'`([{<="

/* What error messages are made of. Add no word that may be someone's name or login, such as admin or kafka. */
static const char vocabulary[] =
    " a aborted accepting access after against all allowed already an and another any are as at attempt attempts"
    " authenticate authentication authorization authorized available backend bad batch be because been before being"
    " between block broken broker bucket buffer build but by call can can't cannot caught certificate certification"
    " chain channel check class client closed cluster code column commit config configuration configured conflict"
    " connect connecting connection connections connector constraint consumer contains conversion convert converter"
    " converting correct could couldn't create creating credentials data database deadlock denied deserialize"
    " deserializing detail did directory disk do does doesn't down driver due duplicate during empty end entry error"
    " errors exceeded exceeds exception execute exhausted exist exists exiting expected expired fail failed failing"
    " failure fatal fetch field file find flush for forbidden format found from gateway get group handler handshake"
    " has have heap host hostname http i/o id illegal in index initialize insert instance internal interrupted into"
    " invalid is it join key large leader lease limit load lock log login long lost many match maximum memory"
    " message metadata method missing mode more must name network new no node not null number object of offset"
    " offsets on one only open operation or out parse partition password path peer permission permitted pipe pkix"
    " please pool port postmaster present process processing producer property query quota reached read reading"
    " record records refused registry rejected relation remote replicas replication request requested requests"
    " required reset resolve resource response retries retrieving retry route row safe schema send sending"
    " serialization server"
    " service session set should shutdown sink size slot socket sorry source space sql ssl start state statement status"
    " stream such suitable supported table target task tcp/ip than that the this time timed timeout tls to token"
    " tolerance too topic transaction type unable unauthorized unavailable unexpected unique unknown unreachable"
    " unrecognized unrecoverable unsupported up update url user valid value values version violates waiting was were"
    " when which while with within without write writing ";

/* What a broker's and a JVM's errors have besides. */
static const char brokers_vocabulary[] =
    " about above acceptor acceptors acknowledge acquire acquired active address agent allocate allocation also"
    " always appear appearing appears applied apply argument assign base64-encoded below binary bind boolean"
    " bootstrap both brokermetadata brokers bytes caused change changes character checkpoint checksum children clean"
    " cleaner collectors committing compiled completed computed configured consistent contain context continue"
    " controller controllers copy corrupt corrupted crc created current damaged decoded default defined delete"
    " deleted deleting deletion deprecated detected device different dir directories dirs either enabled encoding"
    " encountered ended endpoints ensure entries environment ephemeral epoch equal established exit exited fault"
    " feature files form further future garbage got greater had halting happen happened if ignoring include included"
    " info initial initialization input installation instead insufficient int intended invoke io jaas jar java jks"
    " jni just keystore kraft larger least left less level likely line list listener listeners listening loaded"
    " loading locking logs machine main malformed manifest map mapping marked matching may mechanism merged"
    " meta-address minimum more most moved multiple native needed needs non-empty nonroutable obtained occurred"
    " opening option options other over overhead own parsing pem per pkcs12 possible prematurely prepare prevent"
    " previous program protocol provided quorum range rebuild received recent record recover recovering recovery"
    " register registered registration remove removed replace replacing replica requirement reserve returned role"
    " roles routable routeable run running runtime same sasl security segment segments selected semi-colon serving"
    " settings shared shut shutting signal since smaller snapshot some specified sslengine started starting startup "
    "stopped"
    " stopping storage stored string supports sure system take terminated terminating their them then there these"
    " they thread threads through topic-partition trace transition tried truststore try two unflushed unhandled until"
    " use used username using validate validation validity verification via virtual vm voters warn we where will"
    " would wrong you your zero zip zookeeper ";

#define PACKAGE "(java|javax|jakarta|org|com|io|net|oracle|software|sun)\\.([a-z][a-z0-9_]*\\.)*"
#define CLASS "[A-Z][A-Za-z0-9_$]*"
#define IPV4 "[0-9]{1,3}(\\.[0-9]{1,3}){3}"
#define HOST "([A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9a-fA-F:]+\\])"
#define PORT ":[0-9]{1,5}"
#define NAME "[A-Za-z_][A-Za-z0-9_.-]*"
#define PATH "/[A-Za-z0-9_./+=-]*"

#define ID "[A-Za-z0-9_-]{22}"
#define KEY_FAMILIES                                                                                                   \
    "(advertised|authorizer|broker|cluster|compression|controller|directory|group|inter|listener|log|meta|metadata"    \
    "|metrics?|node|num|offsets|process|remote|replica|reserved|sasl|socket|ssl|transaction|zookeeper)"

enum form { FORM_CODE, FORM_PHRASE, FORM_ORIGIN, FORM_BROKERS_CODE, FORM_BROKERS_PHRASE, FORM_COUNT };

static const char *const patterns[FORM_COUNT] = {
    /* These count even among data. */
    [FORM_CODE] = "^(" PACKAGE CLASS "(Exception|Error)"
                  "|SQL[Ss][Tt][Aa][Tt][Ee](=|: )[0-9A-Z]{5}|(errorCode|ERRORCODE|SQLCODE)=-?[0-9]{1,5}|ORA-[0-9]{5}"
                  "|access=[A-Z_]+|inode=\"" PATH "\":" NAME ":" NAME ":[-drwxtT]{10}"
                  ")([]),.:;]|$| )",

    /* The word before or after a name or a number tells what it is. Alone, user:1234 looks like an address. */
    [FORM_PHRASE] = "^(" PACKAGE CLASS "|([a-z]+\\.)*[A-Z][A-Za-z]*(Exception|Error)|Worker(Sink|Source)Task"
                    "|java\\.net\\.UnknownHostException: " HOST "|(" HOST "?/)?" IPV4 "(" PORT ")?"
                    "|(to|at|host|server) " HOST PORT "|(constraint|relation|column|table|configuration) \"" NAME "\""
                    "|configuration [a-z]+(\\.[a-z]+)+|[Tt]opic " NAME "|directory " PATH "|hdfs://" HOST "(" PORT
                    ")?" PATH "|(HTTP|[Ss]tatus|[Cc]ode):? [0-9]{3}|port [0-9]{1,5}|[0-9]{1,10} ?(ms|seconds|bytes)"
                    ")([,.:;]?($| ))",

    /* Of a URL. Its user, path and query can each be the secret. */
    [FORM_ORIGIN] = "^((jdbc:)?[a-z][a-z0-9+]*://" HOST "(" PORT ")?)([/?;]|[,.:]?($| ))",

    [FORM_BROKERS_CODE] = "^(\\((Permission denied|No such file or directory|Read-only file system|Is a directory"
                          "|Not a directory|No space left on device|Too many open files|Input/output error)\\)"
                          "|\\([0-9]{1,3}\\)|\\((" HOST ")?/" IPV4 PORT "\\))([,.:;]?($| ))",
    [FORM_BROKERS_PHRASE] =
        "^([[`]?(/[A-Za-z0-9_.+-]+){2,}[]`]?|(`|Configuration ')?" KEY_FAMILIES "(\\.[a-z0-9]+)+[`']?"
        "|([Nn]ode|[Bb]roker|id|ID|broker\\.id|node\\.id|version|level|offset|epoch|size|least|most) -?[0-9]{1,19}"
        "|(Expected|read|ID|clusterId) " ID "|(error|state:) [A-Z]+(_[A-Z]+)*|KeeperErrorCode = [A-Za-z]+"
        "|VM option '[+-]?[A-Za-z0-9]+'|thread \"main\"|SIG[A-Z]{3,4}|kafka\\.([a-z]+\\.)*" CLASS
        "|java\\.lang\\.NoClassDefFoundError: ([a-z0-9]+/)+" CLASS "|" PACKAGE CLASS "(\\$[A-Za-z]+)*"
        "|[A-Z][A-Za-z]*(Server|Manager|Publisher)|Kafka|for [A-Za-z0-9._]+(-[A-Za-z0-9._]+)*-[0-9]{1,6} are"
        ")([,.:;]?($| ))",
};

/* The length of the form at the start of `text`, without what ends it, or 0. */
static size_t form_size(enum form form, const char *text)
{
    static regex_t compiled[FORM_COUNT];
    static bool is_compiled[FORM_COUNT];
    regmatch_t match[2];
    if (!is_compiled[form] && regcomp(&compiled[form], patterns[form], REG_EXTENDED) != 0)
        abort();
    is_compiled[form] = true;
    return regexec(&compiled[form], text, ARRAY_SIZE(match), match, 0) == 0 ? (size_t)match[1].rm_eo : 0;
}

static size_t plain_word_size(const char *text, const char *words)
{
    char word[24] = " ";
    size_t size = strcspn(text, BLANKS);
    while (size > 0 && strchr(PUNCTUATION, text[size - 1]))
        size--;
    if (size == 0 || size > sizeof(word) - 3)
        return 0;

    for (size_t i = 0; i < size; i++)
        word[i + 1] = (char)tolower((unsigned char)text[i]);
    word[size + 1] = ' ';
    return strstr(words, word) ? size : 0;
}

static size_t brokers_size(const char *text, bool is_among_data)
{
    size_t code = form_size(FORM_BROKERS_CODE, text);
    if (is_among_data)
        return code;

    size_t phrase = form_size(FORM_BROKERS_PHRASE, text), word = plain_word_size(text, brokers_vocabulary);
    return MAX(code, MAX(phrase, word));
}

/* How much is harmless from the start of a word on. */
static size_t harmless_size(const char *text, bool is_among_data, bool is_brokers)
{
    size_t size = form_size(FORM_CODE, text), brokers = is_brokers ? brokers_size(text, is_among_data) : 0;
    size = MAX(size, brokers);
    if (!is_among_data) {
        size_t phrase = form_size(FORM_PHRASE, text), word = plain_word_size(text, vocabulary);

        /* Before an @, what looks like a host and a port may be a user and the start of a password. */
        size_t origin = strchr(text, '@') ? 0 : form_size(FORM_ORIGIN, text);
        size = MAX(MAX(size, phrase), MAX(word, origin));
    }
    size_t marks = strspn(text + size, PUNCTUATION);
    return size > 0 && strchr(BLANKS, text[size + marks]) ? size + marks : size;
}

static void mark(bool *is_shown, size_t size)
{
    memset(is_shown, true, size);
}

/* Kafka and Java repeat after these words what they could not make sense of, which may look like a path or a key. */
static bool follows_complaint(const char *line, size_t at)
{
    static const char *const words[] = {
        "nvalid value ", "for key ", "string: ", "main class ", "ClassNotFoundException: ", "option: "};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (at >= strlen(words[i]) && text_starts_with(line + at - strlen(words[i]), words[i]))
            return true;
    return false;
}

enum dialect { FIRST_LINE, LATER_LINE, BROKERS_LINE };

static void mark_harmless(const char *line, const char *known, enum dialect dialect, bool *is_shown)
{
    bool is_among_data = dialect == LATER_LINE && form_size(FORM_CODE, line) == 0;
    const char *found = known ? strstr(line, known) : NULL;
    if (found) {
        /* A quote that ends a signature still opens data. */
        size_t size = strlen(known);
        bool opens_data = size > 1 && known[size - 2] == ' ' && strchr(OPENS_DATA, known[size - 1]);
        bool ends_sentence = found[size] && strchr(".:", found[size]) && strchr(BLANKS, found[size + 1]);
        mark(is_shown + (found - line), size - opens_data + ends_sentence);
    }

    for (size_t at = 0; line[at]; at++) {
        if (at == 0 || strchr(BLANKS, line[at - 1]))
            mark(is_shown + at, harmless_size(line + at, is_among_data && !is_shown[at],
                                              dialect == BROKERS_LINE && !follows_complaint(line, at)));
        is_among_data |= !is_shown[at] && strchr(OPENS_DATA, line[at]);
    }
}

/* Hidden words that follow each other become one mark, which tells neither their number nor their length. */
static void append_shown(const char *line, const bool *is_shown, struct buffer *out)
{
    for (size_t at = 0; line[at]; at++) {
        if (is_shown[at] || strchr(BLANKS, line[at])) {
            buffer_append_char(out, line[at]);
            continue;
        }
        buffer_append_text(out, HIDDEN);
        for (size_t next = at; line[next] && !is_shown[next]; next++)
            at = strchr(BLANKS, line[next]) ? at : next;
    }
}

static void quote_line(const char *text, const char *known, enum dialect dialect, char *to, size_t size)
{
    cleanup(free_pointer) char *line = xstrndup(text, MIN(strcspn(text, "\r\n"), QUOTE_MAX_BYTES));
    cleanup(buffer_done) struct buffer quote = {0};
    bool is_shown[QUOTE_MAX_BYTES] = {0};
    mark_harmless(line, known, dialect, is_shown);
    buffer_append_text(&quote, "");
    append_shown(line, is_shown, &quote);
    if (quote.size >= size) {
        quote.size = size - sizeof(ELLIPSIS);
        while (quote.size > 0 && (quote.data[quote.size] & 0xC0) == 0x80)
            quote.size--;
        buffer_append_text(&quote, ELLIPSIS);
    }
    text_copy(to, size, quote.data);
}

void cause_quote(const char *text, const char *known, char *to, size_t size)
{
    quote_line(text, known, FIRST_LINE, to, size);
}

void cause_quote_later_line(const char *text, const char *known, char *to, size_t size)
{
    quote_line(text, known, LATER_LINE, to, size);
}

void cause_quote_broker(const char *text, const char *known, char *to, size_t size)
{
    quote_line(text, known, BROKERS_LINE, to, size);
}
