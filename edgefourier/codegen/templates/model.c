/* The model "{{ name }}", written by `edgefourier export`. Export it again rather than edit it. MIT licence. */
#include "{{ name }}.efp.h"

{% if compiled %}
{% include "compiled.c" %}
{% else %}
#include "edgefourier/chip.h"

const uint8_t {{ name }}_data[{{ NAME }}_BYTES] IN_FLASH = {
{{ data | c_bytes }}
};

edgef_status {{ name }}_load({{ name }}_state *state)
{
    if (!IS_IN_REACH({{ name }}_data)) {
        return EDGEF_ERR_SPACE;
    }
    return edgef_load(&state->ef, state->ram, sizeof state->ram, {{ name }}_data, sizeof {{ name }}_data, {{ NAME }}_SCHEMA);
}
{% endif %}
{% set handle = "state" if compiled else "&state->ef" %}
{% for call in calls %}

{% if call.part and call.part.is_skippable %}
#if EDGEF_{{ call.part.name | upper }}
{% endif %}
{{ call.signature(name) }}
{
{% if compiled and call.reads_row %}
    terms_of_floats(state, row);
{% endif %}
    {{ "" if call.returns == "void " else "return " }}edgef_{{ call.name }}({{ call.arguments(state=handle, row="row, " ~ NAME ~ "_INPUTS") }});
}
{% if call.part and call.part.is_skippable %}
#endif
{% endif %}
{% endfor %}
{% for call in calls if integers and call.reads_row %}

{{ call.signature(name, True) }}
{
{% if compiled %}
#if !PARTS_READ_INPUTS
    terms_of_integers(state, readings);
    return edgef_{{ call.name }}({{ call.arguments(row="NULL, " ~ NAME ~ "_INPUTS") }});
#else
{% endif %}
    float row[{{ NAME }}_INPUTS];

    edgef_from_integers(row, readings, {{ NAME }}_INPUTS);
    return {{ name }}_{{ call.name }}({{ call.arguments() }});
{% if compiled %}
#endif
{% endif %}
}
{% endfor %}

{% include "self_test.c" %}
