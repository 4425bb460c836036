/* What the bare-metal boards share: a job in flash, and measuring the stack by how much of a pattern is overwritten. */
#include "board.h"

enum { WATCHED_STACK = 256, PAINT = 0xA5 };

extern const uint8_t job[], job_end[];
static uintptr_t taken;

unsigned read_job(void)
{
    return FLASH_BYTE(job + taken++);
}

int job_goes_on(void)
{
    return job + taken != job_end;
}

void paint_stack(volatile uint8_t *top)
{
    volatile uint8_t *end = board_stack();

    for (volatile uint8_t *at = top - WATCHED_STACK; at < end; at++) {
        *at = PAINT;
    }
}

unsigned stack_used(volatile uint8_t *top)
{
    unsigned depth = WATCHED_STACK;

    while (*(top - depth) == PAINT) {
        depth--;
    }
    return depth;
}
