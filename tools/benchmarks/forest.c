/* emlearn's forest on an emulated chip, for chips.py. job.bin holds rows of INPUTS values of type VALUE, in the chip's
 * own byte order. Printed: for each row the ticks of the forest and of nothing, and the class; then the stack. */
#include "board.h"

int32_t forest_predict(const VALUE *row, int32_t inputs);

extern const uint8_t job[], job_end[];

int main(void)
{
    static VALUE row[INPUTS];
    volatile uint8_t *top = board_stack();
    unsigned deepest = 0;

    for (const uint8_t *at = job; at != job_end;) {
        int32_t label;
        uint32_t ticks;
        unsigned used;

        for (unsigned i = 0; i < sizeof row; i++) {
            ((uint8_t *)row)[i] = FLASH_BYTE(at++);
        }
        paint_stack(top); /* afresh, since printing can go deeper than the forest */
        board_restart();
        label = forest_predict(row, INPUTS);
        ticks = board_ticks();
        used = stack_used(top);
        deepest = used > deepest ? used : deepest;
        print(ticks, 4);
        board_restart();
        print(board_ticks(), 4);
        print((uint32_t)label, 4);
    }
    print(deepest, 4);
    print_flush();
    return 0;
}
