/* edgef_store over memory that loses power: store NAME MODEL MODEL. The models have four inputs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "edgefourier.h"

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), exit(1)))

enum { SLOT = 1024 };
enum { OVERWRITES, ERASES_FIRST, WRITES_BACKWARDS, GARBLES_THE_LAST_BYTE, MEMORIES };

typedef struct {
    uint8_t slots[2][SLOT];
    int kind, reads_left;
    size_t power; /* for so many more bytes */
} memory;

typedef struct {
    edgef ef;
    edgef_info info;
    edgef_store store;
    uint8_t model[2048], ram[2048];
    size_t size;
} device;

static memory chip;

static int read_slot(void *context, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    CHECK(context == &chip && slot < 2 && offset + size <= SLOT);
    memcpy(bytes, chip.slots[slot] + offset, size);
    return chip.reads_left-- == 0;
}

static int write_slot(void *context, unsigned slot, const uint8_t *bytes, size_t size)
{
    CHECK(context == &chip && slot < 2 && size <= SLOT);
    if (chip.kind == ERASES_FIRST) {
        memset(chip.slots[slot], 0xFF, SLOT);
    }
    for (size_t done = 0; done < size; done++) {
        size_t at = chip.kind == WRITES_BACKWARDS ? size - 1 - done : done;
        if (done == chip.power) {
            chip.slots[slot][at] ^= (uint8_t)(chip.kind == GARBLES_THE_LAST_BYTE ? 0x51 : 0);
            return 1;
        }
        chip.slots[slot][at] = bytes[at];
    }
    return 0;
}

static void boot(device *d)
{
    CHECK(edgef_load(&d->ef, d->ram, sizeof d->ram, d->model, d->size, EDGEF_ANY_SCHEMA) == EDGEF_OK);
    chip.power = SLOT;
    chip.reads_left = -1;
}

static void open_device(device *d, const char *path)
{
    FILE *file = fopen(path, "rb");

    CHECK(file);
    d->size = fread(d->model, 1, sizeof d->model, file);
    fclose(file);
    CHECK(edgef_check(&d->info, d->model, d->size) == EDGEF_OK);
    d->store = (edgef_store){read_slot, write_slot, &chip, SLOT, malloc(d->info.saved_bytes), d->info.saved_bytes};
    boot(d);
}

static void learn(device *d)
{
    static uint32_t random = 1;

    for (unsigned rows = 0; rows < 6; rows++) {
        float row[4];
        for (size_t i = 0; i < 4; i++) {
            random = random * 1664525u + 1013904223u;
            row[i] = (float)(random >> 16) / 8192 - 4;
        }
        edgef_teach(&d->ef, row, 4, rows % 2);
        edgef_feedback(&d->ef, row, 4, rows % 3, 0);
    }
}

static int holds(const device *d, const uint8_t *saved)
{
    uint8_t now[SLOT];
    return edgef_save(now, SLOT, &d->ef) == EDGEF_OK && memcmp(now, saved, d->info.saved_bytes) == 0;
}

/* After 0 to 3 whole saves, cut the power at each byte of the next, and again in the one after that. */
static void power_cuts(device *d, device *unused)
{
    (void)unused;
    for (int kind = 0; kind < MEMORIES; kind++) {
        for (size_t cut = 0; cut <= 4 * (d->info.saved_bytes + 1u) - 1; cut++) {
            size_t saves = cut % 4;
            uint8_t kept[SLOT], attempted[SLOT];

            memset(chip.slots, kind % 2 ? 0xFF : 0, sizeof chip.slots);
            chip.kind = kind;
            boot(d);
            for (size_t done = 0; done < saves; done++) {
                learn(d);
                CHECK(edgef_store_save(&d->store, &d->ef) == EDGEF_OK);
            }
            edgef_save(kept, SLOT, &d->ef);
            for (int cuts = 0; cuts < 2; cuts++) {
                edgef_status saving, status;

                learn(d);
                edgef_save(attempted, SLOT, &d->ef);
                CHECK(!holds(d, kept));
                chip.power = cut / 4;
                saving = edgef_store_save(&d->store, &d->ef);
                CHECK(saving == (cut / 4 < d->info.saved_bytes ? EDGEF_ERR_STORE : EDGEF_OK));
                boot(d);
                status = edgef_store_restore(&d->ef, &d->store);
                CHECK(status == EDGEF_OK || (status == EDGEF_ERR_FORMAT && saves == 0));
                CHECK(holds(d, attempted) || (saving != EDGEF_OK && holds(d, kept)));
                edgef_save(kept, SLOT, &d->ef);
            }
        }
    }
}

static void failures(device *d, device *unused)
{
    edgef_store small = d->store;
    uint8_t kept[SLOT];
    memory before;
    int reads = 0;

    (void)unused;
    for (int saves = 0; saves < 2; saves++) {
        learn(d);
        CHECK(edgef_store_save(&d->store, &d->ef) == EDGEF_OK);
    }
    CHECK(edgef_restore(&d->ef, chip.slots[1], d->info.saved_bytes) == EDGEF_OK); /* a slot holds an ordinary state */
    learn(d);
    edgef_save(kept, SLOT, &d->ef);
    before = chip;
    small.buffer_bytes--;
    CHECK(edgef_store_save(&small, &d->ef) == EDGEF_ERR_SPACE && edgef_store_restore(&d->ef, &small) == EDGEF_ERR_SPACE);
    small.slot_bytes = small.buffer_bytes++;
    CHECK(edgef_store_save(&small, &d->ef) == EDGEF_ERR_SPACE);
    for (; chip.reads_left = reads, edgef_store_restore(&d->ef, &d->store) == EDGEF_ERR_STORE; reads++) {
        CHECK(holds(d, kept));
    }
    CHECK(reads > 2 && !holds(d, kept));
    for (reads -= 2; reads >= 0; reads--) { /* a slot that cannot be read may be the latest */
        chip.reads_left = reads;
        CHECK(edgef_store_save(&d->store, &d->ef) == EDGEF_ERR_STORE);
    }
    CHECK(memcmp(before.slots, chip.slots, sizeof chip.slots) == 0);
}

/* Two teachable models with the same axes. */
static void update(device *old, device *next)
{
    CHECK(old->info.saved_bytes > 2 * next->info.saved_bytes);
    for (int saves = 0; saves < 2; saves++) {
        learn(old);
        CHECK(edgef_store_save(&old->store, &old->ef) == EDGEF_OK);
    }
    CHECK(edgef_store_restore(&next->ef, &next->store) == EDGEF_PARTIAL && edgef_dropped(&next->ef) == EDGEF_PART_CORE);
    CHECK(edgef_examples(&next->ef, 1) == 6);
    learn(next);
    CHECK(edgef_store_save(&next->store, &next->ef) == EDGEF_OK);
    boot(next);
    CHECK(edgef_store_restore(&next->ef, &next->store) == EDGEF_OK && edgef_dropped(&next->ef) == 0);
    CHECK(edgef_examples(&next->ef, 1) == 9);
}

int main(int count, char **arguments)
{
    static device first, second;
    const char *name = arguments[1];

    CHECK(count == 4);
    open_device(&first, arguments[2]);
    open_device(&second, arguments[3]);
    (!strcmp(name, "power_cuts") ? power_cuts : !strcmp(name, "failures") ? failures : update)(&first, &second);
    return 0;
}
