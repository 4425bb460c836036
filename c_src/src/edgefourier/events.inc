/* Firing once for each event. "The events section" of formats/SPEC.md defines every byte and every operation.
 *
 * Each class has a level, which follows its probability from window to window. The answer fires when its level is
 * above a threshold. None of this is learnt, so none is saved.
 */

/* Offsets in the section. */
enum { AT_BACKGROUND, AT_FIRING_THRESHOLD, AT_SMOOTHING, AT_PAUSE, AT_MOTION_TERMS, AT_REACH, FIRING_BYTES = AT_REACH + 2 };

/* Offsets in its RAM. */
enum {
    THRESHOLD, /* the section's, moved by the eagerness */
    FIRED,     /* the class that fired last */
    LATCHED,   /* for how many more windows that class must be unlikely before it may fire again */
    PAUSED,    /* for how many more no class may */
    EVENT_LEVELS
};

enum { MAX_SMOOTHING = 7 };
enum { EAGERNESS_STEP = 16 };
enum { LIKELY = 64 }; /* a probability of a quarter */

EDGEF_API unsigned edgef_probability(const edgef *ef, unsigned label);

#define FIRING(ef, offset) U8(SECTION(ef, events) + (offset))
#define FIRING_RAM(ef) ((uint8_t *)PART_RAM(ef, events))

#if EDGEF_TEACH
#define EVENT_CLASSES(ef) (HAS(ef, teach) ? CLASSES_WITH_SPARE(ef) : CLASSES(ef))
#define IS_OUT_OF_REACH(answer, ef) \
    (HAS(ef, teach) && is_taught(ef, (answer)->label) && (answer)->distance > U16(SECTION(ef, events) + AT_REACH))
#else
#define EVENT_CLASSES(ef) CLASSES(ef)
#define IS_OUT_OF_REACH(answer, ef) 0
#endif

/* Forget the windows so far. */
static void restart_events(edgef *ef)
{
    for (unsigned at = EVENT_LEVELS + EVENT_CLASSES(ef); --at != THRESHOLD;) {
        FIRING_RAM(ef)[at] = 0;
    }
}

static void start_events_part(edgef *ef)
{
    FIRING_RAM(ef)[THRESHOLD] = (uint8_t)FIRING(ef, AT_FIRING_THRESHOLD);
    restart_events(ef);
}

EDGEF_API edgef_status edgef_set_eagerness(edgef *ef, int eagerness)
{
    int threshold;

    if (!HAS(ef, events)) {
        return EDGEF_ERR_PART;
    }
    if (eagerness < -EDGEF_MAX_EAGERNESS || eagerness > EDGEF_MAX_EAGERNESS) {
        return EDGEF_ERR_ARGUMENT;
    }
    threshold = (int)FIRING(ef, AT_FIRING_THRESHOLD) - EAGERNESS_STEP * eagerness;
    FIRING_RAM(ef)[THRESHOLD] = (uint8_t)(threshold < 0 ? 0 : threshold > UINT8_MAX ? UINT8_MAX : threshold);
    return EDGEF_OK;
}

/* How much the signal moves in the window whose terms are in the scratch RAM. */
static unsigned motion_of(const edgef *ef)
{
    unsigned motion = 0;

    for (unsigned t = TERMS(ef) - FIRING(ef, AT_MOTION_TERMS); t < TERMS(ef); t++) {
        if (VALUES(ef)[t] > 0) {
            motion += (unsigned)VALUES(ef)[t];
        }
    }
    return motion;
}

/* Take the answer that has just been given as the next window's, and say whether it fires. */
OWN_FRAME static int fires(const edgef_answer *answer, edgef *ef)
{
    uint8_t *ram = FIRING_RAM(ef), *levels = ram + EVENT_LEVELS;
    unsigned shift = FIRING(ef, AT_SMOOTHING), label = answer->label;
    int counts = answer->motion && !IS_OUT_OF_REACH(answer, ef), waits = ram[PAUSED];

    if (waits) {
        ram[PAUSED]--;
    }
    for (unsigned c = EVENT_CLASSES(ef); c--;) {
        unsigned likelihood = counts ? edgef_probability(ef, c) : 0;

        if (c == ram[FIRED] && ram[LATCHED]) {
            ram[LATCHED] = (uint8_t)(likelihood >= LIKELY ? FIRING(ef, AT_PAUSE) : ram[LATCHED] - 1u);
        } else {
            levels[c] = (uint8_t)(levels[c] - (levels[c] >> shift) + (int)(likelihood >> shift));
        }
    }
    if (waits || !counts || label == FIRING(ef, AT_BACKGROUND) || levels[label] <= ram[THRESHOLD]) {
        return 0;
    }
    levels[label] = 0;
    ram[FIRED] = (uint8_t)label;
    ram[LATCHED] = ram[PAUSED] = (uint8_t)FIRING(ef, AT_PAUSE);
    return 1;
}

/* ---- Loading ---- */
#if !COMPILED

static int32_t check_events_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    unsigned spare = U8(model + AT_PARTS) & EDGEF_PART_TEACH ? info->spare_classes : 0; /* which that part has set */

    if (U16(section - 2) != FIRING_BYTES || !(U8(model + AT_PARTS) & EDGEF_PART_SIGNAL) ||
        U8(section + AT_BACKGROUND) >= U8(model + AT_CLASSES) || U8(section + AT_SMOOTHING) > MAX_SMOOTHING ||
        U8(section + AT_MOTION_TERMS) >= U16(model + AT_TERM_COUNT)) {
        return INVALID;
    }
    return (int32_t)(EVENT_LEVELS + U8(model + AT_CLASSES) + spare + 3) / 4 * 4;
}

#endif
