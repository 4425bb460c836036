void setup()
{
    Serial.begin(9600);
    while (!{{ name }}_self_test(&state, row) || {{ name }}_load(&state) != EDGEF_OK) {
        Serial.println(F("self-test failed"));
        delay(1000);
    }
    Serial.println(F("self-test passed"));
{% if model.firing %}
    {{ name }}_set_eagerness(&state, EXAMPLE_EAGERNESS);
{% elif model.regimes %}
    {{ name }}_set_alarm(&state, 256, 3); // past the limit, three times running
{% endif %}
{% if model.teaching or model.regimes %}
    pinMode(EXAMPLE_BUTTON, INPUT_PULLUP);
    {{ name }}_store_restore(&state, &store);
    if (!{{ name }}_examples(&state, {{ 0 if model.regimes else "EXAMPLE_TAUGHT" }})) {
{% if model.regimes %}
        Serial.println(F("no regimes of its own: press the button to learn"));
{% elif model.firing %}
        Serial.println(F("no examples: press the button, and then make the new gesture"));
{% else %}
        Serial.println(F("no examples: hold the button to teach"));
{% endif %}
    }
{% elif not model.firing %}
    if ({{ name }}_store_restore(&state, &store) == EDGEF_OK) {
        Serial.println(F("going on from the saved state"));
    }
{% endif %}
{% if paced %}
    read_at = micros();
{% endif %}
}
