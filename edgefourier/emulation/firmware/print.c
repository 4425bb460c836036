/* Bytes go to the host as lines of <hex>, which stand out from whatever an emulator adds. */
#include "board.h"

static char line[32];
static uint8_t digits;

/* A function would deepen the stack that is being measured. */
#define HEX_DIGIT(digit) ((char)((digit) < 10 ? '0' + (digit) : 'a' - 10 + (digit)))

void print(uint32_t value, unsigned bytes)
{
    if (digits + 2 * bytes > sizeof line - sizeof "<>\n") {
        print_flush();
    }
    digits = (uint8_t)(digits + 2 * bytes);
    for (char *last = line + digits; bytes--; value >>= 8) {
        uint8_t low = value & 15, high = (uint8_t)value >> 4;

        *last-- = HEX_DIGIT(low);
        *last-- = HEX_DIGIT(high);
    }
}

void print_flush(void)
{
    line[0] = '<';
    line[digits + 1] = '>';
    line[digits + 2] = '\n';
    line[digits + 3] = '\0';
    board_write(line);
    digits = 0;
}
