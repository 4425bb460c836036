/* The calls of teaching and asking that `verify` does not make. test_teach_parity.py says what it must print. */
#include "board.h"
#include "edgefourier.h"

extern const uint8_t job[], job_end[];

static edgef ef;
static edgef_asker asker;
static uint8_t ram[400];
static uint8_t saved[400];
static float row[4];

static void make_row(int32_t number)
{
    for (int32_t i = 0; i < 4; i++) {
        int32_t reading = (4 * number + i) * 7 % 11 - 5;
        edgef_from_integers(row + i, &reading, 1);
    }
}

int main(void)
{
    size_t size = (size_t)(job_end - job);
    edgef_info info;
    edgef_answer answer;

    print(edgef_check(&info, job, size), 1);
    print(info.spare_classes, 1);
    print(edgef_load(&ef, ram, (size_t)info.ram_bytes - 1, job, size, EDGEF_ANY_SCHEMA), 1);
    print(edgef_load(&ef, ram, (size_t)info.ram_bytes, job, size, EDGEF_ANY_SCHEMA), 1);
    print(edgef_teach(&ef, row, 3, 0), 1);
    print(edgef_predict(&answer, &ef, row, 5), 1);
    edgef_ask_every(&asker, 4);
    for (unsigned number = 0; number < 60; number++) {
        make_row((int32_t)number);
        edgef_predict(&answer, &ef, row, 4);
        for (unsigned label = 0; label < 5; label++) {
            print(edgef_probability(&ef, label), 1);
        }
        print((uint32_t)edgef_ask(&asker, &ef), 1);
        edgef_teach(&ef, row, 4, number % 4);
    }
    edgef_forget(&ef, 1);
    for (unsigned label = 0; label < 5; label++) {
        print(edgef_examples(&ef, label), 1);
    }
    if (edgef_save(saved, (size_t)info.saved_bytes - 1, &ef) == EDGEF_ERR_SPACE &&
        edgef_save(saved, sizeof saved, &ef) == EDGEF_OK) {
        for (size_t i = 0; i < info.saved_bytes; i++) {
            print(saved[i], 1);
        }
    }
    print_flush();
    return 0;
}
