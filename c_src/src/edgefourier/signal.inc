/* The front end. "The signal section" of formats/SPEC.md defines every byte and every operation.
 *
 * A band is split into the sums and the differences of its successive pairs of values, so each level of the tree runs
 * half as often as the one above. Measure a change with tools/benchmarks/front_end.py.
 */

/* Offsets in the section, and in the record of a total. */
enum { AT_HOP_LENGTH = 0, AT_HOPS = 2, AT_CUTS, AT_CHANNEL_COUNT, AT_EXPONENTS };
enum { AT_KIND, AT_BAND, AT_PARTNER, TOTAL_BYTES };

enum { MAGNITUDE, TOGETHER, OPPOSED, SUM, PEAK, TROUGH }; /* kinds of total */
enum { PLAIN = 0, LOGARITHM = 4, RATIO = 8, FORMS = 12 }; /* forms of feature */
enum { FIRST_IS_EXTREME = 1, SECOND_IS_EXTREME = 2 };     /* added to a form */
enum { END = 255 };                                       /* of a list of splits or of totals */
enum { READING_BYTES = 2 };                               /* a total's number, and a span of slices */
enum { LONGEST_WINDOW = 16384, MAX_SLICES = 16, MAX_CUTS = 4, MOST_CHANNELS = 64, MAX_EXPONENT = 100, MAX_COUNT = 255 };

/* An extreme is kept as its height above -FLOOR, so that every total starts at zero. */
#define FLOOR (INT32_C(1) << 30)

/* What its RAM starts with. Then come each band's latest value, and a ring of totals: a slot for each slice of the
 * window, and one for the slice under way. */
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
    uint16_t features;        /* their offset in the section */
} front_end;

#define FRONT_END(ef) ((front_end *)PART_RAM(ef, signal))
#define BANDS(signal) ((int32_t *)(void *)((signal) + 1))
#define RUNNING(signal) ((int32_t *)(void *)((uint8_t *)(signal) + (signal)->running))
#define SLICES(signal) COUNT(signal, slices, SLICES)
#define TOTALS(signal) COUNT(signal, totals, TOTALS)
#define RING(signal) (BANDS(signal) + COUNT(signal, bands, BANDS))

#if COMPILED

/* A compiled model has these as straight lines. */
static COPIED void fold(edgef *ef, const int16_t *samples);
static void make_row(float *row, edgef *ef, unsigned slot);

#else

/* ---- Loading ---- */

/* What validating a section finds out. */
typedef struct {
    const uint8_t *section, *features;
    unsigned bands, totals, slices;
} signal_layout;

static const uint8_t *levels_of(const uint8_t *section)
{
    return section + AT_EXPONENTS + U8(section + AT_CHANNEL_COUNT);
}

static int framing_is_valid(signal_layout *found, size_t size)
{
    const uint8_t *section = found->section;
    unsigned channels;

    if (size <= AT_EXPONENTS || U8(section + AT_CUTS) > MAX_CUTS) {
        return 0;
    }
    found->slices = U8(section + AT_HOPS) << U8(section + AT_CUTS);
    channels = U8(section + AT_CHANNEL_COUNT);
    if (channels - 1 >= MOST_CHANNELS || channels > size - AT_EXPONENTS) {
        return 0;
    }
    for (unsigned c = 0; c < channels; c++) {
        if (I8(section + AT_EXPONENTS + c) < -MAX_EXPONENT || I8(section + AT_EXPONENTS + c) > MAX_EXPONENT) {
            return 0;
        }
    }
    return found->slices - 1 < MAX_SLICES && U16(section + AT_HOP_LENGTH) >> U8(section + AT_CUTS) &&
           (uint32_t)U16(section + AT_HOP_LENGTH) * U8(section + AT_HOPS) <= LONGEST_WINDOW;
}

/* Past a list of splits of the bands from `first` up to `stop`, in ascending order; or NULL. */
static const uint8_t *check_splits(signal_layout *found, const uint8_t *at, const uint8_t *end, unsigned first, unsigned stop)
{
    for (; at != end && U8(at) != END; at++) {
        if (U8(at) < first || U8(at) >= stop) {
            return NULL;
        }
        first = U8(at) + 1;
        found->bands += 2;
    }
    return at == end ? NULL : at + 1;
}

/* Past a list of totals of the bands from `first` on, in ascending order; or NULL. */
static const uint8_t *check_totals(signal_layout *found, const uint8_t *at, const uint8_t *end, unsigned first)
{
    uint32_t least = 0;

    for (; (size_t)(end - at) > TOTAL_BYTES && U8(at) != END; at += TOTAL_BYTES) {
        unsigned kind = U8(at + AT_KIND), band = U8(at + AT_BAND), partner = U8(at + AT_PARTNER);
        uint32_t order = (uint32_t)kind << 16 | U16(at + AT_BAND);

        if (order < least || kind > TROUGH || band < first || partner >= found->bands ||
            (kind == TOGETHER || kind == OPPOSED ? partner <= band : partner != band)) {
            return NULL;
        }
        least = order + 1;
        found->totals++;
    }
    return at == end || U8(at) != END ? NULL : at + 1;
}

/* Whether each level splits the one above and totals its own bands, until one has no splits. */
static int levels_are_valid(signal_layout *found, const uint8_t *end)
{
    const uint8_t *at = levels_of(found->section);
    unsigned first = 0, stop = U8(found->section + AT_CHANNEL_COUNT);

    found->bands = found->totals = 0;
    while (at && at != end && U8(at) != END && found->bands <= MAX_COUNT) {
        unsigned own = found->bands;

        at = check_splits(found, at, end, first, stop);
        at = at ? check_totals(found, at, end, own) : NULL;
        first = own;
        stop = found->bands;
    }
    if (!at || at == end || found->bands > MAX_COUNT || found->totals > MAX_COUNT) {
        return 0;
    }
    found->features = at + 1;
    return 1;
}

/* Of a total that exists. */
static int is_extreme(const uint8_t *at, unsigned total)
{
    for (;; at++) {
        while (U8(at++) != END) {
        }
        for (; U8(at) != END; at += TOTAL_BYTES) {
            if (total-- == 0) {
                return U8(at + AT_KIND) >= PEAK;
            }
        }
    }
}

static int reading_is_valid(const signal_layout *found, const uint8_t *at, unsigned extreme)
{
    unsigned total = U8(at), first = U8(at + 1) >> 4, last = U8(at + 1) & 15;

    return total < found->totals && first <= last && last < found->slices &&
           is_extreme(levels_of(found->section), total) == (extreme != 0);
}

/* Whether a feature for each input fills the rest of the section. */
static int features_are_valid(const signal_layout *found, const uint8_t *end, unsigned inputs)
{
    const uint8_t *at = found->features;

    for (unsigned left = inputs; left; left--) {
        unsigned form = at == end ? (unsigned)FORMS : U8(at);
        size_t bytes = form & RATIO ? 1 + 2 * READING_BYTES : 1 + READING_BYTES;

        if (form >= FORMS || bytes > (size_t)(end - at) || !reading_is_valid(found, at + 1, form & FIRST_IS_EXTREME) ||
            (form & RATIO ? !reading_is_valid(found, at + 1 + READING_BYTES, form & SECOND_IS_EXTREME)
                          : (form & SECOND_IS_EXTREME) != 0)) {
            return 0;
        }
        at += bytes;
    }
    return at == end;
}

static int lay_out(signal_layout *found, const uint8_t *section)
{
    found->section = section;
    return framing_is_valid(found, U16(section - 2)) && levels_are_valid(found, END_OF(section));
}

static int32_t check_signal_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    signal_layout found;

    if (!lay_out(&found, section) || !features_are_valid(&found, END_OF(section), U16(model + AT_INPUTS))) {
        return INVALID;
    }
    info->hop = (uint16_t)U16(section + AT_HOP_LENGTH);
    info->window = (uint16_t)(info->hop * U8(section + AT_HOPS));
    info->channels = (uint8_t)U8(section + AT_CHANNEL_COUNT);
    return (int32_t)(sizeof(front_end) + 4 * (found.bands + found.totals * (found.slices + 1)));
}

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

    if (lay_out(&found, SECTION(ef, signal))) {
        signal->slices = (uint8_t)found.slices;
        signal->bands = (uint8_t)found.bands;
        signal->totals = (uint8_t)found.totals;
        signal->features = (uint16_t)(found.features - found.section);
    }
#endif
    signal->slot = 0;
    start_slice(ef, 0, 0);
}

EDGEF_API void edgef_restart(edgef *ef)
{
    if (HAS(ef, signal)) {
        start_slice(ef, 0, 0);
    }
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

/* The first of a pair waits where its sum will go. */
static COPIED void fold(edgef *ef, const int16_t *samples)
{
    front_end *signal = FRONT_END(ef);
    const uint8_t *at = levels_of(SECTION(ef, signal));
    int32_t *band = BANDS(signal);
    unsigned channel;

    if (signal->tick & 1) {
        for (; (channel = U8(at++)) != END; band += 2) {
            split(band, samples[channel]);
        }
        descend(signal, at, band);
    } else {
        for (; (channel = U8(at++)) != END; band += 2) {
            *band = samples[channel];
        }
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

EDGEF_API void edgef_from_floats(int16_t *samples, const edgef *ef, const float *readings)
{
    for (unsigned c = HAS(ef, signal) ? U8(SECTION(ef, signal) + AT_CHANNEL_COUNT) : 0; c--;) {
        float_bits reading;
        uint32_t magnitude;
        int drop; /* from a significand of 24 bits to twice the sample */

        reading.number = readings[c];
        magnitude = reading.bits & ~SIGN;
        if (magnitude > INFINITE) {
            continue;
        }
        drop = 149 - (int)(magnitude >> 23) - I8(SECTION(ef, signal) + AT_EXPONENTS + c);
        magnitude = (reading.bits << 8 | SIGN) >> 8;
        magnitude = drop > 31 ? 0 : ((drop > 0 ? magnitude >> drop : magnitude) + 1) >> 1;
        if (reading.bits & SIGN) {
            samples[c] = (int16_t)(magnitude > INT16_MAX ? INT16_MIN : -(int32_t)magnitude);
        } else {
            samples[c] = (int16_t)(magnitude > INT16_MAX ? INT16_MAX : (int32_t)magnitude);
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
