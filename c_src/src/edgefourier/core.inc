/* The core: scoring a row's terms under a concept, switching between concepts, and correcting the one in force. */

/* Offsets in the handle's words. After the penalties come a tracker for each class, then the live weights. */
enum { SILENCE, PACE, LABELS_SEEN, ACTIVE, PINNED, FROZEN, LABELS, NOVELTY, PENALTIES };
enum { MEMORY, LEVEL, TRACKER_WORDS };
enum { NO_LABEL = 0, BELIEVED = -1 }; /* if LABELS_SEEN is neither, it is 1 + the only class that labels have named */

enum { CORRECTION_DECAY_SHIFT = 4, NOVELTY_DECAY_SHIFT = 8 };
enum { NOVELTY_UNIT = 32, SAVING = 2 * NOVELTY_UNIT, NOVEL = 32 * NOVELTY_UNIT }; /* a mistake that is saved; enough */

/* What a label says of some weights, in one register: its loss, and 1 if another class had less. */
typedef unsigned verdict;
#define VERDICT(loss, missed) (2 * (unsigned)(loss) + (unsigned)(missed))
#define LOSS(verdict) ((int)((verdict) >> 1))
#define MISSED(verdict) ((int)((verdict) & 1))

#define WORD_COUNT(ef) ((size_t)(SCORES(ef) - (ef)->words))
#define TRACKERS(ef) ((ef)->words + PENALTIES + CONCEPTS(ef))
#define ACTIVE_CONCEPT(ef) (IS_KNOWN(CONCEPTS(ef) == 1) ? 0 : (unsigned)(ef)->words[ACTIVE])
#define LEVELS_MOVE(ef) (SETTING(ef, LEVEL_STEP_SHIFT) < 16) /* a longer shift leaves nothing of a word */

/* A model that lacks one of these mechanisms never moves its words from zero. Compiled, it does not read them. */
#define LACKS_LEVELS(ef) IS_KNOWN(!LEVELS_MOVE(ef))
#define LACKS_MEMORY(ef) IS_KNOWN(!SETTING(ef, MEMORY_CAP) && !SETTING(ef, MEMORY_BONUS))

#if COMPILED && FIXED_CLASSES == 2
#define PAIR_FOLDED FOLDED
#else
#define PAIR_FOLDED
#endif

/* With a pool, the live weights may have started from a place in RAM. Without one, they are the only place there is. */
#if EDGEF_POOL
static unsigned answering_place(const edgef *ef);
static int gates_may_switch(edgef *ef);
static void learn_with_pool(edgef *ef, unsigned label, verdict live);
#else
#define answering_place(ef) 0
#define gates_may_switch(ef) 1
#endif

/* ---- Scoring: the inverse transform ---- */

BY_FORM(OWN_FRAME, ) static int16_t *live_weights(edgef *ef)
{
    return TRACKERS(ef) + TRACKER_WORDS * CLASSES(ef);
}

static const uint8_t *concept_weights(const edgef *ef, unsigned concept_number)
{
    return WEIGHTS(ef) + (size_t)concept_number * CONCEPT_BYTES(ef);
}

/* The sum of the terms from `first` on, of which there must be one, under a column of stored weights. */
BY_FORM(, OWN_FRAME) static int32_t sum_stored(const edgef *ef, const uint8_t *stored, size_t first)
{
    return dot(stored + first, VALUES(ef) + first, TERMS(ef) - first) * ONE;
}

/* The sum of the corrected terms, of which there must be one, under a column of live weights. */
OWN_FRAME static int32_t sum_live(const edgef *ef, const int16_t *live)
{
    const int8_t *values = VALUES(ef);
    size_t t = IS_KNOWN(!CORRECTED_TERMS(ef)) ? 0 : CORRECTED_TERMS(ef) - 1u; /* or gcc warns of a loop that never runs */
    int32_t sum = 0;

    if (VECTORS) {
        for (t = 0; t < CORRECTED_TERMS(ef); t++) {
            sum += live[t] * values[t];
        }
        return sum;
    }
    UNROLLED do {
        sum = add_product(sum, live[t], values[t]);
    } while (t--);
    return sum;
}

/* A score less its class's level. Only the memory can have taken it past a word. */
static BY_FORM(, COPIED) int less_level(const edgef *ef, int32_t score, const int16_t *tracker)
{
    if (LACKS_LEVELS(ef)) {
        return LACKS_MEMORY(ef) ? (int)score : word(score);
    }
    return add(score, -tracker[LEVEL], SETTING(ef, LEVEL_SHIFT));
}

/* A loss, but no more than one of the model's caps. */
static int capped(int32_t loss, unsigned quarter_bits)
{
    int cap = (int)quarter_bits * QUARTER_BIT;
    return loss > cap ? cap : (int)loss;
}

/* What a score takes in. Each view is the one before it, and more. */
enum {
    STORED,     /* a concept's own weights, less the level */
    CORRECTED,  /* with the correction, if labels are believed */
    REMEMBERED, /* with the memory of earlier rows */
    OBSERVED    /* with the level first moved toward this row. The spent memory's place then keeps the previous loss */
};

static int believes(const edgef *ef)
{
    return ef->words[LABELS_SEEN] == BELIEVED;
}

static COPIED size_t corrected_terms(const edgef *ef, unsigned view)
{
    return view >= CORRECTED && (believes(ef) || answering_place(ef)) ? CORRECTED_TERMS(ef) : 0;
}

/* A class's score for the evaluated row. The first `corrected` terms have live weights. */
static COPIED int score_class(edgef *ef, unsigned c, unsigned concept_number, size_t corrected, unsigned view)
{
    int32_t score = 0;
    int16_t *tracker;

    if (c >= FIRST_CLASS(ef)) {
        size_t column = c - FIRST_CLASS(ef);
        if (corrected < TERMS(ef)) {
            score = sum_stored(ef, concept_weights(ef, concept_number) + column * TERMS(ef), corrected);
        }
        if (corrected) {
            score += sum_live(ef, live_weights(ef) + column * corrected);
        }
        score = as_score(score, SETTING(ef, SCORE_SHIFT));
    }
    tracker = TRACKERS(ef) + TRACKER_WORDS * c;
    if (view == OBSERVED && !LACKS_LEVELS(ef)) {
        tracker[LEVEL] = (int16_t)add(tracker[LEVEL], score - tracker[LEVEL], SETTING(ef, LEVEL_STEP_SHIFT));
    }
    score = less_level(ef, view >= REMEMBERED && !LACKS_MEMORY(ef) ? score + tracker[MEMORY] : score, tracker);
    if (view == OBSERVED && !LACKS_LEVELS(ef)) {
        tracker[MEMORY] = SCORES(ef)[c];
    }
    return (int)score;
}

/* Put each class's score in the scratch RAM. */
static BY_FORM(OWN_FRAME, PAIR_FOLDED) void score_classes(edgef *ef, unsigned concept_number, unsigned view)
{
    size_t corrected = corrected_terms(ef, view);

    if (IS_KNOWN(CLASSES(ef) == 2)) {
        SCORES(ef)[1] = (int16_t)score_class(ef, 1, concept_number, corrected, view);
        SCORES(ef)[0] = (int16_t)score_class(ef, 0, concept_number, corrected, view);
        return;
    }
    for (uint_fast8_t c = CLASSES(ef); c--;) {
        SCORES(ef)[c] = (int16_t)score_class(ef, c, concept_number, corrected, view);
    }
}

/* Of two classes: how far one trails, and the other's loss. */
static COPIED int pair_gap(const edgef *ef, int first, int second)
{
    unsigned gap = second > first ? (unsigned)second - (unsigned)first : (unsigned)first - (unsigned)second;
    unsigned cap = SETTING(ef, LOSS_CAP) * QUARTER_BIT;

    return (int)(gap > cap ? cap : gap);
}

static COPIED int pair_offset(int gap)
{
    if (COMPILED) { /* only a tie takes the total to a whole bit */
        return gap ? log_of_one_and((unsigned)probability(gap)) : BIT;
    }
    return logarithm(CERTAIN + probability(gap));
}

/* Put the losses for two classes' scores in the scratch RAM, with no loop, and return the lesser. */
static FOLDED int pair_to_losses(edgef *ef, int first, int second)
{
    int gap = pair_gap(ef, first, second), least = pair_offset(gap);
    int behind = second > first ? gap : 0; /* how far the first class trails */

    SCORES(ef)[0] = (int16_t)(least + behind);
    SCORES(ef)[1] = (int16_t)(least + gap - behind);
    return least;
}

/* Turn the scores into losses, -log2 of their softmax, and return the first class with the top score. No class
 * trails by more than the loss cap, since any label may be a mistake. */
static PAIR_FOLDED unsigned scores_to_losses(edgef *ef)
{
    int16_t *scores = SCORES(ef);
    int32_t top = -WORD_MAX, total = 0;
    unsigned best = 0;
    int offset;

    if (IS_KNOWN(CLASSES(ef) == 2)) {
        best = scores[1] > scores[0];
        pair_to_losses(ef, scores[0], scores[1]);
        return best;
    }
    for (uint_fast8_t c = CLASSES(ef); c--;) {
        if (scores[c] >= top) {
            top = scores[c];
            best = c;
        }
    }
    for (uint_fast8_t c = CLASSES(ef); c--;) {
        scores[c] = (int16_t)capped(top - scores[c], SETTING(ef, LOSS_CAP));
        total += probability(scores[c]);
    }
    offset = logarithm(total);
    for (uint_fast8_t c = CLASSES(ef); c--;) {
        scores[c] = (int16_t)(scores[c] + offset);
    }
    return best;
}

/* The concept that answers. While labels are not believed, their choice is set aside, but not a pin's or the gates'. */
static unsigned answering(const edgef *ef)
{
    int chosen = believes(ef) || (unsigned)ef->words[PINNED] | SETTING(ef, GATED);
    return chosen ? ACTIVE_CONCEPT(ef) : SETTING(ef, START);
}

/* Turn the scores into losses, and judge those. */
static verdict judge_scores(edgef *ef, unsigned label)
{
    unsigned best = scores_to_losses(ef);
    return VERDICT(SCORES(ef)[label], SCORES(ef)[label] > SCORES(ef)[best]);
}

/* Judge a concept's STORED scores. Feedback does so for every concept, and two classes need only half the work. */
BY_FORM(OWN_FRAME, ) static verdict judge_stored(edgef *ef, unsigned concept_number, unsigned label)
{
    int first, second, gap;

    if (CLASSES(ef) != 2) {
        score_classes(ef, concept_number, STORED);
        return judge_scores(ef, label);
    }
    second = add(0, sum_stored(ef, concept_weights(ef, concept_number), 0), SETTING(ef, SCORE_SHIFT));
    second = less_level(ef, second, TRACKERS(ef) + TRACKER_WORDS);
    first = less_level(ef, 0, TRACKERS(ef));
    gap = pair_gap(ef, first, second);
    return VERDICT(pair_offset(gap), 0) + ((second > first) == (int)label ? 0 : VERDICT(gap, gap > 0));
}

/* ---- Adapting ---- */

/* Make a concept active, with no correction. */
static void activate(edgef *ef, unsigned concept_number)
{
    const uint8_t *stored = concept_weights(ef, concept_number);
    int16_t *words = ef->words;

    words[ACTIVE] = (int16_t)concept_number;
    words[LABELS] = 0;
    words[NOVELTY] = 0;
    words[PENALTIES + concept_number] = (int16_t)(SETTING(ef, PENALTY_CAP) * QUARTER_BIT);
    for (int16_t *live = live_weights(ef); live != SCORES(ef); stored += TERMS(ef)) {
        for (size_t t = 0; t < CORRECTED_TERMS(ef); t++) {
            *live++ = (int16_t)(I8(stored + t) * ONE);
        }
    }
}

/* Penalties are relative to the live spectrum. Switch to a concept that has pulled ahead of it, and cap the rest. */
static void switch_concept(edgef *ef)
{
    int16_t *penalties = ef->words + PENALTIES, *active = penalties + ACTIVE_CONCEPT(ef), *best = active;
    int16_t *penalty = TRACKERS(ef);
    int least = *active;

    if (!ef->words[PINNED]) { /* find the first of the least */
        do {
            if (*--penalty <= least) {
                least = *penalty;
                best = penalty;
            }
        } while (penalty != penalties);
    }
    if (least < 0) {
        *active = 0; /* it inherits the live spectrum's record */
    } else {
        least = 0;
    }
    penalty = TRACKERS(ef);
    do {
        int32_t behind = (int32_t)*--penalty - least;
        *penalty = (int16_t)capped(behind < 0 ? 0 : behind, SETTING(ef, PENALTY_CAP));
    } while (penalty != penalties);
    if (least < 0) {
        activate(ef, (unsigned)(best - penalties));
    }
}

/* Count a label that is learnt from. The count wraps to half its range, which keeps the decay's beat. */
static COPIED void count_learnt(edgef *ef)
{
    unsigned labels = (unsigned)ef->words[LABELS] + 1;
    ef->words[LABELS] = (int16_t)(labels >> (labels >> 15));
}

/* Every 2^decay_shift labels, the live weights move back toward the stored ones. */
BY_FORM(OWN_FRAME, ) static void decay_correction(edgef *ef)
{
    const uint8_t *stored = concept_weights(ef, ACTIVE_CONCEPT(ef));

    if ((uint32_t)ef->words[LABELS] << (MAX_SHIFT - SETTING(ef, DECAY_SHIFT)) << 1) {
        return;
    }
    for (int16_t *live = live_weights(ef); live != SCORES(ef); stored += TERMS(ef)) {
        for (size_t t = 0; t < CORRECTED_TERMS(ef); t++, live++) {
            int32_t base = I8(stored + t) * ONE;
            *live = (int16_t)(base + decay(*live - base, CORRECTION_DECAY_SHIFT));
        }
    }
}

/* One gradient step on some weights for the corrected terms, from their losses in the scratch RAM. */
BY_FORM(OWN_FRAME, ) static void train(edgef *ef, int16_t *weights, unsigned label, unsigned shift)
{
    for (unsigned c = FIRST_CLASS(ef); c < CLASSES(ef); c++, weights += CORRECTED_TERMS(ef)) {
        int32_t error = (c == label ? CERTAIN : 0) - probability(SCORES(ef)[c]);

        for (size_t t = CORRECTED_TERMS(ef); t--;) {
            weights[t] = (int16_t)add(weights[t], error * VALUES(ef)[t], shift);
        }
    }
}

/* The novelty counts the mistakes that the live weights have lately saved, less twice those that they have caused. A
 * loss would also count their being more or less sure of the same answers, which is no new concept. */
static COPIED void count_saved(edgef *ef, int saved)
{
    int32_t rest = decay(ef->words[NOVELTY], NOVELTY_DECAY_SHIFT);
    ef->words[NOVELTY] = (int16_t)add(rest, (saved < 0 ? -2 : saved) * SAVING, 0);
}

/* Add to each concept's penalty how much more this label cost it than it cost the live weights. */
static void rescore_concepts(edgef *ef, unsigned label, verdict live)
{
    for (uint_fast8_t k = CONCEPTS(ef); k--;) {
        verdict own = judge_stored(ef, k, label);

        ef->words[PENALTIES + k] = (int16_t)add(ef->words[PENALTIES + k], LOSS(own) - LOSS(live), 0);
        if (k == ACTIVE_CONCEPT(ef)) {
            count_saved(ef, MISSED(own) - MISSED(live));
        }
    }
}

/* Hold a fresh label against the other classes. */
static void remember_label(edgef *ef, unsigned label)
{
    int16_t *tracker = TRACKERS(ef);

    for (uint_fast8_t c = CLASSES(ef); c--;) {
        tracker[TRACKER_WORDS * c + MEMORY] = (int16_t)(-(int)SETTING(ef, MEMORY_BONUS) * QUARTER_BIT);
    }
    tracker[TRACKER_WORDS * label + MEMORY] = 0;
}

/* Count a row that has gone by. Once labels are overdue, they must earn belief afresh. */
static COPIED void wait_for_label(edgef *ef)
{
    int16_t *words = ef->words;
    int silence = words[SILENCE];

    if (silence < WORD_MAX) {
        words[SILENCE] = (int16_t)++silence;
    }
    if ((int32_t)silence - words[PACE] > (int32_t)PATIENCE(ef)) {
        words[LABELS_SEEN] = NO_LABEL;
    }
}

/* Count a label, and say whether labels are now believed. The pace tends to eight times the rows between them. */
static int hear_label(edgef *ef, unsigned label)
{
    int16_t *words = ef->words;
    int seen = (int)label + 1;

    words[PACE] = (int16_t)add(4 * (int32_t)words[SILENCE], words[PACE], 1);
    words[SILENCE] = 0;
    if (words[LABELS_SEEN] != NO_LABEL && words[LABELS_SEEN] != seen) {
        seen = BELIEVED;
    }
    words[LABELS_SEEN] = (int16_t)seen;
    return seen == BELIEVED;
}

/* A concept's evidence from the evaluated row alone. Its gate is its last column. */
BY_FORM(OWN_FRAME, ) static int32_t evidence(const edgef *ef, unsigned concept_number)
{
    return sum_stored(ef, concept_weights(ef, concept_number + 1) - TERMS(ef), 0);
}

/* What a row's loss holds against its class on the next row. */
static COPIED int16_t memory_of(const edgef *ef, int loss)
{
    if (IS_KNOWN(SETTING(ef, MEMORY_CAP) == 0)) {
        return 0;
    }
    return (int16_t)-capped(decay(loss, SETTING(ef, MEMORY_DECAY_SHIFT)), SETTING(ef, MEMORY_CAP));
}

/* Let the evaluated row count towards a switch, and towards labels being overdue. */
static COPIED void pass_row(edgef *ef)
{
    if (SETTING(ef, GATED) && gates_may_switch(ef)) {
        int32_t own = evidence(ef, ACTIVE_CONCEPT(ef));
        for (uint_fast8_t k = CONCEPTS(ef); k--;) {
            int32_t behind = own - evidence(ef, k);
            int16_t *penalty = ef->words + PENALTIES + k;
            *penalty = (int16_t)add(*penalty, behind, SETTING(ef, GATE_SHIFT));
        }
        switch_concept(ef);
    }
    wait_for_label(ef);
}

/* ---- What calls.inc builds on. Each takes the row whose terms are in the scratch RAM ---- */

static COPIED void start_core(edgef *ef)
{
    for (int16_t *next = SCORES(ef); next != ef->words;) {
        *--next = 0;
    }
    ef->dropped = 0;
    activate(ef, SETTING(ef, START));
}

static COPIED void classify(edgef_answer *answer, edgef *ef)
{
    unsigned concept_number = answering(ef), best;
    int least;

    answer->active = (uint8_t)concept_number;
    if (IS_KNOWN(CLASSES(ef) == 2)) { /* their scores can stay in registers */
        size_t corrected = corrected_terms(ef, REMEMBERED);
        int second = score_class(ef, 1, concept_number, corrected, REMEMBERED);
        int first = score_class(ef, 0, concept_number, corrected, REMEMBERED);

        best = second > first;
        least = pair_to_losses(ef, first, second);
    } else {
        score_classes(ef, concept_number, REMEMBERED);
        best = scores_to_losses(ef);
        least = SCORES(ef)[best];
    }
    answer->label = (uint8_t)best;
    answer->confidence = (uint8_t)confidence(least);
}

static COPIED void observe(edgef *ef)
{
    score_classes(ef, answering(ef), OBSERVED);
    scores_to_losses(ef);
    for (uint_fast8_t c = CLASSES(ef); c--;) {
        TRACKERS(ef)[TRACKER_WORDS * c + MEMORY] = memory_of(ef, SCORES(ef)[c]);
    }
    pass_row(ef);
}

/* Observing has the prediction's losses, unless the levels move. Either way, those stay in the scratch RAM. */
static COPIED void observe_classified(edgef *ef)
{
    if (LEVELS_MOVE(ef)) {
        score_classes(ef, answering(ef), OBSERVED);
        scores_to_losses(ef);
    }
    for (uint_fast8_t c = LACKS_LEVELS(ef) && LACKS_MEMORY(ef) ? 0 : CLASSES(ef); c--;) {
        int16_t *tracker = TRACKERS(ef) + TRACKER_WORDS * c, loss = SCORES(ef)[c];

        if (LEVELS_MOVE(ef)) {
            SCORES(ef)[c] = tracker[MEMORY];
        }
        tracker[MEMORY] = memory_of(ef, loss);
    }
    pass_row(ef);
}

static COPIED void learn_label(edgef *ef, unsigned label, uint16_t age)
{
    verdict live;

    if (age <= SETTING(ef, HORIZON)) {
        remember_label(ef, label);
    }
    if (!hear_label(ef, label)) {
        return;
    }
    score_classes(ef, ACTIVE_CONCEPT(ef), CORRECTED);
    live = judge_scores(ef, label);
#if EDGEF_POOL
    if (HAS(ef, pool)) {
        learn_with_pool(ef, label, live);
        return;
    }
#endif
    if (!ef->words[FROZEN]) {
        count_learnt(ef);
        if (!IS_KNOWN(!CORRECTED_TERMS(ef))) {
            decay_correction(ef);
            train(ef, live_weights(ef), label, SETTING(ef, STEP_SHIFT));
        }
    }
    rescore_concepts(ef, label, live);
    switch_concept(ef);
}

/* ---- The core's record in a saved state: its words ---- */

static uint32_t owner_of_core_record(const edgef *ef)
{
    return IDENTITY(ef);
}

static size_t size_of_core_record(const edgef *ef)
{
    return 2 * WORD_COUNT(ef);
}

static void write_words(uint8_t *body, const int16_t *words, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        body = put(body, (uint16_t)words[at], 2);
    }
}

static void write_core_record(uint8_t *body, const edgef *ef)
{
    write_words(body, ef->words, WORD_COUNT(ef));
}

static int32_t saved_word(const uint8_t *body, size_t at)
{
    return (int32_t)(get(body + 2 * at, 2) ^ 0x8000u) - INT32_C(0x8000);
}

static edgef_status take_words(int16_t *words, const uint8_t *body, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (saved_word(body, at) < -WORD_MAX) {
            return EDGEF_ERR_FORMAT;
        }
    }
    for (size_t at = 0; at < count; at++) {
        words[at] = (int16_t)saved_word(body, at);
    }
    return EDGEF_OK;
}

/* Take a record that holds the words from `first` on, which is ACTIVE at most. */
static edgef_status read_words(edgef *ef, const record *saved, size_t first)
{
    const uint8_t *body = saved->body;
    size_t count = WORD_COUNT(ef) - first;

    if (saved->size != 2 * count || (uint32_t)saved_word(body, ACTIVE - first) >= CONCEPTS(ef) ||
        (uint32_t)(saved_word(body, PINNED - first) | saved_word(body, FROZEN - first)) > 1 ||
        saved_word(body, LABELS - first) < 0) {
        return EDGEF_ERR_FORMAT;
    }
    return take_words(ef->words + first, body, count);
}

static edgef_status read_core_record(edgef *ef, const record *saved)
{
    return read_words(ef, saved, 0);
}
