/* The host's loops over rows, so that Python makes one call a batch. Not part of the device library. */
#include "edgefourier.h"

typedef struct {
    edgef ef;
    edgef_info info;
    edgef_asker asker;
    int asks; /* whether only the labels that it asks for are fed back */
} host_device;

/* For each row from `start` on: step, then feed back the row `delay` before it if that has a label (not negative) and,
 * with `mistakes_only`, was answered wrongly. Rows before `start` were answered by an earlier call. `losses` has one for
 * each row and class. Each label that the asker does not ask for is overwritten with -1. */
edgef_status replay(edgef_answer *answers, int16_t *losses, host_device *device, const float *rows, int32_t *labels,
                    size_t start, size_t count, size_t delay, int mistakes_only);

/* Predict each row, and nothing more. */
void predict_rows(edgef_answer *answers, int16_t *losses, host_device *device, const float *rows, size_t count);

/* Predict a row of `size` bytes and, if asked to, observe it. Python passes bytes faster than floats. */
edgef_status answer_bytes(edgef_answer *answer, host_device *device, const void *row, size_t size, int observe);

/* Teach each row, and return how many were refused. */
size_t teach_rows(host_device *device, const float *rows, const int32_t *labels, size_t count);

/* Push `count` instants of readings, each through edgef_from_floats into `samples`, and write a row for each window
 * that they complete. Returns how many. */
size_t push_readings(float *rows, int16_t *samples, host_device *device, const float *readings, size_t count);
