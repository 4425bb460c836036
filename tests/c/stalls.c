/* The main loop stalls in edgef_features while an interrupt pushes whole slices: stalls MODEL. The stall comes as the
 * runtime reads a byte of the model. */
#include <stdint.h>
#include <stdio.h>

static uint8_t read_byte(const uint8_t *at);
#define EDGEF_READ_BYTE(pointer) read_byte(pointer)
#include "edgefourier.c"

static edgef device;
static unsigned reads_to_stall, instants;

static void push(unsigned count)
{
    static int16_t samples[64];

    while (count--) {
        samples[0] = (int16_t)(samples[0] * 75 + 74);
        edgef_push(&device, samples);
    }
}

static uint8_t read_byte(const uint8_t *at)
{
    if (reads_to_stall && !--reads_to_stall) {
        push(instants);
    }
    return *at;
}

int main(int count, char **arguments)
{
    static uint8_t model[8192], ram[16384];
    static float row[64];
    FILE *file = fopen(arguments[count - 1], "rb");
    size_t size = fread(model, 1, sizeof model, file);
    edgef_info info;

    fclose(file);
    if (edgef_check(&info, model, size) || edgef_load(&device, ram, sizeof ram, model, size, EDGEF_ANY_SCHEMA)) {
        return 2;
    }
    push(info.window);
    for (unsigned hops = 0; hops <= 520; hops++) {
        instants = hops * info.hop;
        reads_to_stall = 9;
        if (edgef_features(row, info.inputs, &device) != (hops ? EDGEF_ERR_WINDOW : EDGEF_OK)) {
            printf("a stall of %u slices\n", hops);
            return 1;
        }
    }
    return 0;
}
