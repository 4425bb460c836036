/* The front end. "The signal section" of formats/SPEC.md defines every byte and every operation.
 *
 * A band is split into the sums and the differences of its successive pairs of values, so each level of the tree runs
 * half as often as the one above. A filter keeps a band's latest eight values, and at each new one adds them with the
 * signs of a Walsh function. Those responses overlap, so they find a shape wherever it lies.
 *
 * Measure a change with tools/benchmarks/front_end.py.
 */

/* Offsets in the section, and in the records of a total and of a filter. */
enum { AT_HOP_LENGTH = 0, AT_HOPS = 2, AT_CUTS, AT_CHANNEL_COUNT, AT_EXPONENTS };
enum { AT_KIND, AT_BAND, AT_PARTNER, TOTAL_BYTES };
enum { AT_FILTER_LEVEL, AT_FILTER_BAND, FILTER_BYTES };
enum { OFFSET_BYTES = 4, CUT_BYTES = 4 };

/* Kinds of total. The code of a total of responses is KINDS * its Walsh function + its kind. */
enum { MAGNITUDE, TOGETHER, OPPOSED, SUM, PEAK, TROUGH, COUNT_ABOVE, KINDS = 8 };

enum { PLAIN = 0, LOGARITHM = 4, RATIO = 8, FORMS = 12 }; /* forms of feature */
enum { FIRST_IS_EXTREME = 1, SECOND_IS_EXTREME = 2 };     /* added to a form */
enum { END = 255 };                                       /* of a list of splits or of totals */
enum { READING_BYTES = 2 };                               /* a total's number, and a span of slices */
enum { LONGEST_WINDOW = 16384, MAX_SLICES = 16, MAX_CUTS = 4, MOST_CHANNELS = 64, MAX_EXPONENT = 100, MAX_COUNT = 255 };
enum { TAPS = 8, DEEPEST_FILTER = 11, LONGEST_RESPONSE_WINDOW = 4096, ROOMY_HOP = 32 };

#define MAX_OFFSET (UINT32_C(1) << 29)
#define WILD (INT32_C(1) << 17) /* no reading's sample is this far from zero, unless it is a sentinel or garbled */

/* An extreme is kept as its height above -FLOOR, so that every total starts at zero. */
#define FLOOR (INT32_C(1) << 30)

/* What its RAM starts with. Then come each band's latest value, each filter's history, and a ring of totals: a slot
 * for each slice of the window, and one for the slice under way. */
typedef struct {
    uint16_t tick;            /* instants since the hop began */
    uint16_t slice_end;       /* the tick that ends the slice */
    uint16_t running;         /* the offset in bytes of the slot of the slice under way */
    uint8_t slice;            /* which of its hop is under way */
    uint8_t filled;           /* slices since the restart, up to a window's */
    volatile uint8_t slot;    /* the number of that slot */
    volatile uint8_t whole;   /* whether the other slots hold a window */
    volatile uint8_t reading; /* set by edgef_features, and cleared whenever a slot is reused */
    uint8_t slices;           /* in a window. This and the rest are worked out from the section */
    uint8_t bands;
    uint8_t totals;           /* in a slot */
    uint8_t band_totals;      /* those of them that come before the responses' */
    uint8_t crossing;         /* the first level whose responses run on from hop to hop */
    uint16_t ring;            /* its place, in words after the first band */
    uint16_t features;        /* their place in the section */
    uint16_t offsets;         /* the same, or 0 if there are none */
    uint16_t filters;         /* likewise */
} front_end;

#define FRONT_END(ef) ((front_end *)PART_RAM(ef, signal))
#define BANDS(signal) ((int32_t *)(void *)((signal) + 1))
#define RUNNING(signal) ((int32_t *)(void *)((uint8_t *)(signal) + (signal)->running))
#define SLICES(signal) COUNT(signal, slices, SLICES)
#define TOTALS(signal) COUNT(signal, totals, TOTALS)
#define RING(signal) (BANDS(signal) + COUNT(signal, ring, RING))

#if COMPILED

/* A compiled model has these as straight lines. */
static COPIED void fold(edgef *ef, const int16_t *samples);
static void make_row(float *row, edgef *ef, unsigned slot);

#else

#include "signal_check.inc"

#endif

/* ---- Samples in ---- */

/* Start a slice of the hop in the ring's next slot, which drops the oldest. Returns whether a window is at hand. */
OWN_FRAME static int start_slice(edgef *ef, unsigned slice, unsigned filled)
{
    front_end *signal = FRONT_END(ef);
    unsigned cuts = U8(SECTION(ef, signal) + AT_CUTS), slot = signal->slot == SLICES(signal) ? 0 : signal->slot + 1u;
    int32_t *running = RING(signal) + slot * TOTALS(signal);
    unsigned whole = 0;

    if (slice >> cuts || slice == 0) {
        slice = 0;
        signal->tick = 0;
        whole = filled >= SLICES(signal);
    }
    signal->reading = 0;
    signal->whole = (uint8_t)whole;
    signal->slot = (uint8_t)slot;
    signal->slice = (uint8_t)slice;
    signal->filled = (uint8_t)(filled < SLICES(signal) ? filled : SLICES(signal));
    signal->slice_end = (uint16_t)((uint32_t)U16(SECTION(ef, signal) + AT_HOP_LENGTH) * (slice + 1) >> cuts);
    signal->running = (uint16_t)((uint8_t *)running - (uint8_t *)signal);
    for (volatile int32_t *total = running + TOTALS(signal); total != running;) { /* not memset, a byte at a time */
        *--total = 0;
    }
    return (int)whole;
}

static void start_signal_part(edgef *ef)
{
    front_end *signal = FRONT_END(ef);
#if !COMPILED
    signal_layout found;

    if (lay_out(&found, SECTION(ef, signal), INPUTS(ef))) {
        signal->slices = (uint8_t)found.slices;
        signal->bands = (uint8_t)found.bands;
        signal->totals = (uint8_t)found.totals;
        signal->features = (uint16_t)(found.features - found.section);
        signal->band_totals = (uint8_t)found.band_totals;
        signal->crossing = (uint8_t)(EDGEF_FILTERS ? first_crossing_level(found.section) : 0);
        signal->ring = (uint16_t)(found.bands + TAPS * found.histories);
        signal->offsets = found.offsets == found.filters ? 0 : (uint16_t)(found.offsets - found.section);
        signal->filters = found.histories ? (uint16_t)(found.filters - found.section) : 0;
    }
#endif
    for (volatile int32_t *word = RING(signal); word != BANDS(signal);) {
        *--word = 0;
    }
    signal->slot = 0;
    start_slice(ef, 0, 0);
}

static COPIED int32_t absolute(int32_t value)
{
    return value < 0 ? -value : value;
}

/* An extreme, after a further value. */
static COPIED int32_t higher(int32_t extreme, int32_t value)
{
    return FLOOR + value > extreme ? FLOOR + value : extreme;
}

/* Drop a filter's oldest value, and take a new one. As a loop, this would become a call to memmove. */
static COPIED void shift_in(int32_t *history, int32_t value)
{
    history[0] = history[1];
    history[1] = history[2];
    history[2] = history[3];
    history[3] = history[4];
    history[4] = history[5];
    history[5] = history[6];
    history[6] = history[7];
    history[7] = value;
}

/* A filter's values, added with the signs of a Walsh function: a bit of that for each round of pairing. */
static COPIED int32_t respond(const int32_t *h, unsigned walsh)
{
    int32_t a, b, c, d;

    if (walsh & 1) {
        a = h[0] - h[1], b = h[2] - h[3], c = h[4] - h[5], d = h[6] - h[7];
    } else {
        a = h[0] + h[1], b = h[2] + h[3], c = h[4] + h[5], d = h[6] + h[7];
    }
    if (walsh & 2) {
        a -= b, c -= d;
    } else {
        a += b, c += d;
    }
    return walsh & 4 ? a - c : a + c;
}

#if !COMPILED

/* Complete a pair, whose first value is in band[0], as a sum and a difference. */
static void split(int32_t *band, int32_t second)
{
    int32_t first = band[0];

    band[0] = first + second;
    band[1] = first - second;
}

/* From the first level's totals, go down a level for each further low bit that is set in the tick. `band` is the
 * second level's first. */
OWN_FRAME static void descend(front_end *signal, const uint8_t *at, int32_t *band)
{
    const int32_t *bands = BANDS(signal);
    int32_t *total = RUNNING(signal);
    unsigned next;

    for (unsigned tick = signal->tick;;) {
        for (; (next = U8(at)) != END; at += TOTAL_BYTES, total++) {
            int32_t value = bands[U8(at + AT_BAND)];

            if (next == MAGNITUDE) {
                *total += absolute(value);
            } else if (next < SUM) {
                int32_t partner = bands[U8(at + AT_PARTNER)];
                *total += absolute(next == TOGETHER ? value + partner : value - partner);
            } else {
                *total = next == SUM ? *total + value : higher(*total, next == PEAK ? value : -value);
            }
        }
        tick >>= 1;
        if (!(tick & 1) || U8(at + 1) == END) {
            break;
        }
        for (at++; (next = U8(at++)) != END; band += 2) {
            split(band, bands[next]);
        }
    }
    for (; (next = U8(++at)) != END; band += 2) {
        *band = bands[next];
    }
}

/* Bring a filter's totals, the first of which is `*next`, up to date. Returns what follows them in the section. */
OWN_FRAME static const uint8_t *total_responses(int32_t **next, const uint8_t *at, const int32_t *history)
{
    int32_t *total = *next, response = 0;

    for (unsigned code, walsh = 0; (code = U8(at++)) != END; total++) {
        if (code / KINDS != walsh) {
            walsh = code / KINDS;
            response = respond(history, walsh);
        }
        code %= KINDS;
        if (code == COUNT_ABOVE) {
            if (response > (int32_t)U32(at)) {
                ++*total;
            }
            at += CUT_BYTES;
        } else if (code == MAGNITUDE) {
            *total += absolute(response);
        } else {
            *total = higher(*total, code == PEAK ? response : -response);
        }
    }
    *next = total;
    return at;
}

/* Run each filter whose band has a new value: that of a level does when as many low bits of the tick are set. */
OWN_FRAME static void filter(front_end *signal, const uint8_t *section, const int16_t *samples)
{
    const uint8_t *at = section + signal->filters;
    int32_t *history, *total;
    unsigned level = U8(at + AT_FILTER_LEVEL), ticks = signal->tick + 1u;

    if (ticks >> level << level != ticks) {
        return;
    }
    history = BANDS(signal) + signal->bands;
    total = RUNNING(signal) + signal->band_totals;
    do {
        unsigned band = U8(at + AT_FILTER_BAND);

        shift_in(history, level ? BANDS(signal)[band] : samples[band]);
        at += FILTER_BYTES;
        if (ticks >> level >= TAPS || level >= signal->crossing) {
            at = total_responses(&total, at, history);
        } else {
            for (; U8(at) != END; at += response_bytes(U8(at))) {
                total++;
            }
            at++;
        }
        history += TAPS;
        if (history == RING(signal)) {
            return;
        }
        level = U8(at + AT_FILTER_LEVEL);
    } while (ticks >> level << level == ticks);
}

/* The first of a pair waits where its sum will go. */
static COPIED void fold(edgef *ef, const int16_t *samples)
{
    front_end *signal = FRONT_END(ef);
    const uint8_t *at = levels_of(SECTION(ef, signal));
    int32_t *band = BANDS(signal);
    unsigned channel;

    if (signal->tick & 1 && signal->bands) {
        for (; (channel = U8(at++)) != END; band += 2) {
            split(band, samples[channel]);
        }
        descend(signal, at, band);
    } else {
        for (; (channel = U8(at++)) != END; band += 2) {
            *band = samples[channel];
        }
    }
    if (EDGEF_FILTERS && signal->filters) {
        filter(signal, SECTION(ef, signal), samples);
    }
}

#endif

EDGEF_API int edgef_push(edgef *ef, const int16_t *samples)
{
    front_end *signal = FRONT_END(ef);

    if (!HAS(ef, signal)) {
        return 0;
    }
    fold(ef, samples);
    return ++signal->tick == signal->slice_end ? start_slice(ef, signal->slice + 1u, signal->filled + 1u) : 0;
}

/* A float's magnitude times 2**exponent, rounded with halves away from zero, and at most 2**30. */
static uint32_t scaled(uint32_t bits, int exponent)
{
    uint32_t significand = (bits << 8 | SIGN) >> 8;
    int drop = 149 - (int)(bits >> 23 & 255) - exponent; /* from those 24 bits to twice the result */

    if (drop < -7 || (bits & ~SIGN) == INFINITE) {
        return UINT32_C(1) << 30;
    }
    return drop > 31 ? 0 : ((drop > 0 ? significand >> drop : significand << -drop) + 1) >> 1;
}

EDGEF_API void edgef_from_floats(int16_t *samples, const edgef *ef, const float *readings)
{
    for (unsigned c = HAS(ef, signal) ? U8(SECTION(ef, signal) + AT_CHANNEL_COUNT) : 0; c--;) {
        unsigned offsets = COUNT(FRONT_END(ef), offsets, OFFSETS);
        float_bits reading;
        int32_t sample;

        reading.number = readings[c];
        sample = (int32_t)scaled(reading.bits, I8(SECTION(ef, signal) + AT_EXPONENTS + c));
        sample = reading.bits & SIGN ? -sample : sample;
        if (offsets) {
            sample -= (int32_t)U32(SECTION(ef, signal) + offsets + OFFSET_BYTES * c);
        }
        if ((reading.bits & ~SIGN) <= INFINITE && (!offsets || absolute(sample) < WILD)) {
            samples[c] = (int16_t)(sample > INT16_MAX ? INT16_MAX : sample < INT16_MIN ? INT16_MIN : sample);
        }
    }
}

/* ---- Rows out ---- */

/* The bits of a positive number as a float32, rounded toward zero. */
static uint32_t normalise(uint32_t magnitude)
{
    unsigned exponent = 127 + 31 - 1; /* the leading one adds the last 1 back */

    if (!(magnitude >> 16)) {
        magnitude <<= 16;
        exponent -= 16;
    }
    for (; !(magnitude >> 28); magnitude <<= 4) {
        exponent -= 4;
    }
    for (; !(magnitude & SIGN); magnitude <<= 1) {
        exponent--;
    }
    return ((uint32_t)(exponent << 7) << 16) + (magnitude >> 8);
}

static uint32_t magnitude_of(int32_t value)
{
    return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

/* 256 * log2(|value| + 1): a float's bits, with a parabola to curve each doubling. */
static int log_magnitude(int32_t value)
{
    unsigned straight = (unsigned)(normalise(magnitude_of(value) + 1) >> 15) - 127 * 256, part = straight & 255;

    return (int)(straight + ((part * (256 - part) >> 5) * 89 >> 11));
}

/* A total over one slice more. Sums wrap, since an interrupt may have spoilt them. */
static COPIED uint32_t join(uint32_t total, int32_t part, unsigned extreme)
{
    return !extreme ? total + (uint32_t)part : (uint32_t)part > total ? (uint32_t)part : total;
}

static COPIED int32_t reading_of(uint32_t total, unsigned extreme)
{
    return (int32_t)(extreme ? total - FLOOR : total);
}

static float feature_of(int32_t value)
{
    float_bits feature;

    feature.bits = value ? ((uint32_t)value & SIGN) | normalise(magnitude_of(value)) : 0;
    return feature.number;
}

/* The totals of one of the window's slices. `slot` is that of the slice under way, and the oldest follows it. They are
 * volatile, since an interrupt may be writing. */
static COPIED const volatile int32_t *slice_at(edgef *ef, unsigned slot, unsigned slice)
{
    front_end *signal = FRONT_END(ef);

    slot += 1 + slice;
    return RING(signal) + (slot > SLICES(signal) ? slot - SLICES(signal) - 1 : slot) * TOTALS(signal);
}

#if !COMPILED

/* A total over a span of the window's slices. */
static int32_t read_total(edgef *ef, const uint8_t *at, unsigned slot, unsigned extreme)
{
    unsigned slice = U8(at + 1) >> 4, last = U8(at + 1) & 15;
    uint32_t total = 0;

    do {
        total = join(total, slice_at(ef, slot, slice)[U8(at)], extreme);
    } while (slice++ != last);
    return reading_of(total, extreme);
}

static void make_row(float *row, edgef *ef, unsigned slot)
{
    const uint8_t *at = SECTION(ef, signal) + FRONT_END(ef)->features;

    for (size_t inputs = INPUTS(ef); inputs--;) {
        unsigned form = U8(at);
        int32_t value = read_total(ef, at + 1, slot, form & FIRST_IS_EXTREME);

        at += 1 + READING_BYTES;
        if (form >= LOGARITHM) {
            value = log_magnitude(value);
        }
        if (form & RATIO) {
            value -= log_magnitude(read_total(ef, at, slot, form & SECOND_IS_EXTREME));
            at += READING_BYTES;
        }
        *row++ = feature_of(value);
    }
}

#endif

EDGEF_API edgef_status edgef_features(float *row, size_t inputs, edgef *ef)
{
    front_end *signal = FRONT_END(ef);

    if (!HAS(ef, signal)) {
        return EDGEF_ERR_PART;
    }
    if (inputs != INPUTS(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    signal->reading = 1; /* a flag, since any count of slices could wrap during a stall */
    if (!signal->whole) {
        return EDGEF_ERR_WINDOW;
    }
    make_row(row, ef, signal->slot);
    return signal->reading ? EDGEF_OK : EDGEF_ERR_WINDOW;
}
