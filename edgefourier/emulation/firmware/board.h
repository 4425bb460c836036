/* What a test program needs of an emulated chip. The board starts `main`, and stops the emulator when it returns. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#ifdef __AVR__
#include <avr/pgmspace.h>
#define FLASH_BYTE(pointer) pgm_read_byte(pointer)
#else
#define FLASH_BYTE(pointer) (*(pointer))
#endif

int main(void);

/* The next byte of job.bin, and whether there is one. */
unsigned read_job(void);
int job_goes_on(void);

void board_write(const char *text);

/* A stopwatch: board_ticks gives the ticks since board_restart. */
void board_restart(void);
uint32_t board_ticks(void);

/* The lowest byte of the stack that the caller is using. */
volatile uint8_t *board_stack(void);

/* stack_used gives how far below `top`, up to 256 bytes, the stack has reached since paint_stack. */
void paint_stack(volatile uint8_t *top);
unsigned stack_used(volatile uint8_t *top);

/* Send the host a number of 1 to 4 bytes, big-endian. Nothing is sure to arrive until print_flush. */
void print(uint32_t value, unsigned bytes);
void print_flush(void);

#endif
