/* Choosing which rows are worth a label. "Asking for a label" in formats/SPEC.md defines this. */

enum { TICKS = 6, LONGEST_WAIT = 3 * TICKS }; /* the ticks for each label that is due, and the most between two */
enum { MOST_SAVED = 8 };                      /* labels */

/* The doubt rises by 1/32 at each tick, and falls by 1/8 at each doubtful row. So about a third more rows are doubtful
 * than can be asked about, and few labels go unspent. */
enum { RISE_SHIFT = 5, FALL_SHIFT = 3 };

#define MOST_SUM (INT32_C(1) << 29)      /* more than 511 terms can make */
#define FINE UINT32_C(256)               /* the doubt's steps in a loss's one */
#define FIRST_DOUBT (256 * FINE / TICKS) /* a lead of one bit, once a label is due */
#define MOST_DOUBT (UINT32_C(1) << 24)   /* more than any lead */

EDGEF_API void edgef_ask_every(edgef_asker *asker, uint16_t rows)
{
    asker->every = rows;
    asker->credit = asker->phase = asker->waited = 0;
    asker->doubt = FIRST_DOUBT;
}

/* The first class with the least loss in the scratch RAM, other than `except`. */
static unsigned best_class(const edgef *ef, unsigned except)
{
    unsigned best = except == 0;

    for (unsigned c = best + 1; c < CLASSES(ef); c++) {
        best = c != except && SCORES(ef)[c] < SCORES(ef)[best] ? c : best;
    }
    return best;
}

/* A class's sum of the row's terms under a concept's stored weights. */
static int32_t sum_of_class(const edgef *ef, unsigned concept_number, unsigned label)
{
    if (label < FIRST_CLASS(ef)) {
        return 0;
    }
    return sum_stored(ef, concept_weights(ef, concept_number) + (size_t)(label - FIRST_CLASS(ef)) * TERMS(ef), 0);
}

/* How far the answer leads if the nearest rival concept is in force, plus how far that concept is behind. */
static int32_t lead_over_rival(const edgef *ef, unsigned answer)
{
    const int16_t *penalties = ef->words + PENALTIES;
    unsigned active = ACTIVE_CONCEPT(ef), rival = active == 0;
    int32_t other = -MOST_SUM;

    for (unsigned k = rival + 1; k < CONCEPTS(ef); k++) {
        rival = k != active && penalties[k] < penalties[rival] ? k : rival;
    }
    for (unsigned c = CLASSES(ef); c--;) {
        int32_t sum = c == answer ? other : sum_of_class(ef, rival, c);
        other = sum > other ? sum : other;
    }
    return penalties[rival] + shrink(sum_of_class(ef, rival, answer) - other, SETTING(ef, SCORE_SHIFT));
}

/* Where only labels can switch concepts, they are spent on telling concepts apart. Elsewhere, on the closest calls. */
static uint32_t lead_of(const edgef *ef)
{
    unsigned answer = best_class(ef, CLASSES(ef));
    int32_t bits = (int32_t)SCORES(ef)[best_class(ef, answer)] - SCORES(ef)[answer];

    if (CONCEPTS(ef) > 1 && !SETTING(ef, GATED) && !ef->words[PINNED]) {
        bits = lead_over_rival(ef, answer);
    }
    return bits < 0 ? 0 : bits > INT16_MAX ? INT16_MAX : (uint32_t)bits;
}

EDGEF_API int edgef_ask(edgef_asker *asker, const edgef *ef)
{
    int doubtful;

    if (asker->every == 0 || CLASSES(ef) == 1) {
        return 0;
    }
    for (asker->phase += TICKS; asker->phase >= asker->every; asker->phase -= asker->every) {
        asker->doubt += asker->doubt < MOST_DOUBT ? 1 + (asker->doubt >> RISE_SHIFT) : 0;
        asker->waited++;
    }
    /* The bar grows with the wait, since the rows just after a label have little to add to it. */
    doubtful = FINE * (lead_of(ef) + 1) < asker->doubt * asker->waited;
    if (doubtful) {
        asker->doubt -= asker->doubt >> FALL_SHIFT;
    }
    asker->credit += asker->credit < MOST_SAVED * asker->every;
    if (asker->credit < asker->every || !(doubtful || asker->waited >= LONGEST_WAIT)) {
        return 0;
    }
    asker->credit -= asker->every;
    asker->waited = 0;
    return 1;
}
