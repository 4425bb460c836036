/* The edgefourier runtime. formats/SPEC.md defines every byte and every operation, under the names used here. */
#include "edgefourier.h"

#ifndef EDGEF_READ_BYTE
#ifdef __AVR__
#include <avr/pgmspace.h>
#define EDGEF_READ_BYTE(pointer) pgm_read_byte(pointer)
#else
#define EDGEF_READ_BYTE(pointer) (*(pointer))
#endif
#endif

/* Offsets in a model, up to the first term. */
enum {
    AT_VERSION = 5,
    AT_HEADER_BIN = 6,
    AT_SCHEMA = 9,
    AT_INPUTS = 13,
    AT_TERM_COUNT = 15,
    AT_CORRECTED = 17,
    AT_CLASSES = 19,
    AT_CONCEPTS = 20,
    AT_START = 21,
    AT_GATED = 22,
    AT_PENALTY_CAP = 23,
    AT_LOSS_CAP = 24,
    AT_MEMORY_CAP = 25,
    AT_MEMORY_BONUS = 26,
    AT_HORIZON = 27,
    AT_SCORE_SHIFT = 28, /* from here on, all are shifts */
    AT_GATE_SHIFT,
    AT_STEP_SHIFT,
    AT_DECAY_SHIFT,
    AT_MEMORY_DECAY_SHIFT,
    AT_LEVEL_STEP_SHIFT,
    AT_LEVEL_SHIFT,
    AT_TERMS_BIN,
    AT_TERMS = AT_TERMS_BIN + 3
};

/* Offsets in a saved state. */
enum { AT_IDENTITY = 7, AT_WORDS_BIN = 11, AT_WORDS = 16 };

/* Offsets in RAM, in words. After the penalties come a tracker for each class, then the live weights. */
enum { ACTIVE, PINNED, FROZEN, LABELS, NOVELTY, PENALTIES };
enum { MEMORY, LEVEL, TRACKER_WORDS };

enum { PRODUCT, ABOVE, EQUALS, RAMP };
enum { PRODUCT_BYTES = 4, STEP_BYTES = 8, RAMP_BYTES = 10, BIN_BYTES = 3, CHECKSUM_BYTES = 5 };
enum { MSGPACK_BIN16 = 0xC5, MSGPACK_BIN32 = 0xC6, MSGPACK_UINT32 = 0xCE };
enum { MAX_INPUTS = 8192, MAX_TERMS = 511, MAX_SHIFT = 31, WORD_MAX = 32767 };
enum { ONE = 64, BIT = 256, QUARTER_BIT = 64 }; /* a term's unit value; a score's */

#define MODEL_MAGIC UINT32_C(0x97A34546) /* an array of 7, then "EF" of "EFP" */
#define STATE_MAGIC UINT32_C(0x95A34546) /* an array of 5, then "EF" of "EFS" */
#define SIGN UINT32_C(0x80000000)
#define INFINITE UINT32_C(0x7F800000)
#define QUIET_NAN UINT32_C(0x7FC00000)
#define CERTAIN INT32_C(32768) /* a probability of 1 */

/* C99 allows reading a union through its other member. */
typedef union {
    float number;
    uint32_t bits;
} float_bits;

/* ---- Reading a model: big-endian, a byte at a time, so at any alignment ---- */

#define U8(pointer) ((unsigned)EDGEF_READ_BYTE(pointer))
#define I8(pointer) ((int8_t)EDGEF_READ_BYTE(pointer))
#define U16(pointer) (U8(pointer) << 8 | U8((pointer) + 1))
#define U32(pointer) ((((uint32_t)U16(pointer) << 8 | U8((pointer) + 2)) << 8) | U8((pointer) + 3))
#define SETTING(ef, offset) U8((ef)->model + (offset))

/* CRC-32 as in zlib, a bit at a time to need no table. Start at all ones, and invert the result. */
static uint32_t crc_add(uint32_t crc, unsigned byte)
{
    crc ^= byte;
    for (unsigned bit = 0; bit < 8; bit++) {
        crc = crc & 1u ? crc >> 1 ^ UINT32_C(0xEDB88320) : crc >> 1;
    }
    return crc;
}

static uint32_t model_crc(const uint8_t *model, const uint8_t *end)
{
    uint32_t crc = UINT32_MAX;
    while (model != end) {
        crc = crc_add(crc, U8(model++));
    }
    return ~crc;
}

/* The end of a section, from its first byte. */
static const uint8_t *section_end(const uint8_t *section)
{
    return section + U16(section - 2);
}

/* ---- Arithmetic ---- */

/* x / 2^shift, rounded toward zero, so that both signs behave alike. */
static int32_t shrink(int32_t x, unsigned shift)
{
    return x < 0 ? -(-x >> shift) : x >> shift;
}

/* x less x / 2^shift rounded away from zero, so that it reaches zero. */
static int32_t decay(int32_t x, unsigned shift)
{
    int32_t sign = x < 0 ? -1 : x > 0;
    return x - sign - shrink(x - sign, shift);
}

static int16_t saturate(int32_t x)
{
    return (int16_t)(x > WORD_MAX ? WORD_MAX : x < -WORD_MAX ? -WORD_MAX : x);
}

/* CERTAIN / 2^(loss / BIT), by a parabola within each halving. */
static int32_t probability(int32_t loss)
{
    int32_t part = loss & (BIT - 1);
    return loss >= 16 * BIT ? 0 : (CERTAIN - (part * (1000 - part) * 11 >> 7)) >> (loss >> 8);
}

/* ---- The inverse transform ---- */

static int16_t *trackers(const edgef *ef)
{
    return ef->ram + PENALTIES + ef->concepts;
}

static int16_t *live_weights(const edgef *ef)
{
    return trackers(ef) + TRACKER_WORDS * ef->classes;
}

static int8_t *term_values(const edgef *ef)
{
    return (int8_t *)(ef->scores + ef->classes);
}

static const uint8_t *concept_weights(const edgef *ef, unsigned concept_number)
{
    return ef->weights + (size_t)concept_number * ef->columns * ef->terms;
}

/* The value of a term that reads one input, whose float has these bits. */
static int factor_value(const uint8_t *term, unsigned kind, uint32_t bits)
{
    uint32_t magnitude = bits & ~SIGN;
    uint32_t origin = U32(term + 2);
    uint32_t position = 0; /* orders as the floats do, with every NaN below them all */
    int low = I8(term + 6);
    int high = I8(term + 7);

    if (magnitude <= INFINITE) {
        if (kind == RAMP) { /* a float's bits grow like its logarithm; below the knee, make them linear */
            unsigned knee = U8(term + 8);
            unsigned exponent = (unsigned)(magnitude >> 23);
            if (exponent > knee) {
                magnitude -= (uint32_t)knee << 23;
            } else {
                magnitude = knee - exponent > MAX_SHIFT ? 0 : (bits << 8 | SIGN) >> 9 >> (knee - exponent);
            }
        }
        position = bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
    } else if (kind == RAMP) {
        return 0;
    }
    if (kind == EQUALS ? position != origin : position <= origin) {
        return low;
    }
    if (kind != RAMP) {
        return high;
    }
    position = (position - origin) >> U8(term + 9);
    return position < (uint32_t)(high - low) ? low + (int)position : high;
}

static void evaluate_terms(const edgef *ef, const float *row)
{
    int8_t *values = term_values(ef);
    int8_t *next = values;
    const uint8_t *term = ef->model + AT_TERMS;

    *next++ = ONE;
    while (term != ef->weights - BIN_BYTES) {
        unsigned head = U16(term);
        int value;
        if (head >> 13 == PRODUCT) {
            value = values[head] * values[U16(term + 2)];
            value = value < 0 ? -(-value >> 6) : value >> 6;
            value = value > INT8_MAX ? INT8_MAX : value < -INT8_MAX ? -INT8_MAX : value;
            term += PRODUCT_BYTES;
        } else {
            float_bits input;
            input.number = row[head % MAX_INPUTS];
            value = factor_value(term, head >> 13, input.bits);
            term += head >> 13 == RAMP ? RAMP_BYTES : STEP_BYTES;
        }
        *next++ = (int8_t)value;
    }
}

/* One column's weighted sum of the terms, with `live` standing in for its first `corrected` weights. */
static int32_t sum_terms(const edgef *ef, const uint8_t *stored, const int16_t *live, size_t corrected)
{
    const int8_t *values = term_values(ef);
    int32_t sum = 0;
    size_t t = ef->terms;

    while (t != corrected) {
        t--;
        sum += I8(stored + t) * values[t];
    }
    sum *= ONE;
    while (t--) {
        sum += (int32_t)live[t] * values[t];
    }
    return sum;
}

/* Score each class under a stored concept or, for EDGEF_NO_CONCEPT, under the active one with its correction. */
static void score_classes(const edgef *ef, unsigned concept_number)
{
    int is_live = concept_number == EDGEF_NO_CONCEPT;
    const uint8_t *stored = concept_weights(ef, is_live ? (unsigned)ef->ram[ACTIVE] : concept_number);
    const int16_t *live = live_weights(ef);

    ef->scores[0] = 0;
    for (unsigned c = ef->first; c < ef->classes; c++) {
        int32_t sum = sum_terms(ef, stored, live, is_live ? ef->corrected : 0);
        ef->scores[c] = saturate(shrink(sum, SETTING(ef, AT_SCORE_SHIFT)));
        stored += ef->terms;
        live += ef->corrected;
    }
}

/* Take each class's level from its score and, with `remember`, add its memory. */
static void adjust_scores(const edgef *ef, int remember)
{
    const int16_t *tracker = trackers(ef);

    for (unsigned c = 0; c < ef->classes; c++, tracker += TRACKER_WORDS) {
        ef->scores[c] = saturate(ef->scores[c] - shrink(tracker[LEVEL], SETTING(ef, AT_LEVEL_SHIFT)) +
                                 (remember ? tracker[MEMORY] : 0));
    }
}

/* Turn the scores into losses, -log2 of their softmax, and return the first class with the top score. No class
 * trails by more than the loss cap, since any label may be a mistake. */
static unsigned scores_to_losses(const edgef *ef)
{
    int16_t *scores = ef->scores;
    unsigned best = 0;
    int32_t total = 0;
    int32_t cap = (int32_t)SETTING(ef, AT_LOSS_CAP) * QUARTER_BIT;
    int32_t top, offset = 0;

    for (unsigned c = 1; c < ef->classes; c++) {
        best = scores[c] > scores[best] ? c : best;
    }
    top = scores[best];
    for (unsigned c = 0; c < ef->classes; c++) {
        int32_t gap = top - scores[c];
        scores[c] = (int16_t)(gap > cap ? cap : gap);
        total += probability(scores[c]);
    }
    for (; total >= 2 * CERTAIN; total >>= 1) {
        offset += BIT;
    }
    total = (total - CERTAIN) >> 7;
    offset += total * (1000 - total) * 11 >> 13; /* log2 within a doubling, by a parabola */
    for (unsigned c = 0; c < ef->classes; c++) {
        scores[c] = (int16_t)(scores[c] + offset);
    }
    return best;
}

/* ---- Adapting ---- */

/* Make a concept active, with no correction. */
static void activate(edgef *ef, unsigned concept_number)
{
    const uint8_t *stored = concept_weights(ef, concept_number);
    int16_t *live = live_weights(ef);

    ef->ram[ACTIVE] = (int16_t)concept_number;
    ef->ram[LABELS] = 0;
    ef->ram[NOVELTY] = 0;
    ef->ram[PENALTIES + concept_number] = (int16_t)(SETTING(ef, AT_PENALTY_CAP) * QUARTER_BIT);
    for (unsigned c = ef->first; c < ef->classes; c++, stored += ef->terms) {
        for (unsigned t = 0; t < ef->corrected; t++) {
            *live++ = (int16_t)(I8(stored + t) * ONE);
        }
    }
}

/* Penalties are relative to the live spectrum. Switch to a concept that has pulled ahead of it, and cap the rest. */
static void switch_concept(edgef *ef)
{
    int16_t *penalties = ef->ram + PENALTIES;
    int32_t cap = (int32_t)SETTING(ef, AT_PENALTY_CAP) * QUARTER_BIT;
    unsigned best = EDGEF_NO_CONCEPT;
    int32_t least = 0;

    for (unsigned k = 0; k < ef->concepts; k++) {
        if (penalties[k] < least && (!ef->ram[PINNED] || k == (unsigned)ef->ram[ACTIVE])) {
            least = penalties[k];
            best = k;
        }
    }
    if (least < 0) {
        penalties[ef->ram[ACTIVE]] = 0; /* it inherits the live spectrum's record */
    }
    for (unsigned k = 0; k < ef->concepts; k++) {
        int32_t penalty = penalties[k] - least;
        penalties[k] = (int16_t)(penalty > cap ? cap : penalty < 0 ? 0 : penalty);
    }
    if (least < 0) {
        activate(ef, best);
    }
}

/* One gradient step on the live weights, from the losses in the scratch RAM. */
static void learn_correction(edgef *ef, unsigned label)
{
    const uint8_t *stored = concept_weights(ef, (unsigned)ef->ram[ACTIVE]);
    const int8_t *values = term_values(ef);
    int16_t *live = live_weights(ef);
    unsigned labels = ef->ram[LABELS] == WORD_MAX ? WORD_MAX / 2 + 1 : (unsigned)ef->ram[LABELS] + 1;
    int decays = (uint32_t)labels << (MAX_SHIFT - SETTING(ef, AT_DECAY_SHIFT)) << 1 == 0;

    ef->ram[LABELS] = (int16_t)labels;
    for (unsigned c = ef->first; c < ef->classes; c++, stored += ef->terms) {
        int32_t error = (c == label ? CERTAIN : 0) - probability(ef->scores[c]);
        for (unsigned t = 0; t < ef->corrected; t++, live++) {
            int32_t weight = *live;
            if (decays) {
                int32_t base = I8(stored + t) * ONE;
                weight = base + decay(weight - base, 4);
            }
            *live = saturate(weight + shrink(error * values[t], SETTING(ef, AT_STEP_SHIFT)));
        }
    }
}

/* ---- Loading ---- */

/* Whether the records fill [term, end) exactly, and each refers only to inputs and terms that exist. */
static int terms_are_valid(const edgef *ef, const uint8_t *term, const uint8_t *end)
{
    for (unsigned t = 1; t < ef->terms; t++) {
        unsigned head, kind;
        if ((size_t)(end - term) < PRODUCT_BYTES) {
            return 0;
        }
        head = U16(term);
        kind = head >> 13;
        if (kind == PRODUCT) {
            if (head >= t || U16(term + 2) >= t) {
                return 0;
            }
            term += PRODUCT_BYTES;
        } else {
            size_t bytes = kind == RAMP ? RAMP_BYTES : STEP_BYTES;
            if ((size_t)(end - term) < bytes || kind > RAMP || head % MAX_INPUTS >= ef->inputs ||
                I8(term + 6) > I8(term + 7) || (kind == RAMP && U8(term + 9) > MAX_SHIFT)) {
                return 0;
            }
            term += bytes;
        }
    }
    return term == end;
}

/* Validate a model, and fill in all of `ef` but its RAM. */
static edgef_status parse(edgef *ef, const uint8_t *model, size_t size)
{
    const uint8_t *at, *end;
    unsigned shifts = 0;

    if (size <= AT_VERSION || U32(model) != MODEL_MAGIC || U8(model + 4) != 'P') {
        return EDGEF_ERR_FORMAT;
    }
    if (U8(model + AT_VERSION) != EDGEF_FORMAT_VERSION) {
        return EDGEF_ERR_VERSION;
    }
    end = model + (size - CHECKSUM_BYTES);
    if (size < AT_TERMS + CHECKSUM_BYTES || U8(end) != MSGPACK_UINT32 || U32(end + 1) != model_crc(model, end)) {
        return EDGEF_ERR_DAMAGED;
    }
    at = model + AT_HEADER_BIN;
    for (unsigned section = 0; section < 4; section++) {
        size_t left = (size_t)(end - at);
        if (left < BIN_BYTES || U8(at) != MSGPACK_BIN16 || U16(at + 1) > left - BIN_BYTES) {
            return EDGEF_ERR_FORMAT;
        }
        at = section_end(at + BIN_BYTES);
    }
    if (at != end || section_end(model + AT_SCHEMA) != model + AT_TERMS_BIN) {
        return EDGEF_ERR_FORMAT;
    }
    for (unsigned offset = AT_SCORE_SHIFT; offset < AT_TERMS_BIN; offset++) {
        shifts |= U8(model + offset);
    }
    end = section_end(model + AT_TERMS);
    ef->model = model;
    ef->weights = end + BIN_BYTES;
    ef->inputs = (uint16_t)U16(model + AT_INPUTS);
    ef->terms = (uint16_t)U16(model + AT_TERM_COUNT);
    ef->corrected = (uint16_t)U16(model + AT_CORRECTED);
    ef->classes = (uint8_t)U8(model + AT_CLASSES);
    ef->concepts = (uint8_t)U8(model + AT_CONCEPTS);
    ef->first = ef->classes == 2;
    ef->columns = (uint8_t)(ef->classes - ef->first + U8(model + AT_GATED));
    if (shifts > MAX_SHIFT || ef->inputs - 1u >= MAX_INPUTS || ef->terms - 1u >= MAX_TERMS ||
        ef->corrected > ef->terms || ef->classes < 2 || ef->columns == 0 || U8(model + AT_GATED) > 1 ||
        U8(model + AT_START) >= ef->concepts || U16(end + 1) != (uint32_t)ef->concepts * ef->columns * ef->terms ||
        !terms_are_valid(ef, model + AT_TERMS, end)) {
        return EDGEF_ERR_FORMAT;
    }
    return EDGEF_OK;
}

static uint32_t saved_words(const edgef *ef)
{
    return PENALTIES + ef->concepts + (uint32_t)TRACKER_WORDS * ef->classes +
           (uint32_t)(ef->classes - ef->first) * ef->corrected;
}

static uint32_t ram_needed(const edgef *ef)
{
    return 2 * (saved_words(ef) + ef->classes + (ef->terms + 1u) / 2);
}

static uint32_t saved_size(const edgef *ef)
{
    return AT_WORDS + 2 * saved_words(ef) + CHECKSUM_BYTES;
}

static uint32_t identity(const edgef *ef)
{
    return model_crc(ef->model, section_end(ef->weights));
}

edgef_status edgef_check(edgef_info *info, const uint8_t *model, size_t size)
{
    edgef ef;
    edgef_status status = parse(&ef, model, size);

    if (status == EDGEF_OK) {
        info->identity = identity(&ef);
        info->schema = U32(model + AT_SCHEMA);
        info->ram_bytes = ram_needed(&ef);
        info->saved_bytes = saved_size(&ef);
        info->inputs = ef.inputs;
        info->classes = ef.classes;
        info->concepts = ef.concepts;
    }
    return status;
}

edgef_status edgef_load(edgef *ef, int16_t *ram, size_t ram_bytes, const uint8_t *model, size_t size,
                        uint32_t schema)
{
    edgef loaded;
    edgef_status status = parse(&loaded, model, size);

    if (status != EDGEF_OK) {
        return status;
    }
    if (schema != EDGEF_ANY_SCHEMA && schema != U32(model + AT_SCHEMA)) {
        return EDGEF_ERR_FOREIGN;
    }
    if (ram_bytes < ram_needed(&loaded)) {
        return EDGEF_ERR_SPACE;
    }
    loaded.ram = ram;
    loaded.scores = ram + saved_words(&loaded);
    *ef = loaded;
    while (ram != ef->scores) {
        *ram++ = 0;
    }
    activate(ef, U8(model + AT_START));
    return EDGEF_OK;
}

/* ---- Running ---- */

edgef_status edgef_predict(edgef_answer *answer, const edgef *ef, const float *row, size_t inputs)
{
    if (inputs != ef->inputs) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    score_classes(ef, EDGEF_NO_CONCEPT);
    adjust_scores(ef, 1);
    answer->label = (uint8_t)scores_to_losses(ef);
    answer->confidence = (uint8_t)(probability(ef->scores[answer->label]) * 255 >> 15);
    answer->active = (uint8_t)ef->ram[ACTIVE];
    return EDGEF_OK;
}

edgef_status edgef_observe(edgef *ef, const float *row, size_t inputs)
{
    int16_t *tracker = trackers(ef);
    int32_t cap = (int32_t)SETTING(ef, AT_MEMORY_CAP) * QUARTER_BIT;

    if (inputs != ef->inputs) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    score_classes(ef, EDGEF_NO_CONCEPT);
    for (unsigned c = 0; c < ef->classes; c++) {
        int16_t *level = tracker + TRACKER_WORDS * c + LEVEL;
        *level = saturate(*level + shrink((int32_t)ef->scores[c] - *level, SETTING(ef, AT_LEVEL_STEP_SHIFT)));
    }
    adjust_scores(ef, 1);
    scores_to_losses(ef);
    for (unsigned c = 0; c < ef->classes; c++) {
        int32_t loss = decay(ef->scores[c], SETTING(ef, AT_MEMORY_DECAY_SHIFT));
        tracker[TRACKER_WORDS * c + MEMORY] = (int16_t)-(loss > cap ? cap : loss);
    }
    if (SETTING(ef, AT_GATED)) {
        size_t gate = (size_t)(ef->columns - 1) * ef->terms;
        int32_t own = sum_terms(ef, concept_weights(ef, (unsigned)ef->ram[ACTIVE]) + gate, NULL, 0);
        for (unsigned k = 0; k < ef->concepts; k++) {
            int32_t behind = own - sum_terms(ef, concept_weights(ef, k) + gate, NULL, 0);
            ef->ram[PENALTIES + k] = saturate(ef->ram[PENALTIES + k] + shrink(behind, SETTING(ef, AT_GATE_SHIFT)));
        }
        switch_concept(ef);
    }
    return EDGEF_OK;
}

edgef_status edgef_feedback(edgef *ef, const float *row, size_t inputs, unsigned label, uint16_t age)
{
    int32_t live_loss, behind;

    if (inputs != ef->inputs || label >= ef->classes) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    score_classes(ef, EDGEF_NO_CONCEPT);
    adjust_scores(ef, 0);
    scores_to_losses(ef);
    live_loss = ef->scores[label];
    if (!ef->ram[FROZEN]) {
        learn_correction(ef, label);
    }
    for (unsigned k = 0; k < ef->concepts; k++) {
        score_classes(ef, k);
        adjust_scores(ef, 0);
        scores_to_losses(ef);
        behind = ef->scores[label] - live_loss;
        ef->ram[PENALTIES + k] = saturate(ef->ram[PENALTIES + k] + behind);
        if (k == (unsigned)ef->ram[ACTIVE]) {
            ef->ram[NOVELTY] = saturate(decay(ef->ram[NOVELTY], 8) + shrink(behind, 3));
        }
    }
    switch_concept(ef);
    if (age <= SETTING(ef, AT_HORIZON)) {
        for (unsigned c = 0; c < ef->classes; c++) {
            trackers(ef)[TRACKER_WORDS * c + MEMORY] =
                (int16_t)(c == label ? 0 : -(int)SETTING(ef, AT_MEMORY_BONUS) * QUARTER_BIT);
        }
    }
    return EDGEF_OK;
}

edgef_status edgef_pin(edgef *ef, unsigned concept_number)
{
    int pins = concept_number != EDGEF_NO_CONCEPT;

    if (pins && concept_number >= ef->concepts) {
        return EDGEF_ERR_ARGUMENT;
    }
    if (pins && concept_number != (unsigned)ef->ram[ACTIVE]) {
        activate(ef, concept_number);
    }
    ef->ram[PINNED] = (int16_t)pins;
    return EDGEF_OK;
}

void edgef_correct(edgef *ef, int enabled)
{
    ef->ram[FROZEN] = !enabled;
    activate(ef, (unsigned)ef->ram[ACTIVE]);
}

unsigned edgef_novelty(const edgef *ef)
{
    return ef->ram[NOVELTY] > 0 ? (unsigned)ef->ram[NOVELTY] / (BIT >> 3) : 0;
}

/* ---- Saved states: big-endian like a model, but always in RAM ---- */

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

static uint32_t state_crc(const uint8_t *saved, const uint8_t *end)
{
    uint32_t crc = UINT32_MAX;
    while (saved != end) {
        crc = crc_add(crc, *saved++);
    }
    return ~crc;
}

static int32_t saved_word(const uint8_t *saved, size_t word)
{
    return (int32_t)(get(saved + AT_WORDS + 2 * word, 2) ^ 0x8000u) - INT32_C(0x8000);
}

edgef_status edgef_save(uint8_t *saved, size_t capacity, const edgef *ef)
{
    uint8_t *at;

    if (capacity < saved_size(ef)) {
        return EDGEF_ERR_SPACE;
    }
    at = put(saved, STATE_MAGIC, 4);
    *at++ = 'S';
    *at++ = EDGEF_FORMAT_VERSION;
    *at++ = MSGPACK_UINT32;
    at = put(at, identity(ef), 4);
    *at++ = MSGPACK_BIN32;
    at = put(at, 2 * saved_words(ef), 4);
    for (const int16_t *word = ef->ram; word != ef->scores; word++) {
        at = put(at, (uint16_t)*word, 2);
    }
    *at = MSGPACK_UINT32;
    put(at + 1, state_crc(saved, at), 4);
    return EDGEF_OK;
}

edgef_status edgef_restore(edgef *ef, const uint8_t *saved, size_t size)
{
    size_t words = (size_t)saved_words(ef);
    const uint8_t *end;

    if (size <= AT_VERSION || get(saved, 4) != STATE_MAGIC || saved[4] != 'S') {
        return EDGEF_ERR_FORMAT;
    }
    if (saved[AT_VERSION] != EDGEF_FORMAT_VERSION) {
        return EDGEF_ERR_VERSION;
    }
    end = saved + (size - CHECKSUM_BYTES);
    if (size < AT_WORDS + CHECKSUM_BYTES || *end != MSGPACK_UINT32 || get(end + 1, 4) != state_crc(saved, end)) {
        return EDGEF_ERR_DAMAGED;
    }
    if (get(saved + AT_IDENTITY, 4) != identity(ef)) {
        return EDGEF_ERR_FOREIGN;
    }
    if (size != saved_size(ef) || saved[AT_IDENTITY - 1] != MSGPACK_UINT32 || saved[AT_WORDS_BIN] != MSGPACK_BIN32 ||
        get(saved + AT_WORDS_BIN + 1, 4) != 2 * saved_words(ef) || (uint32_t)saved_word(saved, ACTIVE) >= ef->concepts ||
        (uint32_t)(saved_word(saved, PINNED) | saved_word(saved, FROZEN)) > 1 || saved_word(saved, LABELS) < 0) {
        return EDGEF_ERR_FORMAT;
    }
    for (size_t word = 0; word < words; word++) {
        if (saved_word(saved, word) < -WORD_MAX) {
            return EDGEF_ERR_FORMAT;
        }
    }
    for (size_t word = 0; word < words; word++) {
        ef->ram[word] = (int16_t)saved_word(saved, word);
    }
    return EDGEF_OK;
}

/* ---- Conveniences ---- */

static uint32_t float_of(int32_t reading)
{
    uint32_t magnitude = reading < 0 ? 0 - (uint32_t)reading : (uint32_t)reading;
    uint32_t exponent = 127 + 31 - 1; /* the leading one adds the last 1 back */

    if (reading == 0 || reading == EDGEF_MISSING) {
        return reading ? QUIET_NAN : 0;
    }
    for (; !(magnitude & SIGN); magnitude <<= 1) {
        exponent--;
    }
    return ((uint32_t)reading & SIGN) + (exponent << 23) + (magnitude >> 8) +
           ((magnitude & 0xFF) + (magnitude >> 8 & 1) > 0x80);
}

void edgef_from_integers(float *row, const int32_t *readings, size_t inputs)
{
    while (inputs--) {
        float_bits input;
        input.bits = float_of(*readings++);
        *row++ = input.number;
    }
}

const char *edgef_name(const edgef *ef, unsigned column, unsigned entry)
{
    const uint8_t *record = section_end(ef->weights) + BIN_BYTES;
    const uint8_t *end = section_end(record);

    for (const uint8_t *at = record; at != end; at++) {
        if (at - record >= 2 && U8(at) == 0) {
            if (U16(record) == column && entry-- == 0) {
                return (const char *)record + 2;
            }
            record = at + 1;
        }
    }
    return NULL;
}
