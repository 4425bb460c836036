#define EXAMPLE_LISTENING (3 * {{ NAME }}_WINDOW / {{ NAME }}_HOP) /* for how many windows a press waits for its gesture */

enum { NOT_LISTENING, LISTENING, TAUGHT, NOTHING_MOVED };

/* After a press of the button, or while it is held, the user makes the new gesture once. The window that moves most
 * holds the whole of it, and is taught. Three to five presses are enough. Call this after each step. */
static int listen_for_gesture(const edgef_answer *answer, int pressed)
{
    static float liveliest[{{ NAME }}_INPUTS];
    static unsigned most_motion, windows_left;

    if (!windows_left) {
        most_motion = 0;
    }
    if (pressed) {
        windows_left = EXAMPLE_LISTENING;
    }
    if (!windows_left) {
        return NOT_LISTENING;
    }
    if (answer->motion > most_motion) {
        most_motion = answer->motion;
        memcpy(liveliest, row, sizeof liveliest);
        windows_left = EXAMPLE_LISTENING / 2 > windows_left ? EXAMPLE_LISTENING / 2 : windows_left; /* let it finish */
    }
    if (--windows_left) {
        return LISTENING;
    }
    return most_motion && {{ name }}_teach(&state, liveliest, EXAMPLE_TAUGHT) == EDGEF_OK ? TAUGHT : NOTHING_MOVED;
}
