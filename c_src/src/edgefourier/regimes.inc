/* The regimes of normal running. "The regimes section" of formats/SPEC.md defines every byte and every operation.
 *
 * A row is a point, with a fixed-point coordinate for each input. A regime is a count of rows and, for each input, their
 * mean and their spread. A spread is kept as its logarithm, so that judging a row takes no division. The model holds the
 * log's regimes, and RAM those that this unit has learnt.
 */

/* Offsets in the section, in an input's scale, and in a stored regime's cell, which starts with its mean's top 3 bytes. */
enum { AT_JOIN = 4, AT_ALARM_LIMIT = 6, AT_PLACE_COUNT = 8, AT_STORED_COUNT, AT_SHARED_COUNT, AT_SCALES };
enum { AT_SCALE_EXPONENT, AT_USUAL_SPREAD, AT_LEAST_SPREAD, SCALE_BYTES };
enum { AT_CELL_SPREAD = 3, CELL_BYTES };

enum { MOST_REGIME_INPUTS = 1024, MOST_SCALE_EXPONENT = 97 };
enum { MOST_REGIMES = 32 }; /* stored, and as many again in RAM */
enum { SPREAD_SHIFT = 11, NARROWEST = 6 * 8, WIDEST = 24 * 8 }; /* 2^11 is an octave; the others are for a spread's top byte */
enum { WEIGHT_SHIFT = 13, WHOLE_WEIGHT = 1 << WEIGHT_SHIFT };
enum { BORROWED_ROWS = 7, TREND_ROWS = 16 }; /* how much the usual spread, and a trend of 0, count for at first */
enum { MOST_TREND = 8192, CHANCE_TREND = 800 }; /* where 4096 is one spread */
enum { OWN_FROM = 32, ENOUGH_CALM = 100 }; /* rows */

#define Z_ONE 16u        /* a z-score of 1 */
#define Z_MOST 1023u
#define MOST_COUNT 1023u /* from here on a regime forgets as fast as it learns */
/* For a helper that pays for its copies only where its 32-bit arithmetic is short. */
#if EIGHT_BITS
#define COPIED_IF_SHORT OWN_FRAME
#else
#define COPIED_IF_SHORT COPIED
#endif

#define MOST_COORDINATE INT32_C(0x3FFFFF00)
#define NO_COORDINATE INT32_MIN

#define REGIME_SETTING(ef, offset) U8(SECTION(ef, regimes) + (offset))
#define REGIME_PLACES(ef) REGIME_SETTING(ef, AT_PLACE_COUNT)
#define SCALE_OF(ef, input) (SECTION(ef, regimes) + AT_SCALES + SCALE_BYTES * (input))
#define STORED_REGIME(ef, regime) (SCALE_OF(ef, INPUTS(ef)) + CELL_BYTES * INPUTS(ef) * (regime))

/* Its RAM holds the means of each place and, as if of one more, the point in hand. Then come 16-bit words: three
 * tallies, a count for each place, a trend for each input, and the spreads of each place. */
enum { PLACES_USED, ROWS_LEARNT, CALM_ROWS, TALLY_WORDS };

#define POINT(ef) means_of(ef, REGIME_PLACES(ef))
#define TALLIES(ef) ((uint16_t *)(void *)means_of(ef, REGIME_PLACES(ef) + 1))
#define COUNTS(ef) (TALLIES(ef) + TALLY_WORDS)
#define TRENDS(ef) ((int16_t *)(COUNTS(ef) + REGIME_PLACES(ef)))

OWN_FRAME static int32_t *means_of(const edgef *ef, unsigned place)
{
    return (int32_t *)PART_RAM(ef, regimes) + place * INPUTS(ef);
}

OWN_FRAME static uint16_t *spreads_of(const edgef *ef, unsigned place)
{
    return COUNTS(ef) + REGIME_PLACES(ef) + (place + 1) * INPUTS(ef);
}

static COPIED_IF_SHORT int32_t stored_mean(const uint8_t *cell)
{
    return I8(cell) * INT32_C(0x1000000) + (int32_t)((uint32_t)U16(cell + 1) << 8);
}

/* Empty places are cleared too, so that a saved state depends only on what was learnt. */
static void start_regimes_part(edgef *ef)
{
    uint16_t *end = spreads_of(ef, REGIME_PLACES(ef));

    for (int32_t *mean = means_of(ef, 0), *point = POINT(ef); mean != point; mean++) {
        *mean = 0;
    }
    for (uint16_t *at = TALLIES(ef); at != end; at++) {
        *at = 0;
    }
}

/* ---- Judging ---- */

/* A float times 2^exponent, rounded toward zero. */
static int32_t coordinate_of(uint32_t bits, int exponent)
{
    int halvings = 127 + 30 - exponent - (int)EXPONENT_OF(bits & ~SIGN);
    uint32_t size = halvings <= 0 ? MOST_COORDINATE : halvings > 30 ? 0 : shifted((bits << 8 | SIGN) >> 1, (unsigned)halvings);

    if (is_missing(bits)) {
        return NO_COORDINATE;
    }
    size = size < MOST_COORDINATE ? size : MOST_COORDINATE;
    return bits & SIGN ? -(int32_t)size : (int32_t)size;
}

static void place_row(edgef *ef, const float *row)
{
    int32_t *point = POINT(ef);

    for (unsigned i = INPUTS(ef); i--;) {
        point[i] = coordinate_of(bits_of(row[i]), I8(SCALE_OF(ef, i) + AT_SCALE_EXPONENT));
    }
}

static COPIED_IF_SHORT uint32_t gap_between(int32_t a, int32_t b)
{
    return (uint32_t)(a < b ? b - a : a - b);
}

/* How many spreads a coordinate is from a mean. Within an octave, a line stands in for 2^-x. */
static COPIED_IF_SHORT unsigned z_score(int32_t coordinate, int32_t mean, unsigned spread)
{
    uint32_t z = coordinate == NO_COORDINATE ? 0 : shifted(gap_between(coordinate, mean), (spread >> SPREAD_SHIFT) - 6);

    z = z >> 13 ? Z_MOST : (z * (256 - (spread >> 4 & 127)) + 512) >> 10;
    return z < Z_MOST ? (unsigned)z : Z_MOST;
}

/* An input that kept moving one way while the unit learnt, as a temperature does, will go on moving. */
static COPIED unsigned widened(unsigned spread, int trend)
{
    int widening = (trend < 0 ? -trend : trend) - CHANCE_TREND;
    return widening > 0 ? spread + (unsigned)widening : spread;
}

/* What a search has found so far. */
typedef struct {
    uint32_t squares;  /* the sum of the squared z-scores from the nearest regime */
    unsigned regime;   /* stored ones are numbered first */
    unsigned farthest; /* the first input with the greatest of them */
} nearest_regime;

/* The low bits of `worst` count the inputs down, so that one comparison finds both the z-score and its input. */
#define ADD_Z_SCORE(z, left)                               \
    do {                                                   \
        uint32_t score = (z), ranked = score << 16 | left; \
        squares += score * score;                          \
        worst = ranked > worst ? ranked : worst;           \
    } while (0)

OWN_FRAME static void keep_if_nearer(nearest_regime *nearest, uint32_t squares, unsigned regime, unsigned farthest)
{
    if (squares < nearest->squares) {
        nearest->squares = squares;
        nearest->regime = regime;
        nearest->farthest = farthest;
    }
}

OWN_FRAME static void try_stored(nearest_regime *nearest, const edgef *ef, unsigned regime)
{
    const uint8_t *cell = STORED_REGIME(ef, regime);
    const int32_t *point = POINT(ef);
    uint32_t squares = 0, worst = 0;

    for (unsigned left = INPUTS(ef); left; left--, cell += CELL_BYTES) {
        ADD_Z_SCORE(z_score(*point++, stored_mean(cell), U8(cell + AT_CELL_SPREAD) << 8), left);
    }
    keep_if_nearer(nearest, squares, regime, INPUTS(ef) - (uint16_t)worst);
}

OWN_FRAME static void try_own(nearest_regime *nearest, const edgef *ef, unsigned place)
{
    const int32_t *point = POINT(ef), *mean = means_of(ef, place);
    const uint16_t *spread = spreads_of(ef, place);
    const int16_t *trend = TRENDS(ef);
    uint32_t squares = 0, worst = 0;

    for (unsigned left = INPUTS(ef); left; left--) {
        ADD_Z_SCORE(z_score(*point++, *mean++, widened(*spread++, *trend++)), left);
    }
    keep_if_nearer(nearest, squares, REGIME_SETTING(ef, AT_STORED_COUNT) + place, INPUTS(ef) - (uint16_t)worst);
}

/* Search so many stored regimes, and then the unit's own. Returns the distance. */
static uint32_t find_nearest(nearest_regime *nearest, edgef *ef, const float *row, unsigned stored)
{
    place_row(ef, row);
    nearest->squares = UINT32_MAX;
    nearest->regime = nearest->farthest = 0;
    for (unsigned regime = 0; regime < stored; regime++) {
        try_stored(nearest, ef, regime);
    }
    for (unsigned place = 0; place < TALLIES(ef)[PLACES_USED]; place++) {
        try_own(nearest, ef, place);
    }
    return nearest->squares / Z_ONE;
}

/* Once a unit knows itself, what only other units did is no longer normal. */
static void answer_by_regimes(edgef_answer *answer, edgef *ef, const float *row)
{
    nearest_regime nearest;
    unsigned stored = REGIME_SETTING(ef, TALLIES(ef)[ROWS_LEARNT] < OWN_FROM ? AT_STORED_COUNT : AT_SHARED_COUNT);

    answer->distance = find_nearest(&nearest, ef, row, stored);
    answer->limit = (uint16_t)U16(SECTION(ef, regimes) + AT_ALARM_LIMIT);
    answer->unfamiliar = answer->distance > answer->limit;
    answer->active = (uint8_t)nearest.regime;
    answer->farthest = (uint16_t)nearest.farthest;
    answer->enough = TALLIES(ef)[CALM_ROWS] >= ENOUGH_CALM;
}

/* ---- Learning ---- */

OWN_FRAME static int32_t within(int32_t x, int32_t least, int32_t most)
{
    return x < least ? least : x > most ? most : x;
}

/* Rounded down. Small cores have no instruction for it, and the runtime links no library. */
OWN_FRAME static uint32_t divided(uint32_t dividend, uint32_t divisor)
{
    uint32_t result = 0, bit = 1;

    for (; divisor <= dividend >> 1; divisor <<= 1) {
        bit <<= 1;
    }
    for (; bit; bit >>= 1, divisor >>= 1) {
        if (dividend >= divisor) {
            dividend -= divisor;
            result |= bit;
        }
    }
    return result;
}

/* Half an octave for each doubling of a variance's ratio, in which 2^19 stands for 1. It is at least a half. */
OWN_FRAME static int32_t spread_change(uint32_t ratio)
{
    int32_t whole = -1, part;

    for (; ratio >> 19; ratio >>= 1) {
        whole++;
    }
    part = (int32_t)(ratio >> 4) - 16384;
    return whole * 1024 + ((part + ((part * (16384 - part) >> 14) * 355 >> 10) + 8) >> 4);
}

/* Add to the regime in `place` the one in `other`, which is no heavier, or else the point in hand. */
static void merge_into(edgef *ef, unsigned place, unsigned other)
{
    uint32_t added = other == REGIME_PLACES(ef) ? 1 : COUNTS(ef)[other], total = COUNTS(ef)[place] + added;
    uint32_t weight = divided(added << WEIGHT_SHIFT, total);
    uint32_t spread_weight = divided(added << WEIGHT_SHIFT, total + BORROWED_ROWS);
    const int32_t *to = means_of(ef, other);
    const uint16_t *other_spread = spreads_of(ef, other);
    int32_t *mean = means_of(ef, place);
    uint16_t *spread = spreads_of(ef, place);

    for (unsigned i = 0; i < INPUTS(ef); i++) {
        uint32_t z = z_score(to[i], mean[i], spread[i]), squares = (z * z >> 2) * (WHOLE_WEIGHT - weight) >> WEIGHT_SHIFT, move;
        int32_t wider, least = (int32_t)U8(SCALE_OF(ef, i) + AT_LEAST_SPREAD) << 8;

        if (to[i] == NO_COORDINATE) {
            continue;
        }
        if (added > 1) { /* its spread, as a z-score: 2^16 over a spread that is as much below 2^16 as it is wider */
            int32_t narrower = (INT32_C(16) << SPREAD_SHIFT) + spread[i] - other_spread[i];
            uint32_t own = z_score(INT32_C(1) << 16, 0, (unsigned)within(narrower, NARROWEST << 8, (int32_t)WIDEST << 8));

            squares += own * own >> 2;
        }
        /* What lies beyond the greatest z-score pulls no harder, or the mean would leave the spread behind. */
        move = z < Z_MOST ? gap_between(to[i], mean[i]) : UINT32_C(64) << (spread[i] >> SPREAD_SHIFT);
        move = (move >> WEIGHT_SHIFT) * weight + ((move & (WHOLE_WEIGHT - 1)) * weight >> WEIGHT_SHIFT);
        mean[i] += to[i] < mean[i] ? -(int32_t)move : (int32_t)move;
        wider = spread[i] + spread_change((WHOLE_WEIGHT - spread_weight) * 64 + spread_weight * squares);
        spread[i] = (uint16_t)within(wider, least, (int32_t)WIDEST << 8);
    }
    COUNTS(ef)[place] = (uint16_t)(total < MOST_COUNT ? total : MOST_COUNT);
}

/* Start a regime at the point in hand. */
static void start_regime(edgef *ef, unsigned place)
{
    const int32_t *point = POINT(ef);
    int32_t *mean = means_of(ef, place);
    uint16_t *spread = spreads_of(ef, place);

    for (unsigned i = INPUTS(ef); i--;) {
        mean[i] = point[i] == NO_COORDINATE ? stored_mean(STORED_REGIME(ef, 0) + CELL_BYTES * i) : point[i];
        spread[i] = (uint16_t)(U8(SCALE_OF(ef, i) + AT_USUAL_SPREAD) << 8);
    }
    COUNTS(ef)[place] = 1;
}

/* The squared distance between two means, in eighths of about the usual spread; or any sum that is past `most`. */
OWN_FRAME static uint32_t squares_between(const int32_t *a, const int32_t *b, unsigned inputs, uint32_t most)
{
    uint32_t squares = 0;

    do {
        uint32_t gap = *b == NO_COORDINATE ? 0 : gap_between(*a, *b) >> 9;

        gap = gap < Z_MOST ? gap : Z_MOST;
        squares += gap * gap;
        a++, b++;
    } while (--inputs && squares <= most);
    return squares;
}

/* With every place in use, merge the two that Ward's rule finds most alike. The point in hand counts as a regime. */
static void merge_most_alike(edgef *ef)
{
    unsigned places = REGIME_PLACES(ef), heavier = 0, lighter = places;
    const uint16_t *counts = COUNTS(ef);
    uint32_t cheapest = UINT32_MAX;

    for (unsigned b = places; b; b--) {
        uint32_t count = b == places ? 1 : counts[b];

        for (unsigned a = b; a--;) {
            uint32_t mass = divided(16 * count * counts[a], count + counts[a]), most = divided(cheapest, mass);
            uint32_t squares = squares_between(means_of(ef, a), means_of(ef, b), INPUTS(ef), most);

            if (squares <= most) {
                cheapest = squares * mass;
                heavier = count > counts[a] ? b : a;
                lighter = a + b - heavier;
            }
        }
    }
    merge_into(ef, heavier, lighter);
    if (lighter != places) {
        start_regime(ef, lighter);
    }
}

/* A trend is an input's mean z-score, with its sign, from the nearest regime. */
static void follow_trends(edgef *ef, unsigned place)
{
    const int32_t *point = POINT(ef), *mean = means_of(ef, place);
    const uint16_t *spread = spreads_of(ef, place);
    int16_t *trend = TRENDS(ef);
    int32_t weight = (int32_t)divided(WHOLE_WEIGHT, (uint32_t)TALLIES(ef)[ROWS_LEARNT] + TREND_ROWS);

    for (unsigned i = INPUTS(ef); i--;) {
        int32_t z = (int32_t)z_score(point[i], mean[i], spread[i]) * 256;

        z = within(z, 0, MOST_TREND);
        trend[i] = (int16_t)(trend[i] + shrink(((point[i] < mean[i] ? -z : z) - trend[i]) * weight, WEIGHT_SHIFT));
    }
}

static void learn_normal_row(edgef *ef, const float *row)
{
    nearest_regime nearest;
    uint32_t distance = find_nearest(&nearest, ef, row, 0);
    unsigned place = nearest.regime - REGIME_SETTING(ef, AT_STORED_COUNT);
    uint16_t *tallies = TALLIES(ef);

    if (tallies[PLACES_USED]) {
        follow_trends(ef, place);
    }
    if (distance <= U16(SECTION(ef, regimes) + AT_JOIN)) {
        merge_into(ef, place, REGIME_PLACES(ef));
    } else if (tallies[PLACES_USED] < REGIME_PLACES(ef)) {
        start_regime(ef, tallies[PLACES_USED]++);
    } else {
        merge_most_alike(ef);
    }
    if (tallies[ROWS_LEARNT] < MOST_COUNT) {
        tallies[ROWS_LEARNT]++;
    }
    if (distance > U16(SECTION(ef, regimes) + AT_ALARM_LIMIT)) {
        tallies[CALM_ROWS] /= 2;
    } else if (tallies[CALM_ROWS] < 2 * ENOUGH_CALM - 1) {
        tallies[CALM_ROWS]++;
    }
}

static COPIED edgef_status add_normal_row(edgef *ef, const float *row, size_t inputs, unsigned label)
{
    if (inputs != INPUTS(ef) || label) {
        return EDGEF_ERR_ARGUMENT;
    }
    learn_normal_row(ef, row);
    return EDGEF_OK;
}

static COPIED edgef_status drop_regimes(edgef *ef, unsigned label)
{
    if (label && label != EDGEF_ALL_CLASSES) {
        return EDGEF_ERR_ARGUMENT;
    }
    start_regimes_part(ef);
    return EDGEF_OK;
}

/* ---- Its record in a saved state: the tallies and the trends, and then for each place a count and its cells ---- */

enum { SAVED_CELL_BYTES = 6 };

static size_t regimes_size(unsigned places, unsigned inputs)
{
    return 2 * (TALLY_WORDS + (size_t)inputs) + places * (2 + SAVED_CELL_BYTES * (size_t)inputs);
}

static uint32_t owner_of_regimes_record(const edgef *ef)
{
    return U32(SECTION(ef, regimes));
}

static size_t size_of_regimes_record(const edgef *ef)
{
    return regimes_size(REGIME_PLACES(ef), INPUTS(ef));
}

static void write_regimes_record(uint8_t *body, const edgef *ef)
{
    for (unsigned at = 0; at < TALLY_WORDS; at++) {
        body = put(body, TALLIES(ef)[at], 2);
    }
    for (unsigned i = 0; i < INPUTS(ef); i++) {
        body = put(body, (uint32_t)(TRENDS(ef)[i] + MOST_TREND), 2);
    }
    for (unsigned place = 0; place < REGIME_PLACES(ef); place++) {
        body = put(body, COUNTS(ef)[place], 2);
        for (unsigned i = 0; i < INPUTS(ef); i++) {
            body = put(put(body, (uint32_t)(means_of(ef, place)[i] + MOST_COORDINATE), 4), spreads_of(ef, place)[i], 2);
        }
    }
}

/* The next number of a record. One that is out of range clears `*valid`. */
OWN_FRAME static int32_t take_number(const uint8_t **at, int *valid, unsigned bytes, uint32_t least, uint32_t most)
{
    uint32_t number = get(*at, bytes);

    *at += bytes;
    *valid &= least <= number && number <= most;
    return (int32_t)(*valid ? number : least);
}

/* Check the numbers of a record that has room for the places that it uses, and copy them if `commit`. */
static int read_regimes(edgef *ef, const uint8_t *at, int commit)
{
    int valid = 1;
    int32_t used = take_number(&at, &valid, 2, 0, MOST_REGIMES);
    int32_t learnt = take_number(&at, &valid, 2, (uint32_t)used, used ? MOST_COUNT : 0);
    int32_t calm = take_number(&at, &valid, 2, 0, 2 * ENOUGH_CALM - 1);

    if (commit) {
        start_regimes_part(ef);
        TALLIES(ef)[PLACES_USED] = (uint16_t)used;
        TALLIES(ef)[ROWS_LEARNT] = (uint16_t)learnt;
        TALLIES(ef)[CALM_ROWS] = (uint16_t)calm;
    }
    for (unsigned i = 0; i < INPUTS(ef); i++) {
        int32_t trend = take_number(&at, &valid, 2, 0, 2 * MOST_TREND) - MOST_TREND;

        if (commit) {
            TRENDS(ef)[i] = (int16_t)trend;
        }
    }
    for (unsigned place = 0; place < (unsigned)used; place++) {
        int32_t count = take_number(&at, &valid, 2, 1, MOST_COUNT);

        for (unsigned i = 0; i < INPUTS(ef); i++) {
            int32_t mean = take_number(&at, &valid, 4, 0, 2 * MOST_COORDINATE) - MOST_COORDINATE;
            int32_t spread = take_number(&at, &valid, 2, NARROWEST << 8, (uint32_t)WIDEST << 8);

            if (commit) {
                COUNTS(ef)[place] = (uint16_t)count;
                means_of(ef, place)[i] = mean;
                spreads_of(ef, place)[i] = (uint16_t)spread;
            }
        }
    }
    return valid;
}

static edgef_status read_regimes_record(edgef *ef, const record *saved)
{
    unsigned used = saved->size < 2 ? 0 : (unsigned)get(saved->body, 2);

    if (used > REGIME_PLACES(ef)) {
        return EDGEF_ERR_FOREIGN;
    }
    if (saved->size < regimes_size(used, INPUTS(ef)) || !read_regimes(ef, saved->body, 0)) {
        return EDGEF_ERR_FORMAT;
    }
    read_regimes(ef, saved->body, 1);
    return EDGEF_OK;
}

/* ---- Loading ---- */
#if !COMPILED

static int is_spread(const uint8_t *at)
{
    return U8(at) >= NARROWEST && U8(at) <= WIDEST;
}

static int32_t check_regimes_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    const uint8_t *at = section + AT_SCALES, *end = END_OF(section);
    unsigned inputs = U16(model + AT_INPUTS), places, stored;

    if (end - section < AT_SCALES || inputs > MOST_REGIME_INPUTS || U8(model + AT_CLASSES) != 1 ||
        U8(model + AT_PARTS) & EDGEF_PART_TEACH) {
        return INVALID;
    }
    places = U8(section + AT_PLACE_COUNT);
    stored = U8(section + AT_STORED_COUNT);
    if (places - 1 >= MOST_REGIMES || stored - 1 >= MOST_REGIMES || U8(section + AT_SHARED_COUNT) > stored ||
        U16(section + AT_ALARM_LIMIT) == 0 || U16(section - 2) != AT_SCALES + (uint32_t)inputs * (SCALE_BYTES + CELL_BYTES * stored)) {
        return INVALID;
    }
    for (unsigned i = inputs; i--; at += SCALE_BYTES) {
        if (I8(at + AT_SCALE_EXPONENT) < -MOST_SCALE_EXPONENT || I8(at + AT_SCALE_EXPONENT) > MOST_SCALE_EXPONENT ||
            !is_spread(at + AT_USUAL_SPREAD) || !is_spread(at + AT_LEAST_SPREAD)) {
            return INVALID;
        }
    }
    for (; at != end; at += CELL_BYTES) {
        if (stored_mean(at) < -MOST_COORDINATE || stored_mean(at) > MOST_COORDINATE || !is_spread(at + AT_CELL_SPREAD)) {
            return INVALID;
        }
    }
    info->axes = U32(section);
    info->saved_bytes += AT_BODY + 2 * (TALLY_WORDS + inputs) + places * (2 + SAVED_CELL_BYTES * (uint32_t)inputs);
    return (int32_t)((4 * inputs + 2 * (TALLY_WORDS + inputs) + places * (2 + 6 * (uint32_t)inputs) + 3) / 4 * 4);
}

#endif
