/* What firmware does in the field: scenarios NAME MODEL...
 * Every buffer is allocated at its exact size, so that AddressSanitizer sees a byte too many. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "edgefourier.h"

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), exit(1)))

enum { MAX_INPUTS = 16, MAX_BYTES = 4096 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    edgef_info info;
} model_file;

typedef struct {
    edgef ef;
    edgef_info info;
    uint8_t *ram;
    uint32_t random; /* the state of its stream of rows */
} device;

static void *allocated[1 << 16]; /* keeps LeakSanitizer quiet, and the scenarios short */

static void *copy_of(const void *bytes, size_t size)
{
    static size_t count;
    CHECK(count < sizeof allocated / sizeof *allocated);
    return memcpy(allocated[count++] = malloc(size), bytes, size);
}

static void *garbage(size_t size)
{
    static uint8_t bytes[MAX_BYTES];
    CHECK(size <= sizeof bytes);
    return copy_of(memset(bytes, 0x80, size), size);
}

static model_file read_model(const char *path)
{
    uint8_t bytes[MAX_BYTES];
    FILE *file = fopen(path, "rb");
    model_file model;

    CHECK(file);
    model.size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    model.bytes = copy_of(bytes, model.size);
    CHECK(edgef_check(&model.info, model.bytes, model.size) == EDGEF_OK && model.info.inputs <= MAX_INPUTS);
    return model;
}

static size_t misalignment; /* of a device's RAM */

static device start(model_file model, size_t ram_bytes)
{
    device d;
    d.info = model.info;
    d.ram = (uint8_t *)garbage(misalignment + ram_bytes) + misalignment;
    d.random = 1;
    CHECK(edgef_load(&d.ef, d.ram, ram_bytes, model.bytes, model.size, model.info.schema) == EDGEF_OK);
    return d;
}

static uint32_t draw(device *d)
{
    d->random = d->random * 1664525u + 1013904223u;
    return d->random >> 16;
}

/* Run on for some rows, and return a digest of the answers and of the state that they leave. */
static uint32_t live(device *d, int rows)
{
    uint8_t saved[MAX_BYTES];
    uint32_t digest = 0;

    while (rows--) {
        float row[MAX_INPUTS];
        edgef_answer answer;
        edgef_status status;
        for (size_t i = 0; i < d->info.inputs; i++) {
            row[i] = (float)draw(d) / 8192 - 4;
        }
        if (d->info.window) {
            int16_t samples[MAX_INPUTS];
            do {
                for (size_t c = 0; c < d->info.channels; c++) {
                    samples[c] = (int16_t)(draw(d) >> 1);
                }
            } while (!edgef_push(&d->ef, samples));
            CHECK(edgef_features(row, d->info.inputs, &d->ef) == EDGEF_OK);
        }
        CHECK(edgef_predict(&answer, &d->ef, row, d->info.inputs) == EDGEF_OK);
        status = answer.unfamiliar ? EDGEF_ERR_UNFAMILIAR : EDGEF_OK;
        CHECK(edgef_observe(&d->ef, row, d->info.inputs) == status);
        CHECK(edgef_feedback(&d->ef, row, d->info.inputs, draw(d) % d->info.classes, 0) == status);
        CHECK(edgef_teach(&d->ef, row, d->info.inputs, 1) == (d->info.parts & EDGEF_PART_TEACH ? EDGEF_OK : EDGEF_ERR_PART));
        digest = ((digest * 31 + answer.label) * 31 + answer.confidence) * 31 + answer.active;
    }
    CHECK(edgef_save(saved, sizeof saved, &d->ef) == EDGEF_OK);
    for (size_t i = 0; i < d->info.saved_bytes; i++) {
        digest = digest * 31 + saved[i];
    }
    return digest;
}

static void unaligned(const model_file *models)
{
    device aligned = start(models[0], models[0].info.ram_bytes);
    uint32_t expected = live(&aligned, 100);

    for (size_t offset = 0; offset < 8; offset++) {
        model_file moved = models[0];
        device d;
        moved.bytes = memcpy((uint8_t *)garbage(offset + moved.size) + offset, moved.bytes, moved.size);
        misalignment = offset;
        d = start(moved, moved.info.ram_bytes);
        CHECK(live(&d, 100) == expected);
    }
}

static void exact_ram(const model_file *models)
{
    size_t need = models[0].info.ram_bytes;
    device exact = start(models[0], need), roomy = start(models[0], need + 100);

    CHECK(edgef_load(&exact.ef, garbage(need - 1), need - 1, models[0].bytes, models[0].size, 0) == EDGEF_ERR_SPACE);
    CHECK(live(&exact, 100) == live(&roomy, 100));
}

/* Two models of one schema. */
static void swap(const model_file *models)
{
    model_file next = models[1];
    device d = start(models[0], MAX_BYTES), undisturbed = start(models[0], MAX_BYTES), fresh = start(next, MAX_BYTES);
    uint32_t schema = d.info.schema;

    for (size_t size = 0; size < next.size; size++) {
        CHECK(edgef_load(&d.ef, d.ram, MAX_BYTES, copy_of(next.bytes, size), size, schema) != EDGEF_OK);
        CHECK(live(&d, 1) == live(&undisturbed, 1));
    }
    for (size_t bit = 0; bit < 8 * next.size; bit++) {
        next.bytes[bit / 8] ^= (uint8_t)(1u << bit % 8);
        CHECK(edgef_load(&d.ef, d.ram, MAX_BYTES, next.bytes, next.size, schema) != EDGEF_OK);
        next.bytes[bit / 8] ^= (uint8_t)(1u << bit % 8);
        CHECK(live(&d, 1) == live(&undisturbed, 1));
    }
    CHECK(edgef_load(&d.ef, d.ram, next.info.ram_bytes - 1, next.bytes, next.size, schema) == EDGEF_ERR_SPACE);
    CHECK(live(&d, 9) == live(&undisturbed, 9));
    CHECK(edgef_load(&d.ef, d.ram, MAX_BYTES, next.bytes, next.size, schema) == EDGEF_OK);
    d.info = next.info;
    d.random = fresh.random;
    CHECK(live(&d, 100) == live(&fresh, 100));
}

/* Two models with different inputs and classes. */
static void another_shape(const model_file *models)
{
    model_file next = models[1];
    device d = start(models[0], MAX_BYTES), undisturbed = start(models[0], MAX_BYTES), fresh = start(next, MAX_BYTES);
    float row[MAX_INPUTS] = {0};
    edgef_answer answer;

    CHECK(edgef_load(&d.ef, d.ram, MAX_BYTES, next.bytes, next.size, d.info.schema) == EDGEF_ERR_FOREIGN);
    CHECK(live(&d, 100) == live(&undisturbed, 100));
    CHECK(edgef_load(&d.ef, d.ram, MAX_BYTES, next.bytes, next.size, EDGEF_ANY_SCHEMA) == EDGEF_OK);
    CHECK(edgef_predict(&answer, &d.ef, row, d.info.inputs) == EDGEF_ERR_ARGUMENT);
    d.info = next.info;
    d.random = fresh.random;
    CHECK(live(&d, 100) == live(&fresh, 100));
}

/* Two models that differ only in their weights. */
static void power_loss(const model_file *models)
{
    size_t size = models[0].info.saved_bytes, need = models[0].info.ram_bytes;
    device before = start(models[0], need), after = start(models[0], need), idle = start(models[0], need);
    device other = start(models[1], need);
    uint8_t *saved = garbage(size);

    live(&before, 100);
    CHECK(edgef_save(garbage(size - 1), size - 1, &before.ef) == EDGEF_ERR_SPACE);
    CHECK(edgef_save(saved, size, &before.ef) == EDGEF_OK);
    CHECK(edgef_restore(&other.ef, saved, size) == EDGEF_ERR_FOREIGN);
    CHECK(edgef_restore(&after.ef, memset(garbage(size), 0xFF, size), size) == EDGEF_ERR_FORMAT); /* erased flash */
    for (size_t cut = 0; cut < size; cut++) {
        CHECK(edgef_restore(&after.ef, copy_of(saved, cut), cut) != EDGEF_OK);
    }
    for (size_t bit = 0; bit < 8 * size; bit++) {
        saved[bit / 8] ^= (uint8_t)(1u << bit % 8);
        CHECK(edgef_restore(&after.ef, saved, size) != EDGEF_OK);
        saved[bit / 8] ^= (uint8_t)(1u << bit % 8);
    }
    CHECK(live(&after, 0) == live(&idle, 0) && live(&after, 0) != live(&before, 0));
    CHECK(edgef_restore(&after.ef, saved, size) == EDGEF_OK);
    after.random = before.random;
    CHECK(live(&after, 100) == live(&before, 100));
}

static void wrong_arguments(const model_file *models)
{
    device d = start(models[0], MAX_BYTES), undisturbed = start(models[0], MAX_BYTES);
    size_t inputs = d.info.inputs;
    float *row = garbage(sizeof *row * inputs);
    edgef_answer answer;

    CHECK(edgef_predict(&answer, &d.ef, row + 1, inputs - 1) == EDGEF_ERR_ARGUMENT);
    CHECK(edgef_observe(&d.ef, row + 1, inputs - 1) == EDGEF_ERR_ARGUMENT);
    CHECK(edgef_feedback(&d.ef, row, inputs + 0x10000, 0, 0) == EDGEF_ERR_ARGUMENT);
    CHECK(edgef_feedback(&d.ef, row, inputs, d.info.classes, 0) == EDGEF_ERR_ARGUMENT);
    CHECK(edgef_feedback(&d.ef, row, inputs, 256, 0) == EDGEF_ERR_ARGUMENT);
    CHECK(edgef_pin(&d.ef, d.info.concepts) == EDGEF_ERR_ARGUMENT && edgef_pin(&d.ef, 256) == EDGEF_ERR_ARGUMENT);
    CHECK(!edgef_name(&d.ef, d.info.inputs, 0) && !edgef_name(&d.ef, EDGEF_LABEL, 1u + d.info.classes));
    CHECK(live(&d, 100) == live(&undisturbed, 100));
}

static void check_reading(const device *d, int32_t reading)
{
    float converted, logged = (float)(double)reading;
    edgef_answer answer;

    edgef_from_integers(&converted, &reading, 1);
    CHECK(reading == EDGEF_MISSING ? converted != converted : memcmp(&converted, &logged, sizeof logged) == 0);
    CHECK(edgef_predict(&answer, &d->ef, &converted, 1) == EDGEF_OK);
    CHECK(answer.label == (reading > (1 << 24) + 1)); /* 2^24 + 1 is logged as 2^24 */
}

/* A model of one input, which answers 1 above 2^24. */
static void integers(const model_file *models)
{
    device d = start(models[0], MAX_BYTES);

    for (int power = 0; power <= 31; power++) {
        for (int64_t reading = ((int64_t)1 << power) - 600; reading < ((int64_t)1 << power) + 600; reading++) {
            check_reading(&d, (int32_t)(reading > INT32_MAX ? INT32_MAX : reading));
            check_reading(&d, (int32_t)(-reading < INT32_MIN ? INT32_MIN : -reading));
        }
    }
    for (int64_t reading = INT32_MIN; reading <= INT32_MAX; reading += 65521) {
        check_reading(&d, (int32_t)reading);
    }
}

/* A model of one input and two classes, whose terms can say whether the input is positive. */
static void endurance(const model_file *models)
{
    device d = start(models[0], models[0].info.ram_bytes);
    const float rows[] = {-1, 1};
    uint8_t saved[MAX_BYTES];
    edgef_answer answer;

    /* By turns: one label for ever, the other, labels that contradict each other, and a rule that keeps reversing. */
    for (uint32_t i = 0; i < 100000000; i++) {
        unsigned turn = i >> 22 & 3, label = turn < 2 ? turn : turn == 2 ? i >> 1 & 1 : (i ^ i >> 8) & 1;
        CHECK(edgef_feedback(&d.ef, rows + (i & 1), 1, label, UINT16_MAX) == EDGEF_OK);
        if (i % 1000000 == 999999) {
            CHECK(edgef_save(saved, sizeof saved, &d.ef) == EDGEF_OK);
            CHECK(edgef_restore(&d.ef, saved, d.info.saved_bytes) == EDGEF_OK);
        }
    }
    for (unsigned rule = 0; rule < 2; rule++) {
        for (unsigned i = 0; i < 100; i++) {
            CHECK(edgef_predict(&answer, &d.ef, rows + (i & 1), 1) == EDGEF_OK);
            CHECK(i < 50 || answer.label == ((i & 1) ^ rule));
            CHECK(edgef_feedback(&d.ef, rows + (i & 1), 1, (i & 1) ^ rule, UINT16_MAX) == EDGEF_OK);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const model_file *);
    } scenarios[] = {{"unaligned", unaligned},   {"exact_ram", exact_ram},
                     {"swap", swap},             {"another_shape", another_shape},
                     {"power_loss", power_loss}, {"wrong_arguments", wrong_arguments},
                     {"integers", integers},     {"endurance", endurance}};
    model_file models[2];

    CHECK(argc == 3 || argc == 4);
    models[0] = read_model(argv[2]);
    models[1] = read_model(argv[argc - 1]);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (!strcmp(argv[1], scenarios[i].name)) {
            scenarios[i].run(models);
            return 0;
        }
    }
    return 2;
}
