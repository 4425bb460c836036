/* One firmware that makes every call of an exported model, and prints what each gives. Its first argument names a file
 * for the state that it ends with, and any second one a state to start from. */
#include <stdio.h>
#include <string.h>

#include "pump.efp.h"

#define SHOW(call) printf("%s %ld\n", #call, (long)(call))

static pump_state state;
static float row[PUMP_INPUTS];
static uint8_t saved[PUMP_SAVED_BYTES], slots[2][PUMP_SAVED_BYTES];

static int read_slot(void *context, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    memcpy(bytes, slots[slot] + offset, size);
    return context != NULL;
}

static int write_slot(void *context, unsigned slot, const uint8_t *bytes, size_t size)
{
    memcpy(slots[slot], bytes, size);
    return context != NULL;
}

static int draw(unsigned bound)
{
    static uint32_t random = 1;
    random = random * 1664525u + 1013904223u;
    return (int)((random >> 8) % bound);
}

static void show(edgef_status status, const edgef_answer *answer)
{
    printf("answer %d: %s %d %d", status, answer->label < PUMP_CLASSES ? pump_name(&state, EDGEF_LABEL, 1u + answer->label) : "",
           answer->confidence, answer->active);
#if EDGEF_UNFAMILIAR
    printf(" %d %lu %u %u %d %d", answer->unfamiliar, (unsigned long)answer->distance, answer->limit, answer->farthest,
           answer->alarm, answer->enough);
#endif
    for (unsigned c = 0; c <= PUMP_ALL_CLASSES; c++) {
        printf(" %u %u", pump_probability(&state, c), pump_loss(&state, c));
    }
    printf("\n");
}

#ifdef PUMP_CHANNELS
static void next_row(void)
{
    int16_t samples[PUMP_CHANNELS];
    float readings[PUMP_CHANNELS];

    if (draw(20) == 0) {
        pump_restart(&state);
        SHOW(pump_features(row, &state));
    }
    do {
        for (size_t c = 0; c < PUMP_CHANNELS; c++) {
            readings[c] = (float)(draw(4000) - 2000) / 4;
        }
        pump_from_floats(samples, &state, readings);
    } while (!pump_push(&state, samples));
    SHOW(pump_features(row, &state));
}
#else
static void next_row(void)
{
    for (size_t i = 0; i < PUMP_INPUTS; i++) {
        row[i] = (float)(draw(4000) - 2000) / 500;
    }
#ifdef INTEGERS
    {
        int32_t readings[PUMP_INPUTS];
        edgef_answer answer;

        for (size_t i = 0; i < PUMP_INPUTS; i++) {
            readings[i] = draw(9) ? draw(2u << draw(23)) - draw(2u << draw(23)) : EDGEF_MISSING;
        }
        show(pump_predict_integers(&answer, &state, readings), &answer);
        SHOW(pump_observe_integers(&state, readings));
        show(pump_step_integers(&answer, &state, readings), &answer);
        SHOW(pump_feedback_integers(&state, readings, (unsigned)draw(PUMP_CLASSES), 0));
    }
#endif
}
#endif

int main(int count, char **arguments)
{
    const edgef_store store = {read_slot, write_slot, NULL, sizeof *slots, saved, sizeof saved};
    edgef_asker asker;
    FILE *file;

    SHOW(pump_self_test(&state, row));
    SHOW(pump_load(&state));
    if (count > 2 && (file = fopen(arguments[2], "rb")) != NULL) {
        SHOW(pump_restore(&state, saved, fread(saved, 1, sizeof saved, file)));
        SHOW(pump_dropped(&state));
        fclose(file);
    }
    SHOW(pump_store_restore(&state, &store));
    pump_ask_every(&asker, 4);
    for (int rows = 0; rows < 150; rows++) {
        unsigned label = (unsigned)draw(PUMP_ALL_CLASSES + 1);
        edgef_answer answer;

        next_row();
        show(rows % 2 ? pump_step(&answer, &state, row) : pump_predict(&answer, &state, row), &answer);
        SHOW(pump_ask(&asker, &state));
        SHOW(rows % 2 ? EDGEF_OK : pump_observe(&state, row));
        SHOW(pump_feedback(&state, row, label, (uint16_t)draw(60)));
        SHOW(pump_novelty(&state));
        switch (draw(24)) {
        case 0:
            SHOW(pump_pin(&state, draw(2) ? EDGEF_NO_CONCEPT : (unsigned)draw(PUMP_CONCEPTS + 1)));
            break;
        case 1:
            pump_correct(&state, draw(3));
            break;
        case 2:
            SHOW(pump_store_save(&store, &state));
            break;
        case 3:
            SHOW(pump_store_restore(&state, &store));
            break;
#ifdef PUMP_AXES
        case 4:
            SHOW(pump_forget(&state, draw(4) ? label : EDGEF_ALL_CLASSES));
            break;
        case 5:
        case 6:
            SHOW(pump_teach(&state, row, label));
            SHOW(pump_examples(&state, label));
            break;
#endif
#ifdef PUMP_PLACES
        case 7:
            SHOW(pump_kept(&state, PUMP_CONCEPTS));
            SHOW(pump_forget_concept(&state, draw(4) ? PUMP_CONCEPTS + label : EDGEF_ALL_CONCEPTS));
            break;
#endif
#if EDGEF_BOUNDS
        case 23:
            SHOW(pump_set_alarm(&state, (uint16_t)draw(400), (uint16_t)draw(4)));
            break;
#endif
#if EDGEF_EVENTS
        case 20:
            SHOW(pump_set_eagerness(&state, draw(13) - 6));
            break;
#endif
        default:
            break;
        }
    }
    SHOW(pump_save(saved, sizeof saved - 1, &state));
    SHOW(pump_save(saved, sizeof saved, &state));
    file = fopen(arguments[1], "wb");
    return fwrite(saved, 1, sizeof saved, file) != sizeof saved || fclose(file);
}
