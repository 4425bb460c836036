/* emlearn's forest on an emulated chip, for chips.py. job.bin holds rows of INPUTS values of type VALUE, in the chip's
 * own byte order. Printed: for each row the ticks of the forest and of nothing, and the class; then the stack. */
#include "board.h"

int32_t forest_predict(const VALUE *row, int32_t inputs);

extern const uint8_t job[], job_end[];

int main(void)
{
    static VALUE row[INPUTS];
    volatile uint8_t *top = board_stack();

    paint_stack(top);
    for (const uint8_t *at = job; at != job_end;) {
        int32_t label;

        for (unsigned i = 0; i < sizeof row; i++) {
            ((uint8_t *)row)[i] = FLASH_BYTE(at++);
        }
        board_restart();
        label = forest_predict(row, INPUTS);
        print(board_ticks(), 4);
        board_restart();
        print(board_ticks(), 4);
        print((uint32_t)label, 4);
    }
    print(stack_used(top), 4);
    print_flush();
    return 0;
}
