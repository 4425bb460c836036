/* ---- The runtime's own source, with this model's counts and settings as constants ---- */

#define COMPILED 1
{% for constant, value in constants.items() %}
#define FIXED_{{ constant }} {{ value }}u
{% endfor %}
{% for part in absent_parts %}
#undef EDGEF_{{ part.name | upper }}
#define EDGEF_{{ part.name | upper }} 0
{% endfor %}

/* A constant can make a test always true or always false, and a function unused. The compiler then drops them. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#include "edgefourier/chip.h"
{% for table, bytes in tables.items() %}

{% set part = table.removesuffix("_section") if table.endswith("_section") %}
{% if part is defined %}
#if EDGEF_{{ part | upper }}
{% endif %}
static const uint8_t fixed_{{ table }}[] IN_FLASH = {
{{ bytes | c_bytes }}
};
{% if part is defined %}
#define {{ part | upper }}_IS_IN_REACH IS_IN_REACH(fixed_{{ table }})
#else
#define {{ part | upper }}_IS_IN_REACH 1
#endif
{% endif %}
{% endfor %}

/* Here the handle is this model's state, and the runtime's calls are private to this file. */
#define edgef {{ name }}_state
#define edgef_from_integers own_edgef_from_integers_
{% for call in calls %}
#define edgef_{{ call.name }} own_edgef_{{ call.name }}_
{% endfor %}

#include "edgefourier/runtime.inc"

/* ---- What the runtime would read from tables, as straight lines ---- */
{% for reader, kind, lines in readers %}

/* Put each term's value on a row in the scratch RAM. */
static void {{ reader }}(edgef *ef, const {{ kind }} *row)
{
    int8_t *values = VALUES(ef);

    (void)row;
    values[0] = ONE;
{% for line in lines %}
    {{ line | indent }}
{% endfor %}
}
{% endfor %}
{% if model.front_end %}

/* A band is named for its channel and its splits, so that c0_sd holds the differences of channel 0's sums. The first of
 * a pair waits in `firsts`, and the second takes both a level down. */
static COPIED void fold(edgef *ef, const int16_t *samples)
{
    {{ fold | join("\n") | indent }}
}

/* The features of the window that ended before the slice in this slot. */
static void make_row(float *row, edgef *ef, unsigned slot)
{
    {{ make_row | join("\n") | indent }}
}
{% endif %}

/* ---- The model's calls ---- */

edgef_status {{ name }}_load({{ name }}_state *state)
{
    if (!IS_IN_REACH(fixed_weights){% for part in model.parts %} || !{{ part.name | upper }}_IS_IN_REACH{% endfor %}) {
        return EDGEF_ERR_SPACE;
    }
    start(state);
    convert_old_model(state);
    return EDGEF_OK;
}
