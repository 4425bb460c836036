#include "replay.h"

/* In one file with the runtime, the loops below have its calls inlined, and can reach `learn_row`. */
#include "edgefourier.c"

static void copy_losses(int16_t *losses, size_t row, const host_device *device)
{
    unsigned classes = (unsigned)device->info.classes + device->info.spare_classes;

    for (unsigned c = 0; c < classes; c++) {
        losses[row * classes + c] = (int16_t)edgef_loss(&device->ef, c);
    }
}

edgef_status replay(edgef_answer *answers, int16_t *losses, host_device *device, const float *rows, int32_t *labels,
                    size_t start, size_t count, size_t delay, int mistakes_only)
{
    uint16_t age = delay < UINT16_MAX ? (uint16_t)delay : UINT16_MAX;
    size_t inputs = device->info.inputs;

    for (size_t i = start; i < count; i++) {
        size_t due = i - delay;

        edgef_step(answers + i, &device->ef, rows + i * inputs, inputs);
        copy_losses(losses, i, device);
        if (device->asks && ((answers[i].unfamiliar && device->info.parts & EDGEF_PART_TEACH) ||
                             !edgef_ask(&device->asker, &device->ef))) {
            labels[i] = -1;
        }
        if (i < delay || labels[due] < 0 || (mistakes_only && answers[due].label == labels[due])) {
            continue;
        }
        if (labels[due] >= device->info.classes) {
            return EDGEF_ERR_ARGUMENT;
        }
        if (delay) { /* otherwise the step has left this row's terms in the scratch RAM */
            evaluate_terms(&device->ef, rows + due * inputs);
        }
        learn_row(&device->ef, rows + due * inputs, (unsigned)labels[due], age);
    }
    return EDGEF_OK;
}

void predict_rows(edgef_answer *answers, int16_t *losses, host_device *device, const float *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        edgef_predict(answers + i, &device->ef, rows + i * device->info.inputs, device->info.inputs);
        copy_losses(losses, i, device);
    }
}

edgef_status answer_bytes(edgef_answer *answer, host_device *device, const void *row, size_t size, int observe)
{
    size_t inputs = size / sizeof(float);

    return observe ? edgef_step(answer, &device->ef, row, inputs) : edgef_predict(answer, &device->ef, row, inputs);
}

size_t teach_rows(host_device *device, const float *rows, const int32_t *labels, size_t count)
{
    size_t inputs = device->info.inputs, refused = 0;

    for (size_t i = 0; i < count; i++) {
        refused += edgef_teach(&device->ef, rows + i * inputs, inputs, (unsigned)labels[i]) != EDGEF_OK;
    }
    return refused;
}

size_t push_readings(float *rows, int16_t *samples, host_device *device, const float *readings, size_t count)
{
    size_t inputs = device->info.inputs, windows = 0;

    for (size_t i = 0; i < count; i++) {
        edgef_from_floats(samples, &device->ef, readings + i * device->info.channels);
        if (edgef_push(&device->ef, samples)) {
            windows += edgef_features(rows + windows * inputs, inputs, &device->ef) == EDGEF_OK;
        }
    }
    return windows;
}
