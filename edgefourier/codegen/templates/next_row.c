{% if model.front_end %}
static float readings[{{ NAME }}_CHANNELS];
static int16_t samples[{{ NAME }}_CHANNELS];

/* Put one instant's readings here, in the log's units and at its rate. Give NAN for one that is missing. If
 * the log held the sensor's own counts, write them to `samples` and leave out {{ name }}_from_floats. */
{% else %}
/* Put your readings here, in the log's units and as often as it has them. Give NAN for one that is missing. */
{% endif %}
static void read_sensors(void)
{
{% for input in names.inputs %}
{% set categories = names.categories[loop.index0] %}
    {{ "readings" if model.front_end else "row" }}[{{ INPUT }}_{{ input }}] = {{ "(float)%s_CATEGORY_%s" % (NAME, categories[0]) if categories else "0.0f" }};
{% endfor %}
}

/* Take a reading, and say whether `row` now holds a new row. */
static int next_row(void)
{
    read_sensors();
{% if model.front_end %}
    {{ name }}_from_floats(samples, &state, readings);
    return {{ name }}_push(&state, samples) && {{ name }}_features(row, &state) == EDGEF_OK;
{% else %}
    return 1;
{% endif %}
}
