{# A size in bytes: the core's, and each part's if it is switched on. #}
{% macro size(base, by_part) %}
{% set skippable = by_part | selectattr("0.is_skippable") | list %}
{% set needed = base + by_part | rejectattr("0.is_skippable") | sum(attribute=1) %}
{% if skippable %}({{ needed }}u{% for part, bytes in skippable %} + EDGEF_{{ part.name | upper }} * {{ bytes }}u{% endfor %}){% else %}{{ needed }}u{% endif %}
{% endmacro %}
/* The model "{{ name }}", written by `edgefourier export`. Export it again rather than edit it. */
#ifndef {{ NAME }}_EFP_H
#define {{ NAME }}_EFP_H

#include "edgefourier.h"

#if EDGEF_NEWEST_FORMAT {{ "!=" if compiled else "<" }} {{ newest_format }}
#error "{{ name }}.efp.h was exported for another version of edgefourier.h; export the two together"
#endif
{% for switch in needed_switches %}
#if !EDGEF_{{ switch | upper }}
#error "{{ name }}.efp.h needs EDGEF_{{ switch | upper }} to be 1 in edgefourier_config.h"
#endif
{% endfor %}

#define {{ NAME }}_SCHEMA UINT32_C({{ model.fingerprint | hex }}) /* how inputs, categories and classes are numbered: see edgef_load */
#define {{ NAME }}_IDENTITY UINT32_C({{ identity | hex }}) /* as in edgef_info */

#define {{ NAME }}_INPUTS {{ model.schema.inputs | length }}u
#define {{ NAME }}_CLASSES {{ model.schema.classes | length }}u
#define {{ NAME }}_ALL_CLASSES {{ model.schema.classes | length + model.spare_classes }}u /* with any spare ones, which are numbered from {{ NAME }}_CLASSES */
#define {{ NAME }}_CONCEPTS {{ model.concepts }}u
{% if model.pool %}
#define {{ NAME }}_PLACES {{ model.pool.places }}u /* for concepts of the device's own, which are numbered from {{ NAME }}_CONCEPTS */
{% endif %}
#define {{ NAME }}_SAVED_BYTES {{ size(*saved_bytes) }} /* exactly what {{ name }}_save writes */
{% if not compiled %}
#define {{ NAME }}_BYTES {{ data | length }}u /* of flash */
#define {{ NAME }}_RAM_BYTES {{ size(*ram_bytes) }} /* exactly what edgef_load needs */
{% endif %}
{% if model.teaching or model.regimes %}
#define {{ NAME }}_AXES UINT32_C({{ (model.teaching.space if model.teaching else model.regimes.scales).fingerprint | hex }}) /* as in edgef_info */
{% endif %}
{% if model.front_end %}
{% set framing = model.front_end.framing %}
#define {{ NAME }}_CHANNELS {{ model.front_end.channels | length }}u /* samples in an instant */
#define {{ NAME }}_WINDOW {{ framing.window }}u /* instants in a window */
#define {{ NAME }}_HOP {{ framing.hop }}u /* instants from one window to the next */
#define {{ NAME }}_SLICE {{ framing.edges[1] }}u /* a window is gone once this many more have been pushed */
#define {{ NAME }}_SCALES { {%- for channel in model.front_end.channels %}{{ 2.0 ** channel.exponent }}f{{ "" if loop.last else ", " }}{% endfor -%} } /* a sample is the log's reading times its channel's scale, rounded, */
#define {{ NAME }}_OFFSETS { {%- for channel in model.front_end.channels %}{{ channel.offset }}{{ "" if loop.last else ", " }}{% endfor -%} } /* less its offset */
{% endif %}
{% if rate %}
#define {{ NAME }}_RATE {{ rate }}f /* {{ "instants" if model.front_end else "rows" }} a second in the log */
{% endif %}

/* The position of each {{ "channel in an instant" if model.front_end else "input in a row" }}. */
{{ enum(INPUT, names.inputs, model.log_schema.inputs | map(attribute="name")) }}

{% if model.regimes and model.front_end %}
/* What an answer's `farthest` names. */
{{ enum(NAME ~ "_FEATURE", feature_names, model.schema.inputs | map(attribute="name")) }}

{% endif %}
/* The classes, as answers and labels number them. */
{{ enum(NAME ~ "_CLASS", names.classes, model.schema.classes) }}
{% for column in model.log_schema.inputs %}
{% if column.categories %}

/* The values of row[{{ INPUT }}_{{ names.inputs[loop.index0] }}]. */
{{ enum(NAME ~ "_CATEGORY", names.categories[loop.index0], column.categories) }}
{% endif %}
{% endfor %}

{% if compiled %}
/* All the RAM that the model needs. The fields are private. */
typedef struct {
{% if model.front_end %}
    uint32_t signal[{{ part_words.signal }}]; /* first, where the busiest call reaches it soonest */
{% endif %}
    int8_t values[{{ model.terms | length + 1 }}];
    uint8_t dropped;
    int16_t words[{{ model.saved_words + model.schema.classes | length }}];
{% for part, words in part_words.items() if part != "signal" %}
#if EDGEF_{{ part | upper }}
    {{ "int16_t" if part == "pool" else "uint32_t" }} {{ part }}[{{ 2 * words if part == "pool" else words }}];
#endif
{% endfor %}
} {{ name }}_state;
{% else %}
/* All the RAM that the model needs. The functions of edgefourier.h take `&state.ef`, should you want to swap models. */
typedef struct {
    edgef ef;
    uint8_t ram[{{ NAME }}_RAM_BYTES];
} {{ name }}_state;
{% endif %}

#ifdef __cplusplus
extern "C" {
#endif

{% if not compiled %}
/* The model's file. On AVR it is in program memory. */
extern const uint8_t {{ name }}_data[{{ NAME }}_BYTES];

{% endif %}
/* Nonzero if this build answers and learns as the exporting host did. It overwrites both arguments, so call it before
 * {{ name }}_load. */
int {{ name }}_self_test({{ name }}_state *state, float row[{{ NAME }}_INPUTS]);

/* Start the model afresh. `state` must not move while it is in use. */
edgef_status {{ name }}_load({{ name }}_state *state);

/* Each of these is the call of the same name in edgefourier.h, which says what it does. They are the same whether the
 * model is exported as tables or compiled. A row has {{ NAME }}_INPUTS floats. */
{% for call in calls %}
{% if call.part and call.part.is_skippable %}
#if EDGEF_{{ call.part.name | upper }}
{% endif %}
{{ call.signature(name) }};
{% if call.part and call.part.is_skippable %}
#endif
{% endif %}
{% endfor %}
{% if integers %}

/* The same on a row of integers, with EDGEF_MISSING for one that is missing. Compiled, these are faster. */
{% for call in calls if call.reads_row %}
{{ call.signature(name, True) }};
{% endfor %}
{% endif %}

#ifdef __cplusplus
}
#endif

#endif
