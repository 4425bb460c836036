{% set takes_labels = not (model.regimes or model.firing) %}
/* ---- The self-test: a digest of what the model answers and learns ---- */

/* From a row that is all missing, each step sets one input (2 bytes) to a float (4). */
static const uint8_t test_steps[] IN_FLASH = {
{{ steps | c_bytes(12) }}
};

#if EDGEF_UNFAMILIAR
#define IF_ASKED(field) (field)
#else
#define IF_ASKED(field) 0
#endif

static uint32_t big_endian(const uint8_t *at, unsigned bytes)
{
    uint32_t value = 0;
    while (bytes--) {
        value = value << 8 | READ_FLASH(at++);
    }
    return value;
}

int {{ name }}_self_test({{ name }}_state *state, float row[{{ NAME }}_INPUTS])
{
    uint32_t digest = 0{{ ", noise = 1" if model.front_end else "" }};
    float_bits value;

    if ({{ name }}_load(state) != EDGEF_OK) {
        return 0;
    }
{% if model.front_end %}
    for (unsigned i = 0; i < {{ NAME }}_WINDOW + {{ NAME }}_HOP; i++) { /* two windows of full-scale noise */
        int16_t samples[{{ NAME }}_CHANNELS];

        for (size_t c = 0; c < {{ NAME }}_CHANNELS; c++) {
            noise = noise * UINT32_C(1664525) + UINT32_C(1013904223);
            samples[c] = (int16_t)((int32_t)(noise >> 16) - INT32_C(32768));
        }
        if ({{ name }}_push(state, samples) && {{ name }}_features(row, state) == EDGEF_OK) {
            for (size_t f = 0; f < {{ NAME }}_INPUTS; f++) {
                value.number = row[f];
                digest = digest * 31 + value.bits;
            }
        }
    }
{% endif %}
    value.bits = UINT32_C(0x7FC00000);
    for (size_t i = 0; i < {{ NAME }}_INPUTS; i++) {
        row[i] = value.number;
    }
    for (unsigned step = 0{{ ", label = 0" if takes_labels else "" }}{{ ", taught = 0" if model.teaching else "" }}; step < sizeof test_steps; step += 6) {
        edgef_answer answer;

        value.bits = big_endian(test_steps + step + 2, 4);
        row[big_endian(test_steps + step, 2)] = value.number;
        {{ name }}_step(&answer, state, row);
{% for field in answer_fields %}
{% if field in zero_fields %}
        digest *= 31;
{% else %}
        digest = digest * 31 + (uint32_t){{ "IF_ASKED(answer.%s)" % field if field in unfamiliar_fields else "answer." ~ field }};
{% endif %}
{% endfor %}
        for (unsigned c = 0; c < {{ NAME }}_ALL_CLASSES; c++) {
            digest = digest * 31 + {{ name }}_loss(state, c);
        }
{% if model.teaching %}
        {{ name }}_forget(state, EDGEF_ALL_CLASSES);
        {{ name }}_teach(state, row, taught);
        taught = taught + 1 < {{ NAME }}_ALL_CLASSES ? taught + 1 : 0;
{% elif model.regimes %}
        {{ name }}_teach(state, row, 0);
{% endif %}
{% if takes_labels %}
        {{ name }}_feedback(state, row, label, 0);
        label = label + 1 < {{ NAME }}_CLASSES ? label + 1 : 0;
{% endif %}
    }
{% for off, expected in digests %}
{% if not loop.last %}
#{{ "if" if loop.first else "elif" }} {% for part in off %}!EDGEF_{{ part | upper }}{{ "\n" if loop.last else " && " }}{% endfor %}
{% elif not loop.first %}
#else
{% endif %}
    return digest == UINT32_C({{ expected | hex }});
{% endfor %}
{% if digests | length > 1 %}
#endif
{% endif %}
}
