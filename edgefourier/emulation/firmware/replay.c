/* The chip's side of `edgefourier verify`, on an exported model's calls. program.py is the host's side.
 *
 * The job:  a saved state, and then turns. A turn is a row of big-endian inputs, a count of actions, and for each of
 *           them its number and a label. With a window, the row gives way to a byte that says whether to restart, and
 *           the samples of a whole window if so, or else of a hop.
 * Printed:  the size of each field of an answer, which the host lists as EACH_FIELD. For each turn, the ticks of
 *           nothing. With a window, the total and the greatest ticks of pushing, the ticks of making the features, and
 *           those. For each action its ticks, and any answer's fields and losses. At the end, the deepest stack, the
 *           size of the model's RAM and the saved state.
 */
#include "board.h"
#include "model.efp.h"

enum { PREDICT, STEP, OBSERVE, FEEDBACK, TEACH };

static model_state state;
static union {
    uint8_t saved[MODEL_SAVED_BYTES];
    float floats[MODEL_INPUTS];
    int32_t integers[MODEL_INPUTS];
    uint32_t bits[MODEL_INPUTS];
} buffer;

#if INTEGERS
#define ON_ROW(call) model_##call##_integers
#define ROW buffer.integers
#else
#define ON_ROW(call) model_##call
#define ROW buffer.floats
#endif

#define TIMED(call) (board_restart(), call, ticks = board_ticks())
#define PRINT_SIZE(field) print(sizeof answer.field, 1);
#define PRINT_FIELD(field) print(answer.field, sizeof answer.field);

/* The stack is measured from this frame, so it makes every call itself. */
int main(void)
{
    volatile uint8_t *top = board_stack();
    unsigned loading, running;
    uint32_t ticks;
    edgef_answer answer;

    EACH_FIELD(PRINT_SIZE)
    paint_stack(top);
    if (model_load(&state) != EDGEF_OK) {
        return 0;
    }
    loading = stack_used(top);
    for (size_t i = 0; i < MODEL_SAVED_BYTES; i++) {
        buffer.saved[i] = (uint8_t)read_job();
    }
    if (model_restore(&state, buffer.saved, MODEL_SAVED_BYTES) != EDGEF_OK) {
        return 0;
    }
    paint_stack(top);
    while (job_goes_on()) {
        print(TIMED((void)0), 4);
#ifdef MODEL_CHANNELS
        static int16_t samples[MODEL_CHANNELS];
        uint32_t total = 0, worst = 0;
        unsigned left = MODEL_HOP;
        int whole = 0;

        if (read_job()) {
            model_restart(&state);
            left = MODEL_WINDOW;
        }
        for (; left && !whole; left--) {
            for (size_t c = 0; c < MODEL_CHANNELS; c++) {
                unsigned high = read_job();
                samples[c] = (int16_t)(high * 256u + read_job());
            }
            total += TIMED(whole = model_push(&state, samples));
            worst = ticks > worst ? ticks : worst;
        }
        TIMED(whole &= !model_features(ROW, &state));
        if (left || !whole) {
            return 0;
        }
        print(total, 4);
        print(worst, 4);
        print(ticks, 4);
        for (size_t i = 0; i < MODEL_INPUTS; i++) {
            print(buffer.bits[i], 4);
        }
#else
        for (size_t i = 0; i < 4 * MODEL_INPUTS; i++) {
            buffer.bits[i / 4] = buffer.bits[i / 4] << 8 | read_job();
        }
#endif
        for (unsigned actions = read_job(); actions--;) {
            unsigned action = read_job(), label = read_job();

            if (action == PREDICT) {
                TIMED(ON_ROW(predict)(&answer, &state, ROW));
            } else if (action == STEP) {
                TIMED(ON_ROW(step)(&answer, &state, ROW));
            } else if (action == OBSERVE) {
                TIMED(ON_ROW(observe)(&state, ROW));
#if EDGEF_TEACH || EDGEF_REGIMES
            } else if (action == TEACH) {
                TIMED(ON_ROW(teach)(&state, ROW, label));
#endif
            } else {
                TIMED(ON_ROW(feedback)(&state, ROW, label, 0));
            }
            print(ticks, 4);
            if (action <= STEP) {
                EACH_FIELD(PRINT_FIELD)
                for (unsigned c = 0; c < MODEL_ALL_CLASSES; c++) {
                    print(model_loss(&state, c), 2);
                }
            }
        }
    }
    running = stack_used(top);
    print(loading > running ? loading : running, 2);
    print(sizeof state, 4);
    model_save(buffer.saved, MODEL_SAVED_BYTES, &state);
    for (size_t i = 0; i < MODEL_SAVED_BYTES; i++) {
        print(buffer.saved[i], 1);
    }
    print_flush();
    return 0;
}
