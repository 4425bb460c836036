/* edgef_push from a timer's signal, while the main loop asks for rows: interrupts MODEL.
 * The signal repeats every hop, so every window has the same row. Prints how many calls gave one, and how many not. */
#define _XOPEN_SOURCE 600
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "edgefourier.h"

enum { WINDOWS = 300, MOST = 64 };

static edgef front;
static edgef_info info;
static volatile sig_atomic_t windows;

static void on_timer(int number)
{
    static unsigned tick;
    int16_t samples[MOST];

    for (int burst = 0; burst < number; burst++, tick = (tick + 1) % info.hop) {
        for (unsigned c = 0; c < info.channels; c++) {
            samples[c] = (int16_t)((tick * tick * 2654435761u + c) % 20011);
        }
        windows += edgef_push(&front, samples);
    }
}

int main(int count, char **arguments)
{
    static uint8_t model[8192];
    static int32_t ram[4096];
    static float row[MOST], first[MOST];
    struct itimerval timer = {{0, 100}, {0, 100}};
    struct sigaction action;
    unsigned long given = 0, refused = 0;
    FILE *file = fopen(arguments[count - 1], "rb");
    size_t size = fread(model, 1, sizeof model, file);

    fclose(file);
    if (edgef_check(&info, model, size) || edgef_load(&front, ram, sizeof ram, model, size, 0)) {
        return 2;
    }
    memset(&action, 0, sizeof action);
    action.sa_handler = on_timer;
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
    while (windows < WINDOWS) {
        if (edgef_features(row, MOST, &front) != EDGEF_OK) {
            refused++;
        } else if (!given++) {
            memcpy(first, row, sizeof row);
        } else if (memcmp(first, row, sizeof row) != 0) {
            return 1;
        }
    }
    printf("%lu %lu\n", given, refused);
    return 0;
}
