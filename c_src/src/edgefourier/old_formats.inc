/* Formats 1 and 2, converted as they are loaded or restored, so that nothing else asks which format it runs.
 *
 * A model of format 2 is laid out as one of format 3. One of format 1 has no patience and no parts, and believes every
 * label. A saved state of either is an envelope around the body of the core's record, with the owner in place of the
 * serial number. In format 1 it lacks the words before ACTIVE. A teachable model's examples have their own envelope,
 * which comes first.
 */

#if !COMPILED
static int header_fits_its_format(const uint8_t *model)
{
    unsigned size = U16(model + AT_SCHEMA - 2);

    return U8(model + AT_VERSION) == 1 ? size == AT_PATIENCE - AT_SCHEMA : size >= AT_PARTS - AT_SCHEMA;
}
#endif

/* Labels that are believed from the start, and are never overdue, are believed for ever. */
static COPIED void convert_old_model(edgef *ef)
{
    if (SETTING(ef, VERSION) == 1) {
#if !COMPILED
        ef->patience = UINT16_MAX;
#endif
        ef->words[LABELS_SEEN] = BELIEVED;
    }
}

static edgef_status restore_old_core(edgef *ef, const uint8_t *saved, size_t size)
{
    record words;
    edgef_status status = open_whole(&words, saved, size);

    if (status != EDGEF_OK) {
        return status;
    }
    if (words.owner != owner_of_core_record(ef)) {
        return EDGEF_ERR_FOREIGN;
    }
    if (saved[AT_VERSION] != 1) {
        return read_words(ef, &words, 0);
    }
    if ((status = read_words(ef, &words, ACTIVE)) == EDGEF_OK) {
        ef->words[SILENCE] = ef->words[PACE] = 0;
        ef->words[LABELS_SEEN] = BELIEVED;
    }
    return status;
}

static edgef_status restore_old_state(edgef *ef, const uint8_t *saved, size_t size)
{
    edgef_status status;
    record examples;

    if (saved[AT_LETTER] != 'T') {
        if ((status = restore_old_core(ef, saved, size)) == EDGEF_OK) {
            ef->dropped = 0;
        }
        return status;
    }
    if ((status = open_envelope(&examples, saved, size, 'T')) != EDGEF_OK ||
        (status = read_record(ef, EDGEF_PART_TEACH, &examples)) != EDGEF_OK) {
        return status;
    }
    examples.size += ENVELOPE_BYTES;
    ef->dropped = restore_old_core(ef, saved + examples.size, size - examples.size) == EDGEF_OK ? 0 : EDGEF_PART_CORE;
    return ef->dropped ? EDGEF_PARTIAL : EDGEF_OK;
}
