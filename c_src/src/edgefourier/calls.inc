/* The calls that take a row, and where each part acts on it; then the core's other calls. */

#define START_PART(name, tag)     \
    if (HAS(ef, name)) {          \
        start_##name##_part(ef);  \
    }

/* Start afresh, once the handle is set up. */
static COPIED void start(edgef *ef)
{
    start_core(ef);
    EACH_PART(START_PART)
}

/* Answer the row whose terms are in the scratch RAM, and say whether it may be learnt from. */
static COPIED int answer_row(edgef_answer *answer, edgef *ef, const float *row)
{
    (void)row;
#if EDGEF_UNFAMILIAR
    answer->unfamiliar = answer->alarm = answer->enough = 0;
    answer->distance = answer->limit = answer->farthest = 0;
#endif
#if EDGEF_EVENTS
    answer->motion = (uint16_t)(HAS(ef, events) ? motion_of(ef) : 0);
    answer->event = 0;
#endif
    classify(answer, ef);
    if (answering_place(ef)) {
        answer->active = (uint8_t)answering_place(ef);
    }
#if EDGEF_REGIMES
    if (HAS(ef, regimes)) {
        answer_by_regimes(answer, ef, row);
    }
#endif
#if EDGEF_TEACH
    if (HAS(ef, teach)) {
        answer_by_examples(answer, ef, row);
        return !answer->unfamiliar;
    }
#endif
    return 1;
}

/* Add to an answer whether it fires, and what the bounds say. */
static COPIED void watch_row(edgef_answer *answer, edgef *ef, const float *row, int observing)
{
    (void)answer, (void)ef, (void)row, (void)observing;
#if EDGEF_EVENTS
    if (HAS(ef, events) && observing) {
        answer->event = (uint8_t)fires(answer, ef);
    }
#endif
#if EDGEF_BOUNDS
    if (HAS(ef, bounds)) {
        answer_by_bounds(answer, ef, row, observing);
    }
#endif
}

/* answer_row's verdict, without an answer. */
static COPIED int may_learn_from(edgef *ef, const float *row)
{
    (void)ef, (void)row;
#if EDGEF_TEACH
    if (HAS(ef, teach)) {
        return is_near_a_class(ef, row);
    }
#endif
    return 1;
}

/* Answer and observe that row, and say whether it was learnt from. */
static COPIED int step_row(edgef_answer *answer, edgef *ef, const float *row)
{
    int familiar = answer_row(answer, ef, row);

    if (familiar) {
        observe_classified(ef);
    }
    watch_row(answer, ef, row, 1);
    return familiar;
}

static COPIED edgef_status learn_row(edgef *ef, const float *row, unsigned label, uint16_t age)
{
    if (!may_learn_from(ef, row)) {
        return EDGEF_ERR_UNFAMILIAR;
    }
    learn_label(ef, label, age);
    return EDGEF_OK;
}

EDGEF_API edgef_status edgef_predict(edgef_answer *answer, const edgef *handle, const float *row, size_t inputs)
{
    edgef *ef = (edgef *)(uintptr_t)handle; /* only its scratch RAM is written */

    if (inputs != INPUTS(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    answer_row(answer, ef, row);
    watch_row(answer, ef, row, 0);
    return EDGEF_OK;
}

EDGEF_API edgef_status edgef_observe(edgef *ef, const float *row, size_t inputs)
{
    if (inputs != INPUTS(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
#if EDGEF_BOUNDS || EDGEF_EVENTS /* these follow the answers */
    {
        edgef_answer answer;
        return step_row(&answer, ef, row) ? EDGEF_OK : EDGEF_ERR_UNFAMILIAR;
    }
#else
    if (!may_learn_from(ef, row)) {
        return EDGEF_ERR_UNFAMILIAR;
    }
    observe(ef);
    return EDGEF_OK;
#endif
}

EDGEF_API BY_FORM(, COPIED) edgef_status edgef_step(edgef_answer *answer, edgef *ef, const float *row, size_t inputs)
{
    if (inputs != INPUTS(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    step_row(answer, ef, row);
    return EDGEF_OK;
}

EDGEF_API edgef_status edgef_feedback(edgef *ef, const float *row, size_t inputs, unsigned label, uint16_t age)
{
    if (inputs != INPUTS(ef) || label >= CLASSES(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    evaluate_terms(ef, row);
    return learn_row(ef, row, label, age);
}

#if EDGEF_TEACH || EDGEF_REGIMES

EDGEF_API edgef_status edgef_teach(edgef *ef, const float *row, size_t inputs, unsigned label)
{
    IF_TEACH(if (HAS(ef, teach)) { return add_example(ef, row, inputs, label); })
    IF_REGIMES(if (HAS(ef, regimes)) { return add_normal_row(ef, row, inputs, label); })
    return EDGEF_ERR_PART;
}

EDGEF_API edgef_status edgef_forget(edgef *ef, unsigned label)
{
    IF_TEACH(if (HAS(ef, teach)) { return drop_class(ef, label); })
    IF_REGIMES(if (HAS(ef, regimes)) { return drop_regimes(ef, label); })
    return EDGEF_ERR_PART;
}

EDGEF_API unsigned edgef_examples(const edgef *ef, unsigned label)
{
    IF_TEACH(if (HAS(ef, teach)) { return count_taught(ef, label); })
    IF_REGIMES(if (HAS(ef, regimes)) { return label ? 0 : TALLIES(ef)[ROWS_LEARNT]; })
    return 0;
}

#endif

EDGEF_API unsigned edgef_loss(const edgef *ef, unsigned label)
{
#if EDGEF_TEACH
    if (HAS(ef, teach)) {
        return loss_by_examples(ef, label);
    }
#endif
    return label < CLASSES(ef) && SCORES(ef)[label] >= 0 ? (unsigned)SCORES(ef)[label] : WORD_MAX;
}

EDGEF_API unsigned edgef_probability(const edgef *ef, unsigned label)
{
    return confidence((int)edgef_loss(ef, label));
}

#if EDGEF_SIGNAL
EDGEF_API void edgef_restart(edgef *ef)
{
    if (HAS(ef, signal)) {
        start_slice(ef, 0, 0);
    }
#if EDGEF_EVENTS
    if (HAS(ef, events)) {
        restart_events(ef);
    }
#endif
}
#endif

EDGEF_API edgef_status edgef_pin(edgef *ef, unsigned concept_number)
{
    int pins = concept_number != EDGEF_NO_CONCEPT;

#if EDGEF_POOL
    if (pins && HAS(ef, pool)) {
        return pin_in_pool(ef, concept_number);
    }
#endif
    if (pins && concept_number >= CONCEPTS(ef)) {
        return EDGEF_ERR_ARGUMENT;
    }
    if (pins && concept_number != ACTIVE_CONCEPT(ef)) {
        activate(ef, concept_number);
    }
    ef->words[PINNED] = (int16_t)pins;
    return EDGEF_OK;
}

EDGEF_API void edgef_correct(edgef *ef, int enabled)
{
    ef->words[FROZEN] = !enabled;
#if EDGEF_POOL
    if (HAS(ef, pool)) {
        restart_learning(ef);
        return;
    }
#endif
    activate(ef, ACTIVE_CONCEPT(ef));
}

EDGEF_API unsigned edgef_novelty(const edgef *ef)
{
    unsigned novelty = ef->words[NOVELTY] > 0 ? (unsigned)ef->words[NOVELTY] / NOVELTY_UNIT : 0;

#if EDGEF_POOL
    novelty += HAS(ef, pool) ? count_kept(ef) * (NOVEL / NOVELTY_UNIT) : 0;
#endif
    return novelty;
}

EDGEF_API const char *edgef_name(const edgef *ef, unsigned column, unsigned entry)
{
    const uint8_t *name = NAMES(ef), *end = END_OF(name);

    for (const uint8_t *at = name; at != end; at++) {
        if (at - name >= 2 && U8(at) == 0) {
            if (U16(name) == column && entry-- == 0) {
                return (const char *)name + 2;
            }
            name = at + 1;
        }
    }
    return NULL;
}
