/* The pool in RAM. "The pool section" of formats/SPEC.md defines every word and every operation.
 *
 * A place holds a concept of the device's own: weights for the corrected terms, and a parent, whose stored weights
 * serve for the rest. Places are numbered after the stored concepts, and compete with them. The live weights start from
 * whichever leads, and alone answer, so all the work here is feedback's.
 *
 * The last place is the fresh one: it learns from every label, and fades while it is far behind. Once it has led for a
 * few labels it moves to another place, on trial, and it is kept once it has saved enough mistakes. A correction that
 * saves as many is kept too.
 */

enum { AT_PLACES, AT_FRESH_CAP, AT_FIRST_STEP_SHIFT, AT_LEAST_CAP, POOL_SECTION_BYTES };
enum { TRUST, LEADER, POOL_WORDS }; /* the places follow. LEADER is 0 while none of them leads */
enum { PLACE_PENALTY, AGE, IDLE, WORTH, PARENT, PLACE_WORDS }; /* a place's weights follow */

enum { MISTAKE = BIT / 2 }; /* what one adds to a penalty, beside its loss */
enum { TRIAL_LABELS = 8, STEADY_AGE = 64 };
enum { FADE_SHIFT = 3, FOLLOW_SHIFT = 2 };
enum { SURE = 24, TRUST_SHIFT = 10 }; /* the loss of an answer at 94%; how slowly such answers move the trust */
enum { LEAST_TRUST = BIT, FAIR_TRUST = 3 * BIT / 2, FIRST_TRUST = 2 * BIT, MOST_TRUST = 6 * BIT };

#define PLACE_CAP 28  /* on a penalty, in quarter bits */
#define KEPT WORD_MAX /* as a worth */
#define POOL_SETTING(ef, name) U8(SECTION(ef, pool) + AT_##name)
#define POOL(ef) ((int16_t *)PART_RAM(ef, pool))
#define FRESH(ef) (CONCEPTS(ef) + POOL_SETTING(ef, PLACES))
#define LIVE_WORDS(ef) ((size_t)(CLASSES(ef) - FIRST_CLASS(ef)) * CORRECTED_TERMS(ef))

/* ---- Places ---- */

static int is_place(const edgef *ef, unsigned number)
{
    return number >= CONCEPTS(ef) && number <= FRESH(ef);
}

static int16_t *place_of(const edgef *ef, unsigned number)
{
    return POOL(ef) + POOL_WORDS + (number - CONCEPTS(ef)) * (PLACE_WORDS + LIVE_WORDS(ef));
}

static int16_t *penalty_of(edgef *ef, unsigned number)
{
    return number < CONCEPTS(ef) ? ef->words + PENALTIES + number : place_of(ef, number) + PLACE_PENALTY;
}

static unsigned leading_place(const edgef *ef)
{
    return HAS(ef, pool) ? (unsigned)POOL(ef)[LEADER] : 0;
}

static unsigned leading_concept(const edgef *ef)
{
    return leading_place(ef) ? leading_place(ef) : ACTIVE_CONCEPT(ef);
}

static int is_kept(const edgef *ef, unsigned number)
{
    return number >= CONCEPTS(ef) && number < FRESH(ef) && place_of(ef, number)[WORTH] == KEPT;
}

/* The most that a concept's penalty may be, in quarter bits. */
static unsigned cap_of(const edgef *ef, unsigned number)
{
    if (number == FRESH(ef)) {
        return POOL_SETTING(ef, FRESH_CAP);
    }
    return number >= CONCEPTS(ef) || leading_place(ef) ? (unsigned)PLACE_CAP : SETTING(ef, PENALTY_CAP);
}

static void empty_place(edgef *ef, unsigned number)
{
    int16_t *place = place_of(ef, number);

    for (size_t at = PLACE_WORDS + LIVE_WORDS(ef); at--;) {
        place[at] = 0;
    }
    place[PLACE_PENALTY] = (int16_t)(cap_of(ef, number) * QUARTER_BIT);
}

/* Move weights 1 / 2^shift of the way to others, or to zero if `toward` is NULL. */
static void approach(const edgef *ef, int16_t *weights, const int16_t *toward, unsigned shift)
{
    for (size_t at = LIVE_WORDS(ef); at--;) {
        weights[at] = (int16_t)add(weights[at], (toward ? (int32_t)toward[at] : 0) - weights[at], shift);
    }
}

/* Start the live weights from any concept, stored or not. */
static void lead_with(edgef *ef, unsigned number)
{
    int16_t *place;

    if (number < CONCEPTS(ef)) {
        POOL(ef)[LEADER] = 0;
        activate(ef, number);
        return;
    }
    for (unsigned other = CONCEPTS(ef); other < FRESH(ef); other++) {
        place = place_of(ef, other);
        place[IDLE] = (int16_t)(other == number ? 0 : add(place[IDLE], 1, 0));
    }
    place = place_of(ef, number);
    place[PLACE_PENALTY] = PLACE_CAP * QUARTER_BIT;
    POOL(ef)[LEADER] = (int16_t)number;
    ef->words[ACTIVE] = place[PARENT];
    ef->words[LABELS] = 0;
    ef->words[NOVELTY] = is_kept(ef, number) ? 0 : place[WORTH];
    approach(ef, live_weights(ef), place + PLACE_WORDS, 0);
}

static void start_pool_part(edgef *ef)
{
    POOL(ef)[TRUST] = FIRST_TRUST;
    POOL(ef)[LEADER] = 0;
    for (unsigned number = CONCEPTS(ef); number <= FRESH(ef); number++) {
        empty_place(ef, number);
    }
}

/* ---- What the core asks, for each row ---- */

/* The place whose live weights answer, or 0. Like the correction it is set aside while labels are not believed, unless
 * it is pinned. */
static unsigned answering_place(const edgef *ef)
{
    return believes(ef) || ef->words[PINNED] ? leading_place(ef) : 0;
}

/* Gates know only the stored concepts, so they wait while a place answers. */
static int gates_may_switch(edgef *ef)
{
    if (leading_place(ef) && !answering_place(ef)) {
        lead_with(ef, ACTIVE_CONCEPT(ef));
    }
    return !leading_place(ef);
}

/* ---- Feedback ---- */

/* Leave each class's loss under a place in the scratch RAM. */
static verdict judge_place(edgef *ef, const int16_t *place, unsigned label)
{
    const uint8_t *stored = concept_weights(ef, (unsigned)place[PARENT]);
    const int16_t *weights = place + PLACE_WORDS;

    for (unsigned c = 0; c < CLASSES(ef); c++) {
        int32_t sum = 0;

        if (c >= FIRST_CLASS(ef)) {
            sum = CORRECTED_TERMS(ef) < TERMS(ef) ? sum_stored(ef, stored, CORRECTED_TERMS(ef)) : 0;
            sum = add(0, sum + sum_live(ef, weights), SETTING(ef, SCORE_SHIFT));
            stored += TERMS(ef);
            weights += CORRECTED_TERMS(ef);
        }
        SCORES(ef)[c] = (int16_t)less_level(ef, sum, TRACKERS(ef) + TRACKER_WORDS * c);
    }
    return judge_scores(ef, label);
}

/* A place's step halves each time that its age doubles, until it is the correction's. */
static unsigned step_shift_of(const edgef *ef, const int16_t *place)
{
    unsigned shift = POOL_SETTING(ef, FIRST_STEP_SHIFT);

    for (unsigned age = (unsigned)place[AGE] / STEADY_AGE; age; age >>= 1) {
        shift++;
    }
    return shift < SETTING(ef, STEP_SHIFT) ? shift : SETTING(ef, STEP_SHIFT);
}

/* The trust tends to the log odds that a label agrees with an answer that was sure. Returns the greatest loss that
 * the label can now hold against a concept: beyond that, the label is more likely wrong than the concept. */
static int weigh_label(edgef *ef, unsigned label)
{
    int16_t *trust = POOL(ef) + TRUST;
    int cap = (int)POOL_SETTING(ef, LEAST_CAP) * QUARTER_BIT + *trust;

    for (uint_fast8_t c = CLASSES(ef); c--;) {
        if (SCORES(ef)[c] < SURE) {
            int moved = add(*trust, c == label ? probability(*trust) : -CERTAIN, TRUST_SHIFT);
            *trust = (int16_t)(moved < LEAST_TRUST ? LEAST_TRUST : moved);
        }
    }
    return cap;
}

/* Learn from the losses in the scratch RAM. Each whole bit by which the label passes the cap, but the first, halves
 * the step. */
static void train_live(edgef *ef, unsigned label, int cap)
{
    unsigned shift = SETTING(ef, STEP_SHIFT);
    int32_t excess = (int32_t)SCORES(ef)[label] - cap - BIT;

    count_learnt(ef);
    if (leading_place(ef)) {
        shift = step_shift_of(ef, place_of(ef, leading_place(ef)));
    } else {
        decay_correction(ef);
    }
    shift += excess > 0 ? (unsigned)(excess / BIT) : 0;
    train(ef, live_weights(ef), label, shift < MAX_SHIFT ? shift : (unsigned)MAX_SHIFT);
}

static void train_fresh(edgef *ef, unsigned label)
{
    int16_t *fresh = place_of(ef, FRESH(ef));

    train(ef, fresh + PLACE_WORDS, label, step_shift_of(ef, fresh));
    fresh[AGE] = (int16_t)add(fresh[AGE], 1, 0);
    if (fresh[PLACE_PENALTY] >= (int)POOL_SETTING(ef, FRESH_CAP) * QUARTER_BIT) {
        approach(ef, fresh + PLACE_WORDS, NULL, FADE_SHIFT);
        fresh[AGE] = fresh[WORTH] = 0;
    }
}

/* The first stored or kept concept with the least penalty, other than the leader: what would answer in its stead. */
static unsigned runner_up(edgef *ef)
{
    unsigned best = 0;

    for (unsigned k = 1; k < FRESH(ef); k++) {
        if (k != leading_place(ef) && (k < CONCEPTS(ef) || is_kept(ef, k))) {
            best = *penalty_of(ef, k) < *penalty_of(ef, best) ? k : best;
        }
    }
    return best;
}

static int cost_of(verdict found, int cap)
{
    return (LOSS(found) < cap ? LOSS(found) : cap) + MISTAKE * MISSED(found);
}

/* Add to each concept's penalty how much more the label cost it than it cost the live weights. */
static void rescore_pool(edgef *ef, unsigned label, verdict live, int cap)
{
    unsigned leader = leading_place(ef), rival = leader ? runner_up(ef) : ACTIVE_CONCEPT(ef);
    unsigned count = ef->words[FROZEN] ? CONCEPTS(ef) : FRESH(ef) + 1;

    for (unsigned k = 0; k < count; k++) {
        int16_t *penalty = penalty_of(ef, k);
        verdict own;

        if (k < CONCEPTS(ef)) {
            own = judge_stored(ef, k, label);
        } else if (k != leader && (k == FRESH(ef) || place_of(ef, k)[AGE])) {
            own = judge_place(ef, place_of(ef, k), label);
        } else {
            continue;
        }
        *penalty = (int16_t)add(*penalty, cost_of(own, cap) - cost_of(live, cap), 0);
        if (k == rival && !is_kept(ef, leader)) {
            count_saved(ef, MISSED(own) - MISSED(live));
        }
        if (k == FRESH(ef)) {
            train_fresh(ef, label);
        }
    }
}

/* The leading place follows the live weights at a distance, so that the first labels of another concept leave little
 * trace. A kept one waits while labels make no sense, which shows in the trust or as the fresh place closing in. */
static void follow_live(edgef *ef, unsigned leader)
{
    int16_t *place = place_of(ef, leader);

    place[AGE] = (int16_t)add(place[AGE], 1, 0);
    if (!is_kept(ef, leader)) {
        place[WORTH] = ef->words[NOVELTY];
    } else if (POOL(ef)[TRUST] < FAIR_TRUST || *penalty_of(ef, FRESH(ef)) < PLACE_CAP * QUARTER_BIT / 2) {
        return;
    }
    approach(ef, place + PLACE_WORDS, live_weights(ef), FOLLOW_SHIFT);
}

/* The place that would be missed least: an empty one, else one on trial, else a kept one; of those, the stalest. */
static unsigned spare_place(const edgef *ef)
{
    unsigned best = 0;
    int32_t most = -1;

    for (unsigned k = CONCEPTS(ef); k < FRESH(ef); k++) {
        const int16_t *place = place_of(ef, k);
        int32_t staleness = place[IDLE] + (is_kept(ef, k) ? 0 : place[AGE] ? CERTAIN : 2 * CERTAIN);

        if (staleness > most) {
            most = staleness;
            best = k;
        }
    }
    return best;
}

/* Give the live weights a place if they have none and have earned one. Only what is kept takes a kept one's place. */
static void promote(edgef *ef)
{
    unsigned leader = leading_place(ef), number;
    int is_proven = ef->words[NOVELTY] >= NOVEL;
    int16_t *place;

    if (leader && leader != FRESH(ef)) {
        if (is_proven) {
            place_of(ef, leader)[WORTH] = KEPT;
            ef->words[NOVELTY] = 0;
        }
        return;
    }
    if (ef->words[PINNED] || !(is_proven || (leader && ef->words[LABELS] >= TRIAL_LABELS))) {
        return;
    }
    number = spare_place(ef);
    if (is_proven || !is_kept(ef, number)) {
        place = place_of(ef, number);
        place[AGE] = leader ? place_of(ef, leader)[AGE] : ef->words[LABELS];
        place[WORTH] = is_proven ? KEPT : ef->words[NOVELTY];
        place[PARENT] = ef->words[ACTIVE];
        approach(ef, place + PLACE_WORDS, live_weights(ef), 0);
        empty_place(ef, FRESH(ef));
        lead_with(ef, number);
    }
}

/* As switch_concept, over the places too. */
static void switch_pool(edgef *ef)
{
    unsigned leader = leading_concept(ef), best = leader;
    int least;

    for (uint_fast8_t k = (uint8_t)(ef->words[PINNED] ? 0 : FRESH(ef) + 1); k--;) {
        best = *penalty_of(ef, k) <= *penalty_of(ef, best) ? k : best;
    }
    least = *penalty_of(ef, best) < 0 ? *penalty_of(ef, best) : 0;
    if (least < 0) {
        *penalty_of(ef, leader) = 0;
    }
    for (unsigned k = 0; k <= FRESH(ef); k++) {
        int32_t behind = (int32_t)*penalty_of(ef, k) - least;
        *penalty_of(ef, k) = (int16_t)capped(behind < 0 ? 0 : behind, cap_of(ef, k));
    }
    if (least < 0) {
        lead_with(ef, best);
    }
}

/* Learn from a label that is believed. The live weights' losses are in the scratch RAM. */
static void learn_with_pool(edgef *ef, unsigned label, verdict live)
{
    int cap = weigh_label(ef, label);

    if (!ef->words[FROZEN]) {
        train_live(ef, label, cap);
    }
    rescore_pool(ef, label, live, cap);
    if (!ef->words[FROZEN]) {
        if (leading_place(ef)) {
            follow_live(ef, leading_place(ef));
        }
        promote(ef);
    }
    switch_pool(ef);
}

/* ---- Calls ---- */

static edgef_status pin_in_pool(edgef *ef, unsigned number)
{
    if (number != leading_concept(ef)) {
        if (number >= FRESH(ef) || (number >= CONCEPTS(ef) && !place_of(ef, number)[AGE])) {
            return EDGEF_ERR_ARGUMENT;
        }
        lead_with(ef, number);
    }
    ef->words[PINNED] = 1;
    return EDGEF_OK;
}

/* Drop the correction and the fresh place. Only a pin holds the lead in another place. */
static void restart_learning(edgef *ef)
{
    empty_place(ef, FRESH(ef));
    lead_with(ef, ef->words[PINNED] ? leading_concept(ef) : ACTIVE_CONCEPT(ef));
}

static unsigned count_kept(const edgef *ef)
{
    unsigned count = 0;

    for (unsigned k = CONCEPTS(ef); k < FRESH(ef); k++) {
        count += (unsigned)is_kept(ef, k);
    }
    return count;
}

EDGEF_API unsigned edgef_kept(const edgef *ef, unsigned concept_number)
{
    return HAS(ef, pool) && is_kept(ef, concept_number) ? (unsigned)place_of(ef, concept_number)[AGE] : 0;
}

EDGEF_API edgef_status edgef_forget_concept(edgef *ef, unsigned concept_number)
{
    int all = concept_number == EDGEF_ALL_CONCEPTS;

    if (!HAS(ef, pool)) {
        return EDGEF_ERR_PART;
    }
    if (!all && !is_place(ef, concept_number)) {
        return EDGEF_ERR_ARGUMENT;
    }
    if (leading_place(ef) && (all || leading_place(ef) == concept_number)) {
        ef->words[PINNED] = 0;
        lead_with(ef, ACTIVE_CONCEPT(ef));
    }
    if (all) {
        start_pool_part(ef);
    } else {
        empty_place(ef, concept_number);
    }
    return EDGEF_OK;
}

/* ---- Its record in a saved state: its words ---- */

static size_t pool_words(const edgef *ef)
{
    return (size_t)(place_of(ef, FRESH(ef) + 1) - POOL(ef));
}

static uint32_t owner_of_pool_record(const edgef *ef)
{
    return IDENTITY(ef);
}

static size_t size_of_pool_record(const edgef *ef)
{
    return 2 * pool_words(ef);
}

static void write_pool_record(uint8_t *body, const edgef *ef)
{
    write_words(body, POOL(ef), pool_words(ef));
}

static edgef_status read_pool_record(edgef *ef, const record *saved)
{
    const uint8_t *body = saved->body;
    int32_t trust, leader;

    if (saved->size != size_of_pool_record(ef)) {
        return EDGEF_ERR_FORMAT;
    }
    trust = saved_word(body, TRUST);
    leader = saved_word(body, LEADER);
    if (trust < LEAST_TRUST || trust > MOST_TRUST || (leader && !is_place(ef, (uint16_t)leader))) {
        return EDGEF_ERR_FORMAT;
    }
    for (size_t at = POOL_WORDS; at < pool_words(ef); at += PLACE_WORDS + LIVE_WORDS(ef)) {
        if (saved_word(body, at + AGE) < 0 || saved_word(body, at + IDLE) < 0 ||
            (uint32_t)saved_word(body, at + PARENT) >= CONCEPTS(ef)) {
            return EDGEF_ERR_FORMAT;
        }
    }
    return take_words(POOL(ef), body, pool_words(ef));
}

/* ---- Loading ---- */
#if !COMPILED

static int32_t check_pool_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    uint32_t columns = U8(model + AT_CLASSES) == 2 ? 1 : U8(model + AT_CLASSES), words;
    uint32_t corrected = U16(model + AT_CORRECTED);
    unsigned places;

    if (U16(section - 2) != POOL_SECTION_BYTES) {
        return INVALID;
    }
    places = U8(section + AT_PLACES);
    if (!places || !corrected || U8(model + AT_CONCEPTS) + places >= EDGEF_NO_CONCEPT ||
        U8(section + AT_FIRST_STEP_SHIFT) > MAX_SHIFT) {
        return INVALID;
    }
    words = POOL_WORDS + (places + 1) * (PLACE_WORDS + columns * corrected);
    info->places = (uint8_t)places;
    info->saved_bytes += AT_BODY + 2 * words;
    return (int32_t)(4 * ((words + 1) / 2));
}

#endif
