/* For test_signal_parity.py: the front end's calls that a replay does not make. The job is a model of four channels. */
#include "board.h"
#include "edgefourier.h"

extern const uint8_t job[], job_end[];

static const union {
    uint32_t bits[24];
    float numbers[24];
} readings = {{READINGS}};

static edgef ef;
static uint8_t ram[1300];

int main(void)
{
    size_t size = (size_t)(job_end - job);
    edgef_info info;
    int16_t samples[4];
    float row[4];

    print(edgef_check(&info, job, size), 1);
    print(edgef_load(&ef, ram, (size_t)info.ram_bytes, job, size, info.schema + 1), 1);
    print(edgef_load(&ef, ram, (size_t)info.ram_bytes - 1, job, size, info.schema), 1);
    print(edgef_load(&ef, ram, (size_t)info.ram_bytes, job, size, info.schema), 1);
    print(edgef_teach(&ef, row, 4, 0), 1);
    print(edgef_features(row, 4, &ef), 1);
    print(edgef_features(row, 3, &ef), 1);
    for (size_t i = 0; i < 24; i += 4) {
        edgef_from_floats(samples, &ef, readings.numbers + i);
        for (size_t c = 0; c < 4; c++) {
            print((uint16_t)samples[c], 2);
        }
    }
    print_flush();
    return 0;
}
