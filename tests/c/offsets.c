/* On a chip: load the model in job.bin at offsets 0 to 7, and print the state after one label at each. */
#include "board.h"
#include "edgefourier.h"

extern const uint8_t job[], job_end[];

int main(void)
{
    static uint32_t words[256];
    static int16_t ram[256];
    static const float row[] = {0.5f, -1, 2, -3};
    size_t size = (size_t)(job_end - job);

    for (size_t offset = 0; offset < 8; offset++) {
        uint8_t *model = (uint8_t *)words + offset, saved[512];
        edgef_info info;
        edgef_answer answer;
        edgef ef;

        for (size_t i = 0; i < size; i++) {
            model[i] = job[i];
        }
#ifdef READ_A_WORD
        print(*(volatile uint32_t *)model, 4);
#endif
        if (edgef_check(&info, model, size) || edgef_load(&ef, ram, sizeof ram, model, size, EDGEF_ANY_SCHEMA) ||
            edgef_predict(&answer, &ef, row, 4) || edgef_observe(&ef, row, 4) || edgef_feedback(&ef, row, 4, 1, 0) ||
            edgef_save(saved + offset, info.saved_bytes, &ef) || edgef_restore(&ef, saved + offset, info.saved_bytes)) {
            return 1;
        }
        for (size_t i = 0; i < info.saved_bytes; i++) {
            print(saved[offset + i], 1);
        }
    }
    print_flush();
    return 0;
}
