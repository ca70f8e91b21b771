#include <kwarden/pin.h>

uint64_t pin_fingerprint(const char *partition, const struct uuid *topic_id)
{
    cleanup(free_pointer) char *text = xasprintf("%s %s", partition, uuid_to_text(topic_id).text);
    return text_digest(text);
}

void pin_add_fingerprint(struct pin *pin, uint64_t fingerprint)
{
    if (pin->fingerprint_count < MAX_FINGERPRINTS)
        pin->fingerprint_count++;
    else if (fingerprint >= pin->fingerprints[MAX_FINGERPRINTS - 1])
        return;

    size_t at = pin->fingerprint_count - 1;
    for (; at > 0 && pin->fingerprints[at - 1] > fingerprint; at--)
        pin->fingerprints[at] = pin->fingerprints[at - 1];
    pin->fingerprints[at] = fingerprint;
}

bool pin_has_fingerprint(const struct pin *pin, uint64_t fingerprint)
{
    for (size_t i = 0; i < pin->fingerprint_count && i < MAX_FINGERPRINTS; i++)
        if (pin->fingerprints[i] == fingerprint)
            return true;
    return false;
}
