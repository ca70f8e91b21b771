#include "fuzz.h"

#include <kwarden/pin.h>

static const char sound_pin[] = "{\"path\":\"/a\",\"machine\":\"m\",\"host\":\"h\",\"time\":1,\"meta_version\":1,"
                                "\"cluster_id\":\"c\",\"node_id\":1,\"directory_id\":null,\"mount\":\"/\","
                                "\"fs_type\":\"xfs\",\"fs_id\":\"\",\"partitions\":1";

static void check_round_trip(const struct pin *pin)
{
    struct pin back;
    cleanup(json_decrefp) json_t *stored = pin_to_json(pin);
    REQUIRE(pin_from_json(stored, &back));
    cleanup(json_decrefp) json_t *again = pin_to_json(&back);
    REQUIRE(json_equal(stored, again) && text_equal(pin->path, back.path));

    REQUIRE(pin->fingerprint_count <= MAX_FINGERPRINTS);
    for (size_t i = 0; i < pin->fingerprint_count; i++) {
        REQUIRE(pin_has_fingerprint(&back, pin->fingerprints[i]));
        REQUIRE(i == 0 || pin->fingerprints[i - 1] <= pin->fingerprints[i]);
    }
}

/* The input is taken as more fields of a sound pin, which replace its own, and then as a path and as fingerprints. */
static void fuzz(struct span input, const char *text, struct pool *pool)
{
    struct pin pin;
    cleanup(json_decrefp) json_t *object =
        json_loads(pool_printf(pool, "%s%s}", sound_pin, text), JSON_DISABLE_EOF_CHECK, NULL);
    if (pin_from_json(object, &pin)) {
        REQUIRE(pin.path[0] == '/' && pin.identity.node_id >= 0);
        check_round_trip(&pin);
    }

    pin = (struct pin){0};
    TEXT_COPY(pin.path, pool_printf(pool, "/%s", text));
    for (size_t i = 0; i < input.size; i++)
        pin_add_fingerprint(&pin, (uint64_t)(unsigned char)input.data[i] << 56 | i);
    check_round_trip(&pin);
}
