/* Teaching. "The teaching section" of formats/SPEC.md defines every byte and every operation.
 *
 * A row has a position on a few axes, and a class is the mean position of its examples. A class has WIDTH cells. The
 * first holds its count above the stored mean's share in it, and each other the sum of its examples on one axis above its
 * mean there. The last axis is for inputs out of range.
 */

/* Offsets in the section. */
enum { AT_THRESHOLD = 4, AT_AXIS_COUNT = 6, AT_SPAN, AT_SPARE, AT_AXIS_SHIFT, AT_STRIDE, AT_SHARPNESS, AT_AXIS_WEIGHTS };

enum { MOST_AXES = 31, CAUTIOUS = 16 }; /* what is added to the axes' shift */
enum { CENTRE = 128, MAX_GAP = 4096 };
enum { EXAMPLE = 16, ONE_TAKE = 32 }; /* the weight of one; so many may all be of one take */
enum { MOST_DOUBTED = 32 };           /* of the concepts' loss, the quarter bits that can count against a class */

#define ABSENT (UINT32_C(1) << 22) /* a distance beyond any other */

#define TEACHING(ef, offset) U8(SECTION(ef, teach) + (offset))
#define AXIS_SHIFT(ef) (TEACHING(ef, AT_AXIS_SHIFT) % CAUTIOUS)
#define IS_CAUTIOUS(ef) (TEACHING(ef, AT_AXIS_SHIFT) >= CAUTIOUS)
#define WIDTH(ef) (TEACHING(ef, AT_AXIS_COUNT) + 2)
#define CLASSES_WITH_SPARE(ef) (CLASSES(ef) + TEACHING(ef, AT_SPARE))
#define STORED_MEANS(ef) (SECTION(ef, teach) + AT_AXIS_WEIGHTS + TEACHING(ef, AT_AXIS_COUNT) * TEACHING(ef, AT_SPAN))

/* Its RAM starts with scratch: what the latest row would add to a class's cells. Then come the cells, and more scratch:
 * for each class a distance, which becomes its loss. */
#define POSITION(ef) ((uint32_t *)PART_RAM(ef, teach))
#define DISTANCES(ef) cells_of(ef, CLASSES_WITH_SPARE(ef))

#define TOTAL(cell) ((cell) >> 8)
#define LOW_BYTE(cell) ((unsigned)(cell) & 0xFFu)

/* ---- Classes ---- */

static uint32_t *cells_of(const edgef *ef, unsigned label)
{
    return POSITION(ef) + (label + 1) * WIDTH(ef);
}

/* Rounded down, and below 256. Small cores have no instruction for it. */
OWN_FRAME static unsigned quotient(uint32_t dividend, uint32_t divisor)
{
    unsigned result = 0, bit = 128;

    do {
        if ((result + bit) * divisor <= dividend) {
            result += bit;
        }
    } while (bit >>= 1);
    return result;
}

/* What a class's stored mean counts for beside its examples. Those of one take are hardly better than one, so in a
 * cautious model it grows with the first of them, unless they lie so far off that the class must have changed. */
OWN_FRAME static uint32_t stored_weight(const edgef *ef, unsigned label)
{
    const uint32_t *cell = cells_of(ef, label);
    const uint8_t *stored = STORED_MEANS(ef) + label * WIDTH(ef);
    uint32_t count = TOTAL(*cell), distance = 0;

    if (!IS_CAUTIOUS(ef) || !count || !U8(stored)) {
        return U8(stored);
    }
    for (unsigned a = WIDTH(ef); --a;) {
        unsigned difference = quotient(TOTAL(cell[a]), count) - U8(stored + a);
        distance += difference * difference;
    }
    if (distance > U16(SECTION(ef, teach) + AT_THRESHOLD)) {
        return 1;
    }
    return U8(stored) * (count < ONE_TAKE ? count : (uint32_t)ONE_TAKE);
}

/* Work out a class's mean, after clearing its examples if `keep` is 0, or else adding the row's position to them. */
OWN_FRAME static void average(edgef *ef, unsigned label, uint32_t keep)
{
    uint32_t *cell = cells_of(ef, label), own, mass;
    const uint8_t *stored = STORED_MEANS(ef) + label * WIDTH(ef);

    for (unsigned a = WIDTH(ef); a--;) {
        cell[a] = ((TOTAL(cell[a]) + POSITION(ef)[a]) & keep) << 8;
    }
    own = stored_weight(ef, label);
    mass = EXAMPLE * TOTAL(*cell) + own;
    for (unsigned a = WIDTH(ef); --a;) {
        cell[a] |= quotient(EXAMPLE * TOTAL(cell[a]) + own * U8(stored + a) + mass / 2, mass);
    }
    *cell |= mass ? quotient(own << 8, mass) : 0;
}

static void start_teach_part(edgef *ef)
{
    for (unsigned c = CLASSES_WITH_SPARE(ef); c--;) {
        average(ef, c, 0);
    }
}

static COPIED edgef_status drop_class(edgef *ef, unsigned label)
{
    if (label == EDGEF_ALL_CLASSES) {
        start_teach_part(ef);
    } else if (label < CLASSES_WITH_SPARE(ef)) {
        average(ef, label, 0);
    } else {
        return EDGEF_ERR_ARGUMENT;
    }
    return EDGEF_OK;
}

static COPIED unsigned count_taught(const edgef *ef, unsigned label)
{
    return label < CLASSES_WITH_SPARE(ef) ? (unsigned)TOTAL(*cells_of(ef, label)) : 0;
}

/* ---- Rows, once their terms are in the scratch RAM ---- */

/* Inlined, its loop would run short of registers on a small core. */
OWN_FRAME static int32_t sum_on_axis(const uint8_t *weights, const int8_t *values, size_t count)
{
    return dot(weights, values, count);
}

static int is_out_of_bounds(const edgef *ef, const float *row)
{
    const uint8_t *end = END_OF(SECTION(ef, teach));

    for (const uint8_t *at = STORED_MEANS(ef) + CLASSES_WITH_SPARE(ef) * WIDTH(ef); at != end; at += BOUND_BYTES) {
        if (!is_in_range(at, rank_of(row[U16(at + AT_INPUT)]))) {
            return 1;
        }
    }
    return 0;
}

/* Put a row's position in the scratch RAM. */
static void locate(edgef *ef, const float *row)
{
    const uint8_t *at = SECTION(ef, teach) + AT_AXIS_WEIGHTS;
    uint32_t *position = POSITION(ef);

    *position++ = 1; /* what an example adds to the count */
    for (unsigned a = TEACHING(ef, AT_AXIS_COUNT); a--; at += TEACHING(ef, AT_SPAN)) {
        int32_t sum = sum_on_axis(at, VALUES(ef), TEACHING(ef, AT_SPAN));

        sum += (int32_t)CENTRE << AXIS_SHIFT(ef);
        sum = sum < 0 ? 0 : sum >> AXIS_SHIFT(ef);
        *position++ = sum > UINT8_MAX ? UINT8_MAX : (uint32_t)sum;
    }
    *position = is_out_of_bounds(ef, row) ? TEACHING(ef, AT_STRIDE) : 0;
}

/* Put a row's distance from each class in the scratch RAM, and return the first class that is nearest. */
OWN_FRAME static unsigned measure(edgef *ef, const float *row)
{
    uint32_t *distances = DISTANCES(ef), least = UINT32_MAX;
    unsigned nearest = 0;

    locate(ef, row);
    for (unsigned c = CLASSES_WITH_SPARE(ef); c--;) {
        const uint32_t *cell = cells_of(ef, c);
        uint32_t distance = *cell ? 0 : ABSENT;

        for (unsigned a = WIDTH(ef); --a;) {
            unsigned difference = (unsigned)POSITION(ef)[a] - LOW_BYTE(cell[a]); /* its sign drops out of the square */
            distance += difference * difference;
        }
        distances[c] = distance;
        if (distance <= least) {
            least = distance;
            nearest = c;
        }
    }
    return nearest;
}

static int is_near_a_class(edgef *ef, const float *row)
{
    unsigned nearest = measure(ef, row);
    return DISTANCES(ef)[nearest] <= U16(SECTION(ef, teach) + AT_THRESHOLD);
}

/* Whether a class is a spare one or has examples. Of these the model's concepts know nothing. */
OWN_FRAME static uint32_t is_taught(const edgef *ef, unsigned label)
{
    return label >= CLASSES(ef) ? 1 : TOTAL(*cells_of(ef, label));
}

/* Hold the concepts' loss against each of their classes, as far as its stored mean still counts: they read more terms
 * than the axes do, and have seen more rows. They know nothing of a spare class, so that stays as far ahead of the best
 * of theirs as it was; and a sixteenth more if that was taught, since its mean has no log to steady it.
 * Returns the first class that is then nearest. */
static unsigned consult_concepts(edgef *ef, unsigned their_label)
{
    uint32_t *distances = DISTANCES(ef), least = UINT32_MAX, added = 0;
    unsigned nearest = 0, best_own = 0;

    for (unsigned c = 0; c < CLASSES_WITH_SPARE(ef); c++) {
        if (c < CLASSES(ef) && IS_CAUTIOUS(ef)) {
            uint32_t behind = (uint32_t)capped(SCORES(ef)[c] - SCORES(ef)[their_label], MOST_DOUBTED);

            least = distances[c] < least ? distances[c] : least;
            distances[c] += 3 * LOW_BYTE(*cells_of(ef, c)) * behind >> 9;
            added = (distances[c] < distances[nearest] ? distances[c] : distances[nearest]) - least;
        } else if (IS_CAUTIOUS(ef)) {
            best_own = c == CLASSES(ef) ? nearest : best_own;
            distances[c] += added - (is_taught(ef, best_own) ? distances[c] >> 4 : 0);
        }
        nearest = distances[c] < distances[nearest] ? c : nearest;
    }
    return nearest;
}

/* Revise the concepts' answer by what was taught, and leave each class's loss in place of its distance. */
static void answer_by_examples(edgef_answer *answer, edgef *ef, const float *row)
{
    unsigned nearest = measure(ef, row);
    uint32_t *gaps = DISTANCES(ef), least, by_distance, offset;
    int32_t total = 0;

    answer->distance = gaps[nearest];
    answer->limit = (uint16_t)U16(SECTION(ef, teach) + AT_THRESHOLD);
    answer->unfamiliar = answer->distance > answer->limit;
    answer->farthest = EDGEF_NO_INPUT;
    nearest = consult_concepts(ef, answer->label);
    least = gaps[nearest];
    by_distance = is_taught(ef, nearest) | is_taught(ef, answer->label);
    if (by_distance) {
        answer->label = (uint8_t)nearest;
    }
    for (unsigned c = CLASSES_WITH_SPARE(ef); c--;) {
        uint32_t gap = (gaps[c] - least) * TEACHING(ef, AT_SHARPNESS) >> 4;

        if (!(by_distance | is_taught(ef, c))) {
            gap = (uint32_t)(SCORES(ef)[c] - SCORES(ef)[answer->label]);
        }
        gaps[c] = gap < MAX_GAP ? gap : (uint32_t)MAX_GAP;
        total += probability((int)gaps[c]);
    }
    offset = (uint32_t)logarithm(total);
    for (unsigned c = CLASSES_WITH_SPARE(ef); c--;) {
        gaps[c] += offset;
    }
    answer->confidence = (uint8_t)confidence((int)offset);
}

static unsigned loss_by_examples(const edgef *ef, unsigned label)
{
    return label < CLASSES_WITH_SPARE(ef) && DISTANCES(ef)[label] < WORD_MAX ? (unsigned)DISTANCES(ef)[label] : WORD_MAX;
}

static COPIED edgef_status add_example(edgef *ef, const float *row, size_t inputs, unsigned label)
{
    if (inputs != INPUTS(ef) || label >= CLASSES_WITH_SPARE(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    if ((TOTAL(*cells_of(ef, label)) + 1) >> 16) { /* it has EDGEF_MAX_EXAMPLES, in less code than a comparison */
        return EDGEF_ERR_SPACE;
    }
    evaluate_terms(ef, row);
    locate(ef, row);
    average(ef, label, UINT32_MAX);
    return EDGEF_OK;
}

/* ---- Its record in a saved state: the model's own classes, all its classes, and then their counts and sums ---- */

enum { AT_OWN_COUNT, AT_ALL_COUNT, AT_SUMS };

static size_t examples_size(unsigned classes, unsigned width)
{
    return AT_SUMS + 4 * (size_t)classes * width;
}

static uint32_t owner_of_teach_record(const edgef *ef)
{
    return U32(SECTION(ef, teach));
}

static size_t size_of_teach_record(const edgef *ef)
{
    return examples_size(CLASSES_WITH_SPARE(ef), WIDTH(ef));
}

static void write_teach_record(uint8_t *body, const edgef *ef)
{
    *body++ = (uint8_t)CLASSES(ef);
    *body++ = (uint8_t)CLASSES_WITH_SPARE(ef);
    for (const uint32_t *cell = cells_of(ef, 0); cell != DISTANCES(ef); cell++) {
        body = put(body, TOTAL(*cell), 4);
    }
}

/* Check each class of a record that has examples, and copy it if `commit`. Spare classes follow the model's own, of
 * which there may now be more. */
static edgef_status read_sums(edgef *ef, const uint8_t *body, int commit)
{
    unsigned own = body[AT_OWN_COUNT];
    const uint8_t *at = body + AT_SUMS;

    for (unsigned c = 0; c < body[AT_ALL_COUNT]; c++, at += 4 * WIDTH(ef)) {
        unsigned label = c < own ? c : c - own + CLASSES(ef);
        uint32_t count = get(at, 4);

        for (unsigned a = 0; a < WIDTH(ef); a++) {
            if (count > EDGEF_MAX_EXAMPLES || get(at + 4 * a, 4) > UINT8_MAX * count) {
                return EDGEF_ERR_FORMAT;
            }
        }
        if (count && label >= (c < own ? CLASSES(ef) : CLASSES_WITH_SPARE(ef))) {
            return EDGEF_ERR_FOREIGN;
        }
        if (count && commit) {
            for (unsigned a = 0; a < WIDTH(ef); a++) {
                cells_of(ef, label)[a] = get(at + 4 * a, 4) << 8;
                POSITION(ef)[a] = 0;
            }
            average(ef, label, UINT32_MAX);
        }
    }
    return EDGEF_OK;
}

static edgef_status read_teach_record(edgef *ef, const record *saved)
{
    edgef_status status;

    if (saved->size < AT_SUMS || saved->size != examples_size(saved->body[AT_ALL_COUNT], WIDTH(ef))) {
        return EDGEF_ERR_FORMAT;
    }
    if ((status = read_sums(ef, saved->body, 0)) != EDGEF_OK) {
        return status;
    }
    start_teach_part(ef);
    return read_sums(ef, saved->body, 1);
}

/* ---- Loading ---- */
#if !COMPILED

static int32_t check_teach_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    unsigned size = U16(section - 2), axes, classes, at;

    if (size < AT_AXIS_WEIGHTS) {
        return INVALID;
    }
    axes = U8(section + AT_AXIS_COUNT);
    classes = U8(model + AT_CLASSES) + U8(section + AT_SPARE);
    if (axes > MOST_AXES || U8(section + AT_AXIS_SHIFT) >= 2 * CAUTIOUS || classes > UINT8_MAX ||
        U8(section + AT_SPAN) - 1 >= U16(model + AT_TERM_COUNT)) {
        return INVALID;
    }
    at = AT_AXIS_WEIGHTS + axes * U8(section + AT_SPAN) + classes * (axes + 2);
    while (size >= at + BOUND_BYTES && U16(section + size - BOUND_BYTES + AT_INPUT) < U16(model + AT_INPUTS)) {
        size -= BOUND_BYTES;
    }
    info->axes = U32(section);
    info->spare_classes = (uint8_t)U8(section + AT_SPARE);
    info->saved_bytes += (uint32_t)(AT_BODY + examples_size(classes, axes + 2));
    return size == at ? 4 * (int32_t)((classes + 1) * (axes + 2) + classes) : (int32_t)INVALID;
}

#endif
