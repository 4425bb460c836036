/* The value of each term on a row. */

/* A number that orders as the floats do, from a float's sign and a measure of its magnitude. */
static uint32_t position_of(uint32_t bits, uint32_t magnitude)
{
    return bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
}

/* A float's bits grow like its logarithm. Below the knee, a ramp makes them linear. */
static COPIED uint32_t ramp_position(uint32_t bits, unsigned knee)
{
    uint32_t magnitude = bits & ~SIGN;
    int drop = (int)knee - (int)EXPONENT_OF(magnitude);

    if (drop < 0) {
        magnitude -= AS_EXPONENT(knee);
    } else {
        uint32_t significand = (bits << 8 | SIGN) >> 8;
        magnitude = drop > MAX_SHIFT ? 0 : significand >> 1 >> drop;
    }
    return position_of(bits, magnitude);
}

/* `low` up to the origin, then 1 more for each 2^shift positions, up to `high`. A position below the origin wraps round
 * to one far above it, which `clear` says is known to be past the top. */
static COPIED int ramp(uint32_t position, uint32_t origin, unsigned shift, int low, int high, int clear)
{
    uint32_t rise = shifted(position - origin, shift);

    if (!clear && position <= origin) {
        return low;
    }
    return rise < (uint32_t)(high - low) ? low + (int)rise : position > origin ? high : low;
}

static uint32_t step_position(uint32_t bits)
{
    return is_missing(bits) ? 0 : position_of(bits, bits & ~SIGN);
}

static int product_value(int left, int right)
{
    int product = left * right;
    int magnitude = (product < 0 ? -product : product) >> 6;

    magnitude = magnitude > INT8_MAX ? INT8_MAX : magnitude;
    return product < 0 ? -magnitude : magnitude;
}

#if COMPILED

/* The position of a float on a ramp, or 0 if it is missing and its exponent passes the knee. */
OWN_FRAME static uint32_t place_on_ramp(uint32_t bits, unsigned knee)
{
    if ((int)knee - (int)EXPONENT_OF(bits & ~SIGN) < 0 && is_missing(bits)) {
        return 0;
    }
    return ramp_position(bits, knee);
}

static COPIED int ramp_of(uint32_t bits, unsigned knee, uint32_t origin, unsigned shift, int low, int high, int clear)
{
    uint32_t position = knee == 255 && is_missing(bits) ? 0 : place_on_ramp(bits, knee);
    return position ? ramp(position, origin, shift, low, high, clear) : 0;
}

/* A reading below `start` wraps round to one far past it. */
static COPIED uint32_t past(int32_t reading, int32_t start)
{
    return (uint32_t)reading - (uint32_t)start;
}

/* run >> shift, if that is under 256. An 8-bit chip then need only shift two bytes, by four bits at most. */
static COPIED unsigned rise_over(uint32_t run, unsigned shift)
{
    unsigned bits = shift % 8, pair = (unsigned)(run >> (shift - bits));

    return EIGHT_BITS && bits > 3 ? pair << (8 - bits) >> 8 : pair >> bits;
}

/* On integer readings a ramp is a few straight lines from `start` to `stop`, which give its `rise` above `low`. */
static COPIED int_fast8_t ramp_of_lines(int32_t reading, int32_t start, int32_t stop, int low, int high, unsigned rise)
{
    if (past(reading, start) < past(stop, start)) {
        return (int_fast8_t)(low + (int)rise);
    }
    return (int_fast8_t)(reading >= start ? high : reading == EDGEF_MISSING ? 0 : low);
}

/* A compiled model's calls have done this already, in straight lines, from floats or from integers. */
#define evaluate_terms(ef, row) ((void)(row))

#else

/* Offsets in the record of a term that reads an input. A ramp ends with its shape, and a branch with its parent. */
enum { AT_ORIGIN = 2, AT_LOW = 6, AT_HIGH, AT_KNEE, AT_SLOPE_SHIFT };

enum { PRODUCT, ABOVE, EQUALS, RAMP, BRANCH_EQUALS, BRANCH_ABOVE }; /* a step of an odd kind tests "above" */
enum { PRODUCT_BYTES = 4, STEP_BYTES = 8, LONG_BYTES = 10 };
enum { MAX_INPUTS = 8192, MAX_TERMS = 511 };

static int ramp_value(const uint8_t *term, uint32_t bits)
{
    uint32_t position;

    if (is_missing(bits)) {
        return 0;
    }
    position = ramp_position(bits, U8(term + AT_KNEE));
    return ramp(position, U32(term + AT_ORIGIN), U8(term + AT_SLOPE_SHIFT), I8(term + AT_LOW), I8(term + AT_HIGH), 0);
}

static int step_value(const uint8_t *term, uint32_t bits)
{
    uint32_t position = step_position(bits), origin = U32(term + AT_ORIGIN);
    int holds = U8(term) >> 5 & 1 ? position > origin : position == origin;

    return I8(term + AT_LOW + holds); /* `high` follows `low` */
}

/* Put each term's value on a row in the scratch RAM. */
static void evaluate_terms(edgef *ef, const float *row)
{
    int8_t *values = VALUES(ef);
    const uint8_t *term = END_OF(ef->model + AT_SCHEMA) + FRAME_BYTES;

    values[0] = ONE;
    for (int8_t *next = values + 1, *end = values + TERMS(ef); next != end; next++) {
        unsigned head = U16(term), kind = head >> 13;
        int value;

        if (kind == PRODUCT) {
            value = values[head];
            term += 2;
        } else {
            uint32_t bits = bits_of(row[head % MAX_INPUTS]);
            if (kind == RAMP) {
                *next = (int8_t)ramp_value(term, bits);
                term += LONG_BYTES;
                continue;
            }
            value = step_value(term, bits);
            term += STEP_BYTES;
        }
        if (kind == PRODUCT || kind > RAMP) { /* these end with the term to multiply by */
            value = product_value(value, values[U16(term)]);
            term += 2;
        }
        *next = (int8_t)value;
    }
}

#endif
