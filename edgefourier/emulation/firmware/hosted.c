/* A board that is an ordinary process. It measures nothing. */
#include <stdio.h>

#include "board.h"

static FILE *job_file(void)
{
    static FILE *file;
    return file = file ? file : fopen("job.bin", "rb");
}

unsigned read_job(void)
{
    return (unsigned)getc(job_file());
}

int job_goes_on(void)
{
    return ungetc(getc(job_file()), job_file()) != EOF;
}

void board_write(const char *text)
{
    fputs(text, stdout);
}

void board_restart(void)
{
}

uint32_t board_ticks(void)
{
    return 0;
}

volatile uint8_t *board_stack(void)
{
    return NULL;
}

void paint_stack(volatile uint8_t *top)
{
    (void)top;
}

unsigned stack_used(volatile uint8_t *top)
{
    (void)top;
    return 0;
}
