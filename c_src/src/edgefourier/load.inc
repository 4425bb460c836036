/* Validating a model's bytes, and setting up a handle for them. Nothing is checked again once a model runs. */

#define MODEL_MAGIC UINT32_C(0x97A34546) /* an array of 7, then "EF" of "EFP" */

#define PLUS_TAG(name, tag) +tag
#define PARTS_SWITCHED_ON (0u EACH_PART(PLUS_TAG))
#define SKIPPABLE_PARTS 0x70u /* a model runs without these, so firmware may leave their switches off */

enum { ALIGNMENT = 4 }; /* a buffer has so many bytes to spare, so that it may start anywhere */

/* U32, where size matters more than speed. */
static uint32_t number_at(const uint8_t *at)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < 4; i++) {
        number = number << 8 | U8(at + i);
    }
    return number;
}

/* The end of a section, from its first byte. */
static const uint8_t *section_end(const uint8_t *section)
{
    return END_OF(section);
}

/* It calls nothing, since it lies at the end of the deepest chain of calls. */
static const uint8_t *weights_of(const uint8_t *model)
{
    const uint8_t *at = model + AT_SCHEMA;

    for (unsigned sections = 2; sections; sections--) {
        at += U16(at - 2) + FRAME_BYTES;
    }
    return at;
}

static uint32_t model_crc(const uint8_t *model, const uint8_t *end)
{
    uint32_t crc = UINT32_MAX;
    while (model != end) {
        crc = crc_add(crc, U8(model++));
    }
    return ~crc;
}

static uint32_t identity_of(const uint8_t *model)
{
    return model_crc(model, section_end(weights_of(model)));
}

/* ---- The core ---- */

static unsigned class_columns(const uint8_t *model)
{
    unsigned classes = U8(model + AT_CLASSES);
    return classes == 2 ? 1 : classes;
}

/* Whether the records fill their section exactly, and each refers only to inputs and terms that exist. */
static int terms_are_valid(const uint8_t *model, unsigned inputs, unsigned terms)
{
    const uint8_t *term = section_end(model + AT_SCHEMA) + FRAME_BYTES;
    size_t left = U16(term - 2);

    for (unsigned t = 1; t < terms; t++) {
        unsigned head = U16(term), kind = head >> 13; /* with nothing left, this reads the next frame */
        size_t bytes = kind == PRODUCT ? PRODUCT_BYTES : kind < RAMP ? STEP_BYTES : LONG_BYTES;

        if (left < bytes || kind > BRANCH_ABOVE) {
            return 0;
        }
        if (kind == PRODUCT ? head >= t : head % MAX_INPUTS >= inputs || I8(term + AT_LOW) > I8(term + AT_HIGH)) {
            return 0;
        }
        term += bytes;
        left -= bytes;
        if (kind == RAMP ? U8(term - 1) > MAX_SHIFT : bytes != STEP_BYTES && U16(term - 2) >= t) {
            return 0;
        }
    }
    return left == 0;
}

/* Whether a marker, a length and that many bytes lie before `end`. */
static int is_framed(const uint8_t *at, const uint8_t *end, unsigned marker)
{
    size_t left = (size_t)(end - at);
    return left >= FRAME_BYTES && U8(at) == marker && U16(at + 1) <= left - FRAME_BYTES;
}

/* Whether four sections fill the space up to `end`. */
static int sections_are_valid(const uint8_t *model, const uint8_t *end)
{
    const uint8_t *at = model + AT_HEADER_BIN;

    for (unsigned section = 0; section < 4; section++) {
        if (!is_framed(at, end, MSGPACK_BIN16)) {
            return 0;
        }
        at = section_end(at + FRAME_BYTES);
    }
    return at == end;
}

/* Whether the header's fields are in range, and the terms and weights agree with them. */
OWN_FRAME static int content_is_valid(const uint8_t *model)
{
    unsigned inputs = U16(model + AT_INPUTS), terms = U16(model + AT_TERM_COUNT), concepts = U8(model + AT_CONCEPTS);
    unsigned columns = class_columns(model) + U8(model + AT_GATED);
    uint16_t weight_bytes = (uint16_t)number_at(weights_of(model) - 4); /* in less code than U16 */

    for (unsigned offset = AT_SCORE_SHIFT; offset < AT_PATIENCE; offset++) {
        if (U8(model + offset) > MAX_SHIFT) {
            return 0;
        }
    }
    return inputs - 1 < MAX_INPUTS && terms - 1 < MAX_TERMS && U16(model + AT_CORRECTED) <= terms &&
           U8(model + AT_CLASSES) >= 1 && U8(model + AT_GATED) <= 1 && columns <= UINT8_MAX &&
           U8(model + AT_START) < concepts && weight_bytes == (uint32_t)concepts * columns * terms &&
           terms_are_valid(model, inputs, terms);
}

static edgef_status check_core(const uint8_t *model, size_t size)
{
    const uint8_t *end;

    if (size <= AT_VERSION || number_at(model) != MODEL_MAGIC || U8(model + AT_LETTER) != 'P') {
        return EDGEF_ERR_FORMAT;
    }
    if (U8(model + AT_VERSION) - 1 >= EDGEF_NEWEST_FORMAT) {
        return EDGEF_ERR_VERSION;
    }
    end = model + (size - CHECKSUM_BYTES);
    if (size <= AT_PARTS + CHECKSUM_BYTES || U8(end) != MSGPACK_UINT32 || number_at(end + 1) != model_crc(model, end)) {
        return EDGEF_ERR_DAMAGED;
    }
    if (!sections_are_valid(model, end) || !header_fits_its_format(model) || !content_is_valid(model)) {
        return EDGEF_ERR_FORMAT;
    }
    return EDGEF_OK;
}

static uint32_t core_words(const uint8_t *model)
{
    return (uint32_t)class_columns(model) * U16(model + AT_CORRECTED) + PENALTIES + U8(model + AT_CONCEPTS) +
           TRACKER_WORDS * U8(model + AT_CLASSES);
}

/* ---- The parts ---- */

static int has_parts(const uint8_t *model)
{
    return U16(model + AT_SCHEMA - 2) > AT_PARTS - AT_SCHEMA;
}

static unsigned parts_of(const uint8_t *model)
{
    return has_parts(model) ? U8(model + AT_PARTS) : 0;
}

/* A part's section, or NULL if the model lacks it. For part 0, which is none: NULL unless all are rightly framed. */
static const uint8_t *section_of(const uint8_t *model, unsigned part)
{
    const uint8_t *at = model + AT_PARTS + 1, *end = section_end(model + AT_SCHEMA);

    for (unsigned tag = 1; tag <= parts_of(model); tag <<= 1) {
        if (parts_of(model) & tag) {
            if (!is_framed(at, end, tag)) {
                return NULL;
            }
            if (tag == part) {
                return at + FRAME_BYTES;
            }
            at = section_end(at + FRAME_BYTES);
        }
    }
    return part == 0 && parts_of(model) && at == end ? end : NULL;
}

#define CHECK_PART(name, tag)                                                         \
    if (parts_of(model) & tag) {                                                      \
        int32_t ram_bytes = check_##name##_part(info, model, section_of(model, tag)); \
        if (ram_bytes < 0) {                                                          \
            return (edgef_status)-ram_bytes;                                          \
        }                                                                             \
        info->ram_bytes += (uint32_t)ram_bytes;                                       \
    }

/* Validate the parts of a model whose core is valid. Set info->ram_bytes, and let each part add what it knows. */
static COPIED edgef_status check_parts(edgef_info *info, const uint8_t *model)
{
    if (parts_of(model) & ~(PARTS_SWITCHED_ON | SKIPPABLE_PARTS)) {
        return EDGEF_ERR_PART;
    }
    if (PARTS_SWITCHED_ON && has_parts(model) && !section_of(model, 0)) {
        return EDGEF_ERR_FORMAT;
    }
    info->ram_bytes = 2 * (core_words(model) + U8(model + AT_CLASSES) + (U16(model + AT_TERM_COUNT) + 1) / 2) + ALIGNMENT;
    EACH_PART(CHECK_PART)
    return EDGEF_OK;
}

/* ---- The whole ---- */

edgef_status edgef_check(edgef_info *info, const uint8_t *model, size_t size)
{
    edgef_status status = check_core(model, size);

    if (status != EDGEF_OK) {
        return status;
    }
    info->identity = identity_of(model);
    info->schema = number_at(model + AT_SCHEMA);
    info->axes = info->window = info->hop = info->channels = info->spare_classes = info->places = 0;
    info->saved_bytes = ENVELOPE_BYTES + AT_BODY + 2 * core_words(model);
    info->inputs = (uint16_t)U16(model + AT_INPUTS);
    info->classes = (uint8_t)U8(model + AT_CLASSES);
    info->concepts = (uint8_t)U8(model + AT_CONCEPTS);
    info->parts = (uint8_t)parts_of(model);
    return check_parts(info, model);
}

/* The parts' RAM comes first, since it is in whole words. */
#define PLACE_PART(name, tag)                                        \
    ef->name.section = section_of(model, tag);                       \
    ef->name.ram = next;                                             \
    if (ef->name.section) {                                          \
        next += check_##name##_part(&info, model, ef->name.section); \
    }

edgef_status edgef_load(edgef *ef, void *ram, size_t ram_bytes, const uint8_t *model, size_t size, uint32_t schema)
{
    edgef_status status = check_core(model, size);
    edgef_info info;
    uint8_t *next;

    info.saved_bytes = 0;
    if (status != EDGEF_OK || (status = check_parts(&info, model)) != EDGEF_OK) {
        return status;
    }
    if (schema != EDGEF_ANY_SCHEMA && schema != number_at(model + AT_SCHEMA)) {
        return EDGEF_ERR_FOREIGN;
    }
    if (ram_bytes < info.ram_bytes) {
        return EDGEF_ERR_SPACE;
    }
    next = (uint8_t *)ram + (0 - (uintptr_t)ram) % ALIGNMENT;
    EACH_PART(PLACE_PART)
    ef->model = model;
    ef->weights = weights_of(model);
    ef->words = (int16_t *)(void *)next;
    ef->scores = ef->words + core_words(model);
    ef->inputs = (uint16_t)U16(model + AT_INPUTS);
    ef->terms = (uint16_t)U16(model + AT_TERM_COUNT);
    ef->corrected = (uint16_t)U16(model + AT_CORRECTED);
    ef->patience = (uint16_t)U16(model + AT_PATIENCE);
    ef->classes = (uint8_t)U8(model + AT_CLASSES);
    ef->concepts = (uint8_t)U8(model + AT_CONCEPTS);
    ef->first = ef->classes == 2;
    ef->concept_bytes = (uint16_t)((ef->classes + U8(model + AT_GATED) - ef->first) * ef->terms);
    start(ef);
    convert_old_model(ef);
    return EDGEF_OK;
}
