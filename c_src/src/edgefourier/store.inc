/* Two slots of saved states. Each has a serial number under its checksum, so a torn write can never pass for either
 * the new state or the old. Nothing is kept between calls: each looks at both slots. */

typedef struct {
    uint32_t serial;     /* 0 if neither slot holds a whole state */
    size_t content_size;
    unsigned slot;
} latest_slot;

/* Note a slot in `latest` if it holds a whole state that is later. It is checked a buffer at a time, since the model
 * that saved it may have had a larger state than this one. Returns nonzero if reading fails. */
static int survey_slot(latest_slot *latest, const edgef_store *store, unsigned slot)
{
    uint8_t *buffer = store->buffer;
    uint32_t serial, crc = UINT32_MAX;
    size_t end, step;

    if (store->read(store->context, slot, 0, buffer, AT_CONTENT)) {
        return 1;
    }
    serial = get(buffer + AT_SERIAL, 4);
    if (get(buffer, 4) != STATE_MAGIC || buffer[AT_LETTER] != 'S' || buffer[AT_VERSION] != EDGEF_NEWEST_FORMAT ||
        !content_fits(buffer, store->slot_bytes) || serial <= latest->serial) {
        return 0;
    }
    end = AT_CONTENT + (size_t)get(buffer + AT_CONTENT_SIZE, 4);
    for (size_t at = 0; at < end; at += step) {
        step = end - at < store->buffer_bytes ? end - at : store->buffer_bytes;
        if (store->read(store->context, slot, at, buffer, step)) {
            return 1;
        }
        crc = crc_of(crc, buffer, step);
    }
    if (store->read(store->context, slot, end, buffer, CHECKSUM_BYTES)) {
        return 1;
    }
    if (matches_checksum(buffer, crc)) {
        latest->serial = serial;
        latest->content_size = end - AT_CONTENT;
        latest->slot = slot;
    }
    return 0;
}

static edgef_status find_latest(latest_slot *latest, const edgef_store *store, const edgef *ef)
{
    latest->serial = 0;
    latest->content_size = 0;
    latest->slot = 1;
    if (store->buffer_bytes < size_of_state(ef) || store->slot_bytes < size_of_state(ef)) {
        return EDGEF_ERR_SPACE;
    }
    return survey_slot(latest, store, 0) || survey_slot(latest, store, 1) ? EDGEF_ERR_STORE : EDGEF_OK;
}

EDGEF_API edgef_status edgef_store_save(const edgef_store *store, const edgef *ef)
{
    latest_slot latest;
    edgef_status status = find_latest(&latest, store, ef);

    if (status != EDGEF_OK) {
        return status;
    }
    write_envelope(store->buffer, ef, latest.serial + 1); /* no memory lasts for 2^32 writes */
    return store->write(store->context, !latest.slot, store->buffer, size_of_state(ef)) ? EDGEF_ERR_STORE : EDGEF_OK;
}

/* The records that carry over to another model come first, so a larger state loses only its end to the buffer. */
EDGEF_API edgef_status edgef_store_restore(edgef *ef, const edgef_store *store)
{
    latest_slot latest;
    edgef_status status = find_latest(&latest, store, ef);
    size_t size = latest.content_size < store->buffer_bytes ? latest.content_size : store->buffer_bytes;

    if (status != EDGEF_OK || latest.serial == 0) {
        return status != EDGEF_OK ? status : EDGEF_ERR_FORMAT;
    }
    if (store->read(store->context, latest.slot, AT_CONTENT, store->buffer, size)) {
        return EDGEF_ERR_STORE;
    }
    status = read_records(ef, store->buffer, size);
    return status == EDGEF_ERR_FORMAT && size < latest.content_size ? EDGEF_ERR_FOREIGN : status;
}
