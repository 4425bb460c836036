// An example for the model "{{ name }}": it prints each event once{{ ", and learns a new one from a few presses of a button" if model.teaching else "" }}.
// Make it your own: a later export leaves a changed example alone.
#include <Arduino.h>
{% if model.teaching %}
#ifdef __AVR__
#include <avr/eeprom.h>
#endif
{% endif %}

#include <{{ name }}.efp.h>

{% set paced = True %}
{% include "period.cpp" %}
static const int EXAMPLE_EAGERNESS = 0; // up to 5 to fire sooner and more often, and down to -5 to be surer
{% if model.teaching %}
static const uint8_t EXAMPLE_BUTTON = 2; // a pin with a switch to ground
static const unsigned EXAMPLE_TAUGHT = {{ NAME }}_ALL_CLASSES - 1; // the class that it teaches: a spare one, if there is any
{% endif %}

static {{ name }}_state state;
static float row[{{ NAME }}_INPUTS];
static unsigned long read_at;

{% include "next_row.c" %}

{% if model.teaching %}
{% include "eeprom_store.cpp" %}

{% include "event_lesson.c" %}

{% endif %}
{% include "print_class.cpp" %}

{% include "setup.cpp" %}

// This polls, which suits a slow sensor. Where an answer takes longer than a period, take readings in an interrupt.
void loop()
{
    edgef_answer answer;
{% if model.teaching %}
    static bool pressed; // at any time since the last window

    pressed |= digitalRead(EXAMPLE_BUTTON) == LOW;
{% else %}

{% endif %}
    if (micros() - read_at < EXAMPLE_PERIOD) {
        return;
    }
    read_at += EXAMPLE_PERIOD;
    if (!next_row()) {
        return;
    }
    {{ name }}_step(&answer, &state, row);
{% if model.teaching %}
    int outcome = listen_for_gesture(&answer, pressed);
    pressed = false;
    if (outcome == TAUGHT) {
        Serial.println(F("taught"));
        save();
    } else if (outcome == NOTHING_MOVED) {
        Serial.println(F("not taught: nothing moved"));
    } else if (outcome == NOT_LISTENING && answer.event) {
{% else %}
    if (answer.event) {
{% endif %}
        print_class(answer.label);
        Serial.println();
    }
}
