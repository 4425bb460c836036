/* A libFuzzer target for the whole runtime.
 *
 * An input is a model, a script of calls, and the script's length in two bytes. Checksums are repaired, so that
 * mutations reach the parsers. Buffers have their exact sizes, so that AddressSanitizer sees a byte too many.
 */
#include <stdlib.h>
#include <string.h>

#include "edgefourier.h"

#define CHECK(holds) ((holds) ? (void)0 : abort())

enum { STEP, PREDICT, OBSERVE, FEEDBACK, RESTORE, ALARM, NAME, PIN, CORRECT, SET_FLOAT, SET_INTEGER, PUSH, TEACH, STORE, CALLS };
enum { CHECKSUM_BYTES = 4, MAX_WORK = 1 << 17 };

typedef struct {
    const uint8_t *next, *end;
} script;

typedef struct {
    edgef ef;
    edgef_info info;
    const uint8_t *model;
    size_t size;
    uint8_t *ram;
    float *row;
    edgef_asker asker;
    uint8_t *slots[2];
    int16_t *samples;
    uint32_t pushed; /* since the restart */
} device;

static uint32_t take(script *s, unsigned bytes)
{
    uint32_t value = 0;
    while (bytes--) {
        value = value << 8 | (s->next < s->end ? *s->next++ : 0);
    }
    return value;
}

/* Not instrumented: its branches would only distract the fuzzer. */
__attribute__((no_sanitize("coverage"))) static void repair_checksum(uint8_t *file, size_t size)
{
    uint32_t crc = UINT32_MAX;

    if (size > CHECKSUM_BYTES) {
        for (size_t i = 0; i < size - CHECKSUM_BYTES - 1; i++) {
            crc ^= file[i];
            for (int bit = 0; bit < 8; bit++) {
                crc = crc >> 1 ^ (crc & 1) * UINT32_C(0xEDB88320);
            }
        }
        for (size_t i = 0; i < CHECKSUM_BYTES; i++) {
            file[size - 1 - i] = (uint8_t)(~crc >> 8 * i);
        }
    }
}

static void *copy_of(const void *bytes, size_t size)
{
    return memcpy(malloc(size), bytes, size);
}

/* Some bytes changed, as the script says. */
static void corrupt(uint8_t *bytes, size_t size, script *s)
{
    for (uint32_t edits = take(s, 1) % 8; edits; edits--) {
        size_t at = take(s, 2) % size;
        bytes[at] = (uint8_t)take(s, 1);
    }
}

/* Put a record of the newest format in an envelope of its own, as formats 1 and 2 have them. Returns its size. */
static size_t as_old(uint8_t *old, const uint8_t *record, unsigned version)
{
    size_t skipped = version == 1 && *record == EDGEF_PART_CORE ? 6 : 0;
    size_t size = ((size_t)record[6] << 16 | (size_t)record[7] << 8 | record[8]) - skipped;

    memcpy(old, *record == EDGEF_PART_CORE ? "\x95\xA3" "EFS?\xCE????\xC6" : "\x95\xA3" "EFT?\xCE????\xC6", 13);
    old[5] = (uint8_t)version;
    memcpy(old + 7, record + 1, 4);
    for (size_t i = 0; i < 3; i++) {
        old[15 - i] = (uint8_t)(size >> 8 * i);
    }
    memcpy(old + 16, record + 9 + skipped, size);
    old[16 + size] = 0xCE;
    return size + 21;
}

/* Restore the device's own state, in any format, resized and with some bytes changed. */
static edgef_status restore(device *d, script *s, unsigned version)
{
    size_t whole = d->info.saved_bytes, size = whole;
    uint8_t *saved = calloc(3, whole), *changed;
    edgef_status status;

    CHECK(edgef_save(saved, whole, &d->ef) == EDGEF_OK);
    if (version < EDGEF_NEWEST_FORMAT) {
        changed = copy_of(saved, whole);
        size = as_old(saved, changed + 16, version);
        free(changed);
    }
    size = take(s, 1) == 255 ? take(s, 2) % (2 * whole) : size;
    corrupt(saved, 2 * whole, s);
    changed = copy_of(saved, size);
    repair_checksum(changed, size);
    status = edgef_restore(&d->ef, changed, size);
    CHECK(status != EDGEF_OK || edgef_dropped(&d->ef) == 0);
    free(changed);
    free(saved);
    return status == EDGEF_PARTIAL ? EDGEF_OK : status;
}

static int read_slot(void *d, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    memcpy(bytes, ((device *)d)->slots[slot] + offset, size);
    return 0;
}

static int write_slot(void *d, unsigned slot, const uint8_t *bytes, size_t size)
{
    memcpy(((device *)d)->slots[slot], bytes, size);
    return 0;
}

/* Save to a store, spoil a slot, and restore. */
static void use_store(device *d, script *s, uint32_t number)
{
    size_t size = d->info.saved_bytes;
    edgef_store store = {read_slot, write_slot, d, 2 * size, malloc(size), size};

    CHECK(edgef_store_save(&store, &d->ef) == EDGEF_OK);
    corrupt(d->slots[number & 1], 2 * size, s);
    repair_checksum(d->slots[number & 1], number & 2 ? size : (number >> 2) % (2 * size));
    edgef_store_restore(&d->ef, &store);
    free(store.buffer);
}

/* Push a run of one instant, or of it and its opposite by turns. Windows must end just where the framing says. */
static void push(device *d, script *s, uint32_t count)
{
    uint32_t bits = take(s, 4), turn = take(s, 2), window = d->info.window, hop = d->info.hop;
    float *readings = malloc(d->info.channels * sizeof *readings);

    if (count & 0x8000) {
        edgef_restart(&d->ef);
        d->pushed = 0;
    }
    for (size_t c = 0; c < d->info.channels; c++) {
        memcpy(readings + c, &bits, sizeof bits);
    }
    edgef_from_floats(d->samples, &d->ef, readings);
    for (count %= window + hop; count; count--) {
        int whole = edgef_push(&d->ef, d->samples);

        d->pushed++;
        CHECK(whole == (d->pushed >= window && d->pushed % hop == 0));
        if (whole || count == 1) {
            edgef_status status = edgef_features(d->row, d->info.inputs, &d->ef);
            CHECK(whole ? status == EDGEF_OK : d->pushed >= window || status == EDGEF_ERR_WINDOW);
        }
        for (size_t c = 0; turn && d->pushed % turn == 0 && c < d->info.channels; c++) {
            d->samples[c] = (int16_t)~d->samples[c];
        }
    }
    free(readings);
}

static void teach(device *d, uint32_t number)
{
    unsigned label = (number >> 8) % (d->info.classes + d->info.spare_classes + 1u);

    if (number & 1) {
        edgef_teach(&d->ef, d->row, d->info.inputs, label);
    } else {
        edgef_forget(&d->ef, number % 16 == 6 ? EDGEF_ALL_CLASSES : label);
        CHECK(edgef_examples(&d->ef, label) == 0);
    }
}

/* A step must leave the state as observing does, and the answer and losses as predicting does. */
static edgef_status step(device *d, size_t inputs, unsigned label)
{
    size_t size = d->info.saved_bytes;
    uint8_t *before = copy_of(d->ram, d->info.ram_bytes), *saved = malloc(2 * size);
    edgef_answer predicted, stepped;
    edgef_status status;
    unsigned loss;

    memset(&predicted, 0, sizeof predicted);
    memset(&stepped, 0, sizeof stepped);
    status = edgef_predict(&predicted, &d->ef, d->row, inputs);
    loss = status == EDGEF_OK ? edgef_loss(&d->ef, label) : 0;
    edgef_observe(&d->ef, d->row, inputs);
    edgef_save(saved, size, &d->ef);
    memcpy(d->ram, before, d->info.ram_bytes);
    CHECK(edgef_step(&stepped, &d->ef, d->row, inputs) == status);
    if (status == EDGEF_OK) {
        CHECK(!predicted.event && (!stepped.event || stepped.motion));
        stepped.event = 0;
        CHECK(memcmp(&predicted, &stepped, sizeof stepped) == 0 && edgef_loss(&d->ef, label) == loss);
        CHECK(edgef_save(saved + size, size, &d->ef) == EDGEF_OK && memcmp(saved, saved + size, size) == 0);
    }
    free(saved);
    free(before);
    return status;
}

static edgef_status call(device *d, script *s)
{
    uint32_t which = take(s, 1) % CALLS, number = take(s, 2), bits;
    size_t inputs = d->info.inputs + (number == UINT16_MAX);
    edgef_answer answer;
    const char *name;

    switch (which) {
    case STEP:
        return step(d, inputs, number % d->info.classes);
    case PREDICT:
        if (edgef_predict(&answer, &d->ef, d->row, inputs) != EDGEF_OK) {
            return EDGEF_ERR_ARGUMENT;
        }
        CHECK(answer.label < d->info.classes + d->info.spare_classes);
        CHECK(answer.active < (d->info.parts & EDGEF_PART_REGIMES ? 64 : d->info.concepts + d->info.places + (d->info.places != 0)));
        CHECK(answer.unfamiliar == (answer.distance > answer.limit));
        CHECK(answer.farthest < inputs || answer.farthest == EDGEF_NO_INPUT);
        CHECK(edgef_novelty(&d->ef) < 1024u + 32u * d->info.places && edgef_kept(&d->ef, number % 257) < 32768);
        CHECK(edgef_probability(&d->ef, answer.label) == answer.confidence && edgef_probability(&d->ef, number) < 256);
        edgef_ask(&d->asker, &d->ef);
        break;
    case OBSERVE:
        return edgef_observe(&d->ef, d->row, inputs);
    case FEEDBACK:
        return edgef_feedback(&d->ef, d->row, inputs, take(s, 1) % (d->info.classes + 1u), (uint16_t)number);
    case RESTORE:
        return restore(d, s, number % 8 < 2 ? 1 + number % 8 : EDGEF_NEWEST_FORMAT);
    case STORE:
        use_store(d, s, number);
        break;
    case NAME:
        name = edgef_name(&d->ef, number, take(s, 1));
        CHECK(!name || (name > (const char *)d->model && name + strlen(name) < (const char *)d->model + d->size));
        break;
    case PIN:
        return take(s, 1) % 4 ? edgef_pin(&d->ef, number % 257) : edgef_forget_concept(&d->ef, number % 257);
    case CORRECT:
        edgef_set_eagerness(&d->ef, (int)(number >> 8) % 16 - 8);
        edgef_correct(&d->ef, number & 1);
        break;
    case PUSH:
        if (d->info.window) {
            push(d, s, number);
        } else {
            CHECK(!edgef_push(&d->ef, d->samples) && edgef_features(d->row, inputs, &d->ef) == EDGEF_ERR_PART);
        }
        break;
    case ALARM:
        return edgef_set_alarm(&d->ef, (uint16_t)number, (uint16_t)take(s, 1));
    case TEACH:
        teach(d, number);
        break;
    case SET_FLOAT:
        bits = take(s, 4);
        memcpy(d->row + number % d->info.inputs, &bits, sizeof bits);
        break;
    default:
        edgef_from_integers(d->row + number % d->info.inputs, &(int32_t){(int32_t)take(s, 4)}, 1);
    }
    return EDGEF_OK;
}

static void play(device *d, script s)
{
    uint8_t *saved = malloc(d->info.saved_bytes);

    for (size_t work = 0; s.next < s.end && work < MAX_WORK; work += d->size + d->info.window) {
        uint8_t *before = copy_of(d->ram, d->info.ram_bytes);
        edgef_status status = call(d, &s);

        CHECK(status == EDGEF_OK || status == EDGEF_ERR_UNFAMILIAR || memcmp(before, d->ram, d->info.ram_bytes) == 0);
        free(before);
    }
    /* No run of calls leads to a state that cannot be restored. */
    CHECK(edgef_save(saved, d->info.saved_bytes, &d->ef) == EDGEF_OK);
    CHECK(edgef_restore(&d->ef, saved, d->info.saved_bytes) == EDGEF_OK);
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t script_bytes;
    uint8_t *model;
    edgef_status status;
    device d = {0};

    if (size < 2) {
        return 0;
    }
    size -= 2;
    script_bytes = (size_t)(data[size] << 8 | data[size + 1]) % (size + 1);
    d.size = size - script_bytes;
    d.model = model = copy_of(data, d.size);
    repair_checksum(model, d.size);
    status = edgef_check(&d.info, model, d.size);
    if (status != EDGEF_OK) {
        CHECK(edgef_load(&d.ef, &(int16_t){0}, 2, model, d.size, EDGEF_ANY_SCHEMA) == status);
    } else {
        uint8_t *block = malloc(d.info.ram_bytes + 1); /* at an odd address, the RAM has a byte to spare at most */

        d.ram = block + 1;
        d.row = calloc(d.info.inputs, sizeof *d.row);
        d.samples = calloc(d.info.channels, sizeof *d.samples);
        d.slots[0] = calloc(2, d.info.saved_bytes);
        d.slots[1] = calloc(2, d.info.saved_bytes);
        CHECK(edgef_load(&d.ef, d.ram, d.info.ram_bytes, model, d.size, d.info.schema) == EDGEF_OK);
        edgef_ask_every(&d.asker, (uint16_t)(script_bytes % 5));
        play(&d, (script){data + d.size, data + size});
        free(d.slots[1]);
        free(d.slots[0]);
        free(d.samples);
        free(d.row);
        free(block);
    }
    free(model);
    return 0;
}
