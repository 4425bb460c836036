/* Fixed-point arithmetic, and floats as bits. */

enum { ONE = 64, BIT = 256, QUARTER_BIT = 64 }; /* a term's unit value; a score's */

#define WORD_MAX 32767
#define CERTAIN INT32_C(32768) /* a probability of 1 */

/* In a float's bits. */
#define SIGN UINT32_C(0x80000000)
#define INFINITE UINT32_C(0x7F800000)
#define QUIET_NAN UINT32_C(0x7FC00000)

/* Shifts by 23, in halves, which spares an 8-bit chip a long loop. */
#define EXPONENT_OF(magnitude) ((unsigned)((magnitude) >> 16) >> 7)
#define AS_EXPONENT(number) ((uint32_t)((number) << 7) << 16)

/* x >> shift. An 8-bit chip shifts a bit at a time, unless it is told to move whole bytes. */
static COPIED uint32_t shifted(uint32_t x, unsigned shift)
{
    if (EIGHT_BITS && shift & 16) {
        return (uint16_t)(x >> 16) >> (shift & 15);
    }
    if (EIGHT_BITS && shift & 8) {
        x >>= 8;
        shift &= 7;
    }
    return x >> shift;
}

static int word(int32_t x)
{
    if ((uint32_t)x + WORD_MAX > 2 * (uint32_t)WORD_MAX) {
        return x < 0 ? -WORD_MAX : WORD_MAX;
    }
    return (int)x;
}

/* sum + weight * value. avr-gcc would widen the value and call a helper, in three times the cycles. */
static COPIED int32_t add_product(int32_t sum, int16_t weight, int8_t value)
{
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__)
    int8_t sign; /* of a product, which each multiplication leaves in the carry */

    __asm__("mulsu %3, %A2 \n sbc %1, %1 \n add %A0, r0 \n adc %B0, r1 \n adc %C0, %1 \n adc %D0, %1 \n"
            "muls  %3, %B2 \n sbc %1, %1 \n                add %B0, r0 \n adc %C0, r1 \n adc %D0, %1 \n"
            "clr __zero_reg__"
            : "+&r"(sum), "=&r"(sign)
            : "a"(weight), "a"(value));
    return sum;
#else
    return sum + (int32_t)weight * value;
#endif
}

/* The sum of stored weights times values, of which there must be one. */
static COPIED int32_t dot(const uint8_t *weights, const int8_t *values, size_t count)
{
    size_t t = count - 1;
    int32_t sum = 0;

    if (VECTORS) {
        for (t = 0; t < count; t++) {
            sum += I8(weights + t) * values[t];
        }
        return sum;
    }
    do {
        sum += I8(weights + t) * values[t];
    } while (t--);
    return sum;
}

/* x / 2^shift, rounded toward zero so that both signs behave alike. */
static FOLDED int32_t shrink(int32_t x, unsigned shift)
{
    if (EIGHT_BITS) { /* its shift is too long to have twice */
        int32_t size = (int32_t)shifted((uint32_t)(x < 0 ? -x : x), shift);
        return x < 0 ? -size : size;
    }
    return x < 0 ? -(int32_t)shifted((uint32_t)-x, shift) : (int32_t)shifted((uint32_t)x, shift);
}

static BY_FORM(, COPIED) int add(int32_t base, int32_t x, unsigned shift)
{
    return word(base + (IS_KNOWN(shift == 0) ? x : shrink(x, shift)));
}

/* A sum of terms as a score: add(0, sum, shift). Given the shift, it is quicker to limit the sum first. */
static COPIED int as_score(int32_t sum, unsigned shift)
{
    uint32_t size = (uint32_t)(sum < 0 ? -sum : sum);
    unsigned bits = shift % 8;
    int score = WORD_MAX;

    if (!IS_KNOWN(shift < 16)) {
        return add(0, sum, shift);
    }
    if (size < (uint32_t)CERTAIN << shift) {
        score = (int)(EIGHT_BITS && bits > 4 ? size << (8 - bits) >> (shift - bits + 8) : size >> shift);
    }
    return sum < 0 ? -score : score;
}

/* x less x / 2^shift rounded away from zero, so that it reaches zero. */
static int32_t decay(int32_t x, unsigned shift)
{
    int32_t rest = (x < 0 ? -x : x) - 1;

    rest = x ? rest - (rest >> shift) : 0;
    return x < 0 ? -rest : rest;
}

/* Within one doubling, a parabola stands in for both 2^x and log2(x). It is scaled so as to be shifted by whole bytes,
 * and an 8-bit chip makes it from two factors that each fit 16 bits. */
static COPIED uint32_t parabola(int part, int scale)
{
    if (EIGHT_BITS) {
        return (uint32_t)(unsigned)(part * scale) * (unsigned)((1000 - part) * 11);
    }
    return (uint32_t)(part * (1000 - part) * (11 * scale));
}

/* CERTAIN / 2^(loss / BIT). */
static FOLDED int32_t probability(int loss)
{
    int part = loss & (BIT - 1), halvings = loss >> 8;
    unsigned undivided = (unsigned)((uint32_t)CERTAIN - (parabola(part, 2) >> 8));

    return halvings >= 16 ? 0 : (int32_t)(undivided >> halvings);
}

/* A loss as a probability where 255 is 1. */
static COPIED unsigned confidence(int loss)
{
    return (unsigned)((uint32_t)(unsigned)probability(loss) * (2 * 255u) >> 16);
}

/* BIT * log2(1 + rest / CERTAIN), for a rest of less than CERTAIN. */
static FOLDED int log_of_one_and(unsigned rest)
{
    return (int)(parabola((uint8_t)(rest >> 7), 8) >> 16);
}

/* BIT * log2(total / CERTAIN), for a total of at least CERTAIN. */
static FOLDED int logarithm(int32_t total)
{
    int whole = 0;

    for (; total >> 16; total >>= 1) {
        whole += BIT;
    }
    return whole + log_of_one_and((unsigned)total);
}

static uint32_t bits_of(float number)
{
    float_bits input;
    input.number = number;
    return input.bits;
}

static COPIED int is_missing(uint32_t bits)
{
    return (bits & ~SIGN) > INFINITE;
}

static uint32_t float_of(int32_t reading)
{
    uint32_t magnitude = reading < 0 ? 0 - (uint32_t)reading : (uint32_t)reading;
    unsigned exponent = 127 + 31 - 1; /* the leading one adds the last 1 back */

    if (reading == 0 || reading == EDGEF_MISSING) {
        return reading ? QUIET_NAN : 0;
    }
    for (; !(magnitude >> 24); magnitude <<= 8) {
        exponent -= 8;
    }
    for (; !(magnitude & SIGN); magnitude <<= 1) {
        exponent--;
    }
    return ((uint32_t)reading & SIGN) + AS_EXPONENT(exponent) + (magnitude >> 8) +
           ((magnitude & 0xFF) + (magnitude >> 8 & 1) > 0x80);
}

EDGEF_API void edgef_from_integers(float *row, const int32_t *readings, size_t inputs)
{
    while (inputs--) {
        float_bits input;
        input.bits = float_of(*readings++);
        *row++ = input.number;
    }
}
