/* Inputs that are unlike the log's, and alarms. "The bounds section" of formats/SPEC.md defines every operation.
 *
 * A bound gives an input's range, whether it may be missing, and how often it may repeat. Teaching's section has bounds
 * too, so the first few definitions serve both.
 */

/* Offsets in a bound. Its first two bytes hold the input's number, below two flags. */
enum { AT_INPUT = 0, AT_LEAST = 2, AT_GREATEST = 4, BOUND_BYTES = 6 };
enum { MAY_BE_MISSING = 0x20, REPEATS_SHIFT = 6 }; /* in the first byte */

#define ZERO_RANK 0x8000u

/* A float's top half, in the order of the floats, and 0 if it is missing. */
static unsigned rank_of(float number)
{
    uint32_t bits = bits_of(number);
    unsigned magnitude = (unsigned)(bits << 1 >> 17);

    return magnitude > INFINITE >> 16 ? 0 : bits >> 31 ? ZERO_RANK - magnitude : ZERO_RANK + magnitude;
}

static COPIED int is_in_range(const uint8_t *bound, unsigned rank)
{
    return rank >= U16(bound + AT_LEAST) && rank <= U16(bound + AT_GREATEST);
}

#if EDGEF_BOUNDS

enum { USUAL_LEVEL = 256 }; /* an alarm's, at which it is the limit */

/* Its RAM starts with the alarm. Then comes a word for each input whose repeats are counted: a hash of its latest value,
 * and in the low byte how many rows have had that value. */
enum { ALARM_LEVEL, ALARM_ROWS, ROWS_OVER, REPEATS };

#define WATCH(ef) ((uint32_t *)PART_RAM(ef, bounds))
#define INPUT_OF(bound) (U16(bound) & 0x1FFFu)
#define REPEATS_CODE(bound) (U8(bound) >> REPEATS_SHIFT)

static void start_bounds_part(edgef *ef)
{
    uint32_t *watch = WATCH(ef);

    *watch++ = USUAL_LEVEL;
    *watch++ = 1;
    *watch++ = 0;
    for (const uint8_t *bound = SECTION(ef, bounds), *end = END_OF(bound); bound != end; bound += BOUND_BYTES) {
        if (REPEATS_CODE(bound)) {
            *watch++ = 0;
        }
    }
}

EDGEF_API edgef_status edgef_set_alarm(edgef *ef, uint16_t level, uint16_t rows)
{
    if (!HAS(ef, bounds)) {
        return EDGEF_ERR_PART;
    }
    if (!level || !rows) {
        return EDGEF_ERR_ARGUMENT;
    }
    WATCH(ef)[ALARM_LEVEL] = level;
    WATCH(ef)[ALARM_ROWS] = rows;
    WATCH(ef)[ROWS_OVER] = 0;
    return EDGEF_OK;
}

static unsigned size_of_rank(unsigned rank)
{
    return rank < ZERO_RANK ? ZERO_RANK - rank : rank - ZERO_RANK;
}

/* A rank's number, to 8 bits, in units that suit a number whose exponent is `top`. */
OWN_FRAME static int32_t number_of_rank(unsigned rank, unsigned top)
{
    unsigned exponent = size_of_rank(rank) >> 7;
    int32_t size = (int32_t)(128 | (size_of_rank(rank) & 127)) << 8;

    size = exponent > top + 8 ? size : exponent == 0 || exponent + 8 <= top ? 0 : size >> (top + 8 - exponent);
    return rank < ZERO_RANK ? -size : size;
}

/* How far an input is out, as the fraction distance / limit. */
typedef struct {
    uint32_t distance;
    unsigned limit, input;
} farthest_input;

OWN_FRAME static void keep_if_farther(farthest_input *farthest, uint32_t distance, unsigned limit, unsigned input)
{
    if (distance * farthest->limit > farthest->distance * limit) {
        farthest->distance = distance;
        farthest->limit = limit;
        farthest->input = input;
    }
}

/* From the middle of the range, where the limit is either end. The ranks themselves decide which side of that it is. */
static void measure_range(farthest_input *farthest, const uint8_t *bound, unsigned rank)
{
    unsigned least = U16(bound + AT_LEAST), greatest = U16(bound + AT_GREATEST);
    unsigned top = (size_of_rank(least) > size_of_rank(greatest) ? size_of_rank(least) : size_of_rank(greatest)) >> 7;
    int32_t low = number_of_rank(least, top), high = number_of_rank(greatest, top), limit = high - low + 1;
    int32_t distance = 2 * number_of_rank(rank, top) - low - high;

    distance = distance < 0 ? -distance : distance;
    if (!is_in_range(bound, rank) && distance <= limit) {
        distance = limit + 1;
    }
    keep_if_farther(farthest, (uint32_t)distance, (unsigned)limit, INPUT_OF(bound));
}

/* Add the bounds' verdict to an answer and, if the row is being observed, count it. A model with classes from examples
 * or with regimes has given its own distance already, which stands unless it is the bounds alone that are passed. */
OWN_FRAME static void answer_by_bounds(edgef_answer *answer, edgef *ef, const float *row, int observing)
{
    uint32_t *watch = WATCH(ef), *repeats = watch + REPEATS, over;
    farthest_input farthest;

    farthest.distance = 0;
    farthest.limit = 1;
    farthest.input = EDGEF_NO_INPUT;
    for (const uint8_t *bound = SECTION(ef, bounds), *end = END_OF(bound); bound != end; bound += BOUND_BYTES) {
        uint32_t bits = bits_of(row[INPUT_OF(bound)]);
        int excused = is_missing(bits) && U8(bound) & MAY_BE_MISSING;

        if (!excused) {
            measure_range(&farthest, bound, rank_of(row[INPUT_OF(bound)]));
        }
        if (REPEATS_CODE(bound)) {
            uint32_t hash = (bits ^ bits << 8) >> 8, count = hash != *repeats >> 8 || excused ? 0 : *repeats & 0xFF;
            unsigned most = 2u << 2 * REPEATS_CODE(bound);

            count += count < 0xFF;
            if (count > most) {
                keep_if_farther(&farthest, count, most, INPUT_OF(bound));
            }
            if (observing) {
                *repeats = hash << 8 | count;
            }
            repeats++;
        }
    }
    if (!answer->unfamiliar && (!answer->limit || farthest.distance > farthest.limit)) {
        answer->distance = farthest.distance;
        answer->limit = (uint16_t)farthest.limit;
        answer->farthest = (uint16_t)farthest.input;
        answer->unfamiliar = farthest.distance > farthest.limit;
    }
    over = answer->distance > (answer->limit * watch[ALARM_LEVEL]) / USUAL_LEVEL ? watch[ROWS_OVER] + 1 : 0;
    answer->alarm = over >= watch[ALARM_ROWS];
    if (observing) {
        watch[ROWS_OVER] = over - answer->alarm; /* so that it never passes the rows needed */
    }
}

#if !COMPILED

static int32_t check_bounds_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    const uint8_t *end = END_OF(section);
    int32_t words = REPEATS;

    (void)info;
    for (; end - section >= BOUND_BYTES; section += BOUND_BYTES) {
        if (INPUT_OF(section) >= U16(model + AT_INPUTS) || U16(section + AT_LEAST) > U16(section + AT_GREATEST)) {
            return INVALID;
        }
        words += REPEATS_CODE(section) != 0;
    }
    return section == end ? 4 * words : (int32_t)INVALID;
}

#endif
#endif
