/* Bytes go to the host as lines of <hex>, which stand out from whatever an emulator adds. */
#include "board.h"

static char line[32];
static uint8_t digits;

static char hex_digit(uint8_t digit)
{
    return (char)(digit < 10 ? '0' + digit : 'a' - 10 + digit);
}

void print(uint32_t value, unsigned bytes)
{
    if (digits + 2 * bytes > sizeof line - sizeof "<>\n") {
        print_flush();
    }
    digits = (uint8_t)(digits + 2 * bytes);
    for (char *last = line + digits; bytes--; value >>= 8) {
        *last-- = hex_digit((uint8_t)value & 15);
        *last-- = hex_digit((uint8_t)value >> 4);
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
