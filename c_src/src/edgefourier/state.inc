/* The saved state: an envelope around a record for each part that learns. The core's is last. */

static edgef_status restore_old_state(edgef *ef, const uint8_t *saved, size_t size);

#define ADD_RECORD(name, tag)                           \
    if (HAS(ef, name)) {                                \
        size += AT_BODY + size_of_##name##_record(ef);  \
    }

static size_t size_of_state(const edgef *ef)
{
    size_t size = ENVELOPE_BYTES + AT_BODY + size_of_core_record(ef);

    EACH_SAVED_PART(ADD_RECORD)
    return size;
}

/* Frame the record whose body is in place, and return where the next goes. */
static uint8_t *frame_record(uint8_t *at, unsigned tag, uint32_t owner, size_t size)
{
    *at = (uint8_t)tag;
    return put(put(at + AT_OWNER, owner, 4), (uint32_t)size, 4) + size;
}

#define WRITE_RECORD(name, tag)                                                                \
    write_##name##_record(at + AT_BODY, ef);                                                   \
    at = frame_record(at, tag, owner_of_##name##_record(ef), size_of_##name##_record(ef));

#define WRITE_PART(name, tag)   \
    if (HAS(ef, name)) {        \
        WRITE_RECORD(name, tag) \
    }

static void write_envelope(uint8_t *saved, const edgef *ef, uint32_t serial)
{
    uint8_t *at = put(saved, STATE_MAGIC, 4);

    *at++ = 'S';
    *at++ = EDGEF_NEWEST_FORMAT;
    *at++ = MSGPACK_UINT32;
    at = put(at, serial, 4);
    *at++ = MSGPACK_BIN32;
    at = put(at, (uint32_t)(size_of_state(ef) - ENVELOPE_BYTES), 4);
    EACH_SAVED_PART(WRITE_PART)
    WRITE_RECORD(core, EDGEF_PART_CORE)
    *at = MSGPACK_UINT32;
    put(at + 1, ~crc_of(UINT32_MAX, saved, (size_t)(at - saved)), 4);
}

EDGEF_API edgef_status edgef_save(uint8_t *saved, size_t capacity, const edgef *ef)
{
    if (capacity < size_of_state(ef)) {
        return EDGEF_ERR_SPACE;
    }
    write_envelope(saved, ef, 0);
    return EDGEF_OK;
}

#define READ_RECORD(name, own_tag)                                          \
    if (tag == own_tag && saved->owner == owner_of_##name##_record(ef)) {   \
        return read_##name##_record(ef, saved);                             \
    }

#define READ_PART(name, own_tag)   \
    if (HAS(ef, name)) {           \
        READ_RECORD(name, own_tag) \
    }

static edgef_status read_record(edgef *ef, unsigned tag, const record *saved)
{
    EACH_SAVED_PART(READ_PART)
    READ_RECORD(core, EDGEF_PART_CORE)
    return EDGEF_ERR_FOREIGN;
}

/* Take each record that its part accepts. If none does, the first refusal is the result. */
static edgef_status read_records(edgef *ef, const uint8_t *at, size_t left)
{
    edgef_status refusal = EDGEF_OK;
    unsigned taken = 0, dropped = EDGEF_PART_CORE; /* every state has that one */

    while (left >= AT_BODY && get(at + AT_BODY_SIZE, 4) <= left - AT_BODY) {
        edgef_status status;
        record saved;

        saved.body = at + AT_BODY;
        saved.size = (size_t)get(at + AT_BODY_SIZE, 4);
        saved.owner = get(at + AT_OWNER, 4);
        if ((status = read_record(ef, *at, &saved)) == EDGEF_OK) {
            taken |= *at;
        } else {
            dropped |= *at;
            refusal = refusal == EDGEF_OK ? status : refusal;
        }
        at = saved.body + saved.size;
        left -= AT_BODY + saved.size;
    }
    if (!taken) {
        return refusal == EDGEF_OK ? EDGEF_ERR_FORMAT : refusal;
    }
    ef->dropped = (uint8_t)((dropped | (left ? *at : 0u)) & ~taken);
    return ef->dropped || left || refusal != EDGEF_OK ? EDGEF_PARTIAL : EDGEF_OK;
}

EDGEF_API edgef_status edgef_restore(edgef *ef, const uint8_t *saved, size_t size)
{
    edgef_status status;
    record content;

    if (size > AT_VERSION && saved[AT_VERSION] < EDGEF_NEWEST_FORMAT) {
        return restore_old_state(ef, saved, size);
    }
    status = open_whole(&content, saved, size);
    return status == EDGEF_OK ? read_records(ef, content.body, content.size) : status;
}

EDGEF_API unsigned edgef_dropped(const edgef *ef)
{
    return ef->dropped;
}
