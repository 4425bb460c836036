// An example for the model "{{ name }}": {{ "it learns how its machine runs, raises alarms" if model.regimes else "while a button is held, it learns a class" if model.teaching else "it learns from labels" }}, and it keeps that across a power cut.
// Make it your own: a later export leaves a changed example alone.
#include <Arduino.h>
#ifdef __AVR__
#include <avr/eeprom.h>
#endif

#include <{{ name }}.efp.h>

{% set paced = rate or model.front_end %}
{% if paced %}
{% include "period.cpp" %}
{% endif %}
{% if model.teaching %}
static const uint8_t EXAMPLE_BUTTON = 2; // a pin with a switch to ground
static const unsigned EXAMPLE_TAUGHT = {{ NAME }}_ALL_CLASSES - 1; // the class that it teaches: a spare one, if there is any
{% elif model.regimes %}
static const uint8_t EXAMPLE_BUTTON = 2; // a pin with a switch to ground: press it only while the machine is well
{% else %}
static const unsigned long EXAMPLE_SAVE_GAP = 3600000; // the least milliseconds between saves, to spare the EEPROM
{% endif %}

static {{ name }}_state state;
static float row[{{ NAME }}_INPUTS];
static bool unsaved;
{% if model.regimes %}
static bool learning;
{% elif not model.teaching %}
static unsigned long saved_at;
{% endif %}
{% if paced %}
static unsigned long read_at;
{% endif %}

{% include "next_row.c" %}

{% if not model.teaching and not model.regimes %}
// Return the latest row's true class (such as {{ NAME }}_CLASS_{{ names.classes[0] }}) if you have learnt it, else -1.
static int read_label()
{
    return -1;
}

{% endif %}
{% include "eeprom_store.cpp" %}

{% if not model.regimes %}
{% include "print_class.cpp" %}

{% endif %}
{% include "setup.cpp" %}

{% if paced %}
// This polls, which suits a slow sensor. Where an answer takes longer than a period, take readings in an interrupt.
{% else %}
// The log gave no rate, so read_sensors sets the pace: wait there for each reading, or export again with --rate HZ.
{% endif %}
void loop()
{
    edgef_answer answer;

{% if paced %}
    if (micros() - read_at < EXAMPLE_PERIOD) {
        return;
    }
    read_at += EXAMPLE_PERIOD;
{% endif %}
    if (!next_row()) {
        return;
    }
    {{ name }}_step(&answer, &state, row);
{% if model.teaching %}
    if (digitalRead(EXAMPLE_BUTTON) == LOW) {
        if (!answer.unfamiliar && answer.label != EXAMPLE_TAUGHT && EXAMPLE_TAUGHT >= {{ NAME }}_CLASSES) {
            Serial.print(F("not taught: that looks like "));
            print_class(answer.label);
            Serial.println();
        } else {
            unsaved |= {{ name }}_teach(&state, row, EXAMPLE_TAUGHT) == EDGEF_OK;
        }
    } else if (unsaved) { // once for each press, to spare the EEPROM
        save();
        unsaved = false;
    } else if (answer.unfamiliar) {
        Serial.println(F("unfamiliar"));
    } else {
        print_class(answer.label);
        Serial.println();
    }
{% elif model.regimes %}
    if (learning || digitalRead(EXAMPLE_BUTTON) == LOW) {
        unsaved |= {{ name }}_teach(&state, row, 0) == EDGEF_OK;
        learning = !answer.enough;
    } else if (unsaved) {
        save();
        unsaved = false;
    } else if (answer.alarm) {
        Serial.print(F("alarm: the farthest input is "));
        Serial.println(answer.farthest);
    } else {
        Serial.println(F("normal"));
    }
{% else %}
    print_class(answer.label);
    Serial.print(F(", confidence "));
    Serial.print(answer.confidence);
    Serial.print(F("/255, concept "));
    Serial.println(answer.active);

    int label = read_label();
    if (label >= 0) {
        unsaved |= {{ name }}_feedback(&state, row, label, 0) == EDGEF_OK;
    }
    if (unsaved && millis() - saved_at >= EXAMPLE_SAVE_GAP) {
        save();
        unsaved = false;
        saved_at = millis();
    }
{% endif %}
}
