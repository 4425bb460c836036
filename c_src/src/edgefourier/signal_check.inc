/* Validating a signal section, once, so that signal.inc needs no checks. */

/* What validating a section finds out. */
typedef struct {
    const uint8_t *section, *features;
    const uint8_t *offsets, *filters; /* each is the section's end if it has none */
    unsigned bands, slices;
    unsigned band_totals, totals; /* those of bands come before those of responses */
    unsigned histories;           /* one for each filter */
} signal_layout;

static const uint8_t *levels_of(const uint8_t *section)
{
    return section + AT_EXPONENTS + U8(section + AT_CHANNEL_COUNT);
}

static size_t feature_bytes(unsigned form)
{
    return form & RATIO ? 1 + 2 * READING_BYTES : 1 + READING_BYTES;
}

/* Of a total of responses. */
static size_t response_bytes(unsigned code)
{
    return code % KINDS == COUNT_ABOVE ? 1 + CUT_BYTES : 1;
}

/* From this level down, too few responses would fit within a hop, so they run on from one to the next. */
static unsigned first_crossing_level(const uint8_t *section)
{
    unsigned level = U8(section + AT_HOPS) > 1 ? 0 : DEEPEST_FILTER + 1;

    while (U16(section + AT_HOP_LENGTH) >> level >= ROOMY_HOP) {
        level++;
    }
    return level;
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
    found->band_totals = found->totals;
    found->features = at + 1;
    return 1;
}

/* How many bands there are, down to and including a level's. */
static unsigned bands_down_to(const uint8_t *at, unsigned level)
{
    unsigned bands = 0;

    for (; level && U8(at) != END; level--, at++) {
        for (; U8(at++) != END; bands += 2) {
        }
        for (; U8(at) != END; at += TOTAL_BYTES) {
        }
    }
    return bands;
}

/* Whether there are `inputs` features, and then either nothing or an offset for each channel. */
static int offsets_are_valid(signal_layout *found, const uint8_t *end, unsigned inputs)
{
    const uint8_t *at = found->features;

    for (; inputs; inputs--) {
        if (at == end || feature_bytes(U8(at)) > (size_t)(end - at)) {
            return 0;
        }
        at += feature_bytes(U8(at));
    }
    found->offsets = at;
    for (unsigned left = at == end ? 0 : U8(found->section + AT_CHANNEL_COUNT); left; left--, at += OFFSET_BYTES) {
        if ((size_t)(end - at) < OFFSET_BYTES || U32(at) + MAX_OFFSET > 2 * MAX_OFFSET) {
            return 0;
        }
    }
    found->filters = at;
    return 1;
}

/* Past a filter's list of one total or more, in ascending order; or NULL. */
static const uint8_t *check_responses(signal_layout *found, const uint8_t *at, const uint8_t *end)
{
    int is_long = U16(found->section + AT_HOP_LENGTH) * U8(found->section + AT_HOPS) > LONGEST_RESPONSE_WINDOW;
    unsigned last = KINDS - 1; /* below any code */
    uint32_t last_cut = UINT32_MAX;

    while (at != end && U8(at) != END) {
        unsigned code = U8(at), kind = code % KINDS;
        uint32_t cut = 0;

        if (response_bytes(code) > (size_t)(end - at) || code >= (unsigned)TAPS * KINDS ||
            (kind == MAGNITUDE ? is_long : kind < PEAK || kind > COUNT_ABOVE)) {
            return NULL;
        }
        if (kind == COUNT_ABOVE) {
            cut = U32(at + 1) ^ SIGN; /* in the order of the signed numbers */
        }
        if (code < last || (code == last && cut <= last_cut)) {
            return NULL;
        }
        last = code;
        last_cut = cut;
        at += response_bytes(code);
        found->totals++;
    }
    return at == end || last < KINDS ? NULL : at + 1;
}

/* Whether filters of channels or of bands, in ascending order, fill the rest of the section. */
static int filters_are_valid(signal_layout *found, const uint8_t *end)
{
    const uint8_t *at = found->filters, *levels = levels_of(found->section);
    unsigned least = 0;

    for (found->histories = 0; EDGEF_FILTERS && at != end; found->histories++) {
        unsigned level = U8(at + AT_FILTER_LEVEL), first, stop;

        if ((size_t)(end - at) < FILTER_BYTES || level > DEEPEST_FILTER || U16(at) < least) {
            return 0;
        }
        first = level ? bands_down_to(levels, level - 1) : 0;
        stop = level ? bands_down_to(levels, level) : U8(found->section + AT_CHANNEL_COUNT);
        if (U8(at + AT_FILTER_BAND) < first || U8(at + AT_FILTER_BAND) >= stop) {
            return 0;
        }
        least = U16(at) + 1;
        at = check_responses(found, at + FILTER_BYTES, end);
        if (!at || found->totals > MAX_COUNT) {
            return 0;
        }
    }
    return 1;
}

static int lay_out(signal_layout *found, const uint8_t *section, unsigned inputs)
{
    const uint8_t *end = END_OF(section);

    found->section = section;
    return framing_is_valid(found, U16(section - 2)) && levels_are_valid(found, end) &&
           offsets_are_valid(found, end, inputs) && filters_are_valid(found, end);
}

/* The kind of a total of a band. */
static unsigned band_kind(const uint8_t *at, unsigned total)
{
    for (;; at++) {
        while (U8(at++) != END) {
        }
        for (; U8(at) != END; at += TOTAL_BYTES) {
            if (total-- == 0) {
                return U8(at + AT_KIND);
            }
        }
    }
}

/* The kind of a total of responses, counted from the first such, and its filter's level. */
static unsigned response_kind(unsigned *level, const uint8_t *at, unsigned total)
{
    for (;; at++) {
        *level = U8(at + AT_FILTER_LEVEL);
        for (at += FILTER_BYTES; U8(at) != END; at += response_bytes(U8(at))) {
            if (total-- == 0) {
                return U8(at) % KINDS;
            }
        }
    }
}

/* Whether all of a level's responses that end in this slice of a window, or later, begin within the window. */
static int responses_are_within(const uint8_t *section, unsigned level, unsigned slice)
{
    unsigned hop = U16(section + AT_HOP_LENGTH), cuts = U8(section + AT_CUTS);
    unsigned into_hop = (unsigned)((uint32_t)hop * (slice & ((1u << cuts) - 1)) >> cuts);

    return level < first_crossing_level(section) || (slice >> cuts) * (hop >> level) + (into_hop >> level) >= TAPS - 1;
}

static int reading_is_valid(const signal_layout *found, const uint8_t *at, unsigned extreme)
{
    unsigned total = U8(at), first = U8(at + 1) >> 4, last = U8(at + 1) & 15, kind, level;

    if (total >= found->totals || first > last || last >= found->slices) {
        return 0;
    }
    if (!EDGEF_FILTERS || total < found->band_totals) {
        kind = band_kind(levels_of(found->section), total);
    } else {
        kind = response_kind(&level, found->filters, total - found->band_totals);
        if (!responses_are_within(found->section, level, first)) {
            return 0;
        }
    }
    return (kind == PEAK || kind == TROUGH) == (extreme != 0);
}

static int features_are_valid(const signal_layout *found)
{
    for (const uint8_t *at = found->features; at != found->offsets; at += feature_bytes(U8(at))) {
        unsigned form = U8(at);

        if (form >= FORMS || !reading_is_valid(found, at + 1, form & FIRST_IS_EXTREME) ||
            (form & RATIO ? !reading_is_valid(found, at + 1 + READING_BYTES, form & SECOND_IS_EXTREME)
                          : (form & SECOND_IS_EXTREME) != 0)) {
            return 0;
        }
    }
    return 1;
}

static int32_t check_signal_part(edgef_info *info, const uint8_t *model, const uint8_t *section)
{
    signal_layout found;

    if (!lay_out(&found, section, U16(model + AT_INPUTS))) {
        return INVALID;
    }
    if (!EDGEF_FILTERS && found.filters != END_OF(section)) {
        return SWITCHED_OFF;
    }
    if (!features_are_valid(&found)) {
        return INVALID;
    }
    info->hop = (uint16_t)U16(section + AT_HOP_LENGTH);
    info->window = (uint16_t)(info->hop * U8(section + AT_HOPS));
    info->channels = (uint8_t)U8(section + AT_CHANNEL_COUNT);
    return (int32_t)(sizeof(front_end) + 4 * (found.bands + TAPS * found.histories + found.totals * (found.slices + 1)));
}
