/* Numbers and checksums in a saved state, which is big-endian like a model, but always in RAM. */

enum { MSGPACK_BIN16 = 0xC5, MSGPACK_BIN32 = 0xC6, MSGPACK_UINT32 = 0xCE };

/* Offsets in a saved state. Its content is a record for each part that learns: a tag, an owner, a size and a body. */
enum { AT_LETTER = 4, AT_SERIAL = 7, AT_CONTENT_SIZE = 12, AT_CONTENT = 16 };
enum { AT_OWNER = 1, AT_BODY_SIZE = 5, AT_BODY = 9 };

#define CHECKSUM_BYTES 5u
#define ENVELOPE_BYTES (AT_CONTENT + CHECKSUM_BYTES)
#define STATE_MAGIC UINT32_C(0x95A34546) /* an array of 5, then "EF" of "EFS" */

typedef struct {
    const uint8_t *body;
    size_t size;
    uint32_t owner; /* a fingerprint of all that gives the body its meaning */
} record;

static uint8_t *put(uint8_t *at, uint32_t value, unsigned bytes)
{
    while (bytes--) {
        *at++ = (uint8_t)(value >> 8 * bytes);
    }
    return at;
}

static uint32_t get(const uint8_t *at, unsigned bytes)
{
    uint32_t value = 0;
    while (bytes--) {
        value = value << 8 | *at++;
    }
    return value;
}

/* CRC-32 as in zlib, a bit at a time to need no table. Start at all ones, and invert the result. */
static uint32_t crc_add(uint32_t crc, unsigned byte)
{
    crc ^= byte;
    for (unsigned bit = 0; bit < 8; bit++) {
        crc = crc & 1u ? crc >> 1 ^ UINT32_C(0xEDB88320) : crc >> 1;
    }
    return crc;
}

static uint32_t crc_of(uint32_t crc, const uint8_t *bytes, size_t size)
{
    while (size--) {
        crc = crc_add(crc, *bytes++);
    }
    return crc;
}

static int matches_checksum(const uint8_t *checksum, uint32_t crc)
{
    return *checksum == MSGPACK_UINT32 && get(checksum + 1, 4) == ~crc;
}

/* Whether the first AT_CONTENT bytes have their markers, and promise no more than `room` bytes in all. */
static int content_fits(const uint8_t *saved, size_t room)
{
    return saved[AT_SERIAL - 1] == MSGPACK_UINT32 && saved[AT_CONTENT_SIZE - 1] == MSGPACK_BIN32 &&
           get(saved + AT_CONTENT_SIZE, 4) <= room - ENVELOPE_BYTES;
}

/* Check the envelope that starts these bytes, whose magic ends in `letter`, and give its content. */
static edgef_status open_envelope(record *content, const uint8_t *saved, size_t size, char letter)
{
    if (size <= AT_VERSION || get(saved, 4) != STATE_MAGIC || saved[AT_LETTER] != letter) {
        return EDGEF_ERR_FORMAT;
    }
    if (saved[AT_VERSION] - 1u >= EDGEF_NEWEST_FORMAT) {
        return EDGEF_ERR_VERSION;
    }
    if (size < ENVELOPE_BYTES || !content_fits(saved, size)) {
        return EDGEF_ERR_DAMAGED;
    }
    content->body = saved + AT_CONTENT;
    content->size = (size_t)get(saved + AT_CONTENT_SIZE, 4);
    content->owner = get(saved + AT_SERIAL, 4);
    size = AT_CONTENT + content->size;
    return matches_checksum(saved + size, crc_of(UINT32_MAX, saved, size)) ? EDGEF_OK : EDGEF_ERR_DAMAGED;
}

/* The same, of an envelope that must fill the bytes. */
static edgef_status open_whole(record *content, const uint8_t *saved, size_t size)
{
    edgef_status status = open_envelope(content, saved, size, 'S');
    return status == EDGEF_OK && size != ENVELOPE_BYTES + content->size ? EDGEF_ERR_DAMAGED : status;
}
