/* An example for the model "{{ name }}": {{ "it learns how its machine runs, raises alarms" if model.regimes else "while a button is held, it learns a class" if model.teaching else "it learns from labels" }}, and it keeps that across a power cut.
 * Make it your own: a later export leaves a changed example alone. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "{{ name }}.efp.h"

#define EXAMPLE_ROWS 5 /* to answer before stopping */
{% if model.teaching %}
#define EXAMPLE_TAUGHT ({{ NAME }}_ALL_CLASSES - 1) /* the class that the button teaches: a spare one, if there is any */
#define EXAMPLE_COST 2 /* how many times worse it is to miss that class than another */
#define EXAMPLE_HYSTERESIS 64 /* by how much a class must lead to take over, where 255 is certain */
{% endif %}

static {{ name }}_state state;
static float row[{{ NAME }}_INPUTS];
{% if model.regimes %}
static int learning; /* only ever set while the machine is known to be well */
{% endif %}

{% include "next_row.c" %}

{% if model.teaching %}
/* Return nonzero while the user holds the button and shows the class. */
static int read_button(void)
{
    return 0;
}
{% elif model.regimes %}
/* Return nonzero when the user presses the button, to say that the machine is well and is to be learnt. */
static int read_button(void)
{
    return 0;
}
{% else %}
/* Return the latest row's true class (such as {{ NAME }}_CLASS_{{ names.classes[0] }}) if you have learnt it, else -1. */
static int read_label(void)
{
    return -1;
}
{% endif %}

{% include "file_store.c" %}

{% if not model.regimes %}
static const char *name_of(unsigned label)
{
    return label < {{ NAME }}_CLASSES ? {{ name }}_name(&state, EDGEF_LABEL, 1u + label) : "new class";
}

{% endif %}
{% if model.teaching %}
static unsigned risk_of(unsigned label)
{
    return {{ name }}_probability(&state, label) * (label == EXAMPLE_TAUGHT ? EXAMPLE_COST : 1u);
}

/* The class to act on after a step: the current one, unless another's probability times its cost leads well. */
static unsigned decide(unsigned current)
{
    unsigned bar = risk_of(current) + EXAMPLE_HYSTERESIS;

    for (unsigned label = 0; label < {{ NAME }}_ALL_CLASSES; label++) {
        if (risk_of(label) > bar) {
            current = label;
            bar = risk_of(label);
        }
    }
    return current;
}

static void teach(const edgef_answer *answer)
{
    if (!answer->unfamiliar && answer->label != EXAMPLE_TAUGHT && EXAMPLE_TAUGHT >= {{ NAME }}_CLASSES) {
        printf("not taught: that looks like %s\n", name_of(answer->label));
    } else if ({{ name }}_teach(&state, row, EXAMPLE_TAUGHT) == EDGEF_OK) {
        printf("taught example %u of %s\n", {{ name }}_examples(&state, EXAMPLE_TAUGHT), name_of(EXAMPLE_TAUGHT));
    }
}

{% endif %}
static int run(void)
{
{% if model.teaching %}
    unsigned current = 0;
{% endif %}
    int unsaved = 0;

    if (!{{ name }}_self_test(&state, row) || {{ name }}_load(&state) != EDGEF_OK) {
        printf("self-test failed\n");
        return 1;
    }
    printf("self-test passed\n");
    restore();
{% if model.regimes %}
    {{ name }}_set_alarm(&state, 256, 3); /* past the limit, three times running */
{% endif %}

    for (int rows = 0; rows < EXAMPLE_ROWS; rows++) {
        edgef_answer answer;
{% if not model.teaching and not model.regimes %}
        int label;
{% endif %}

        while (!next_row()) {
        }
        {{ name }}_step(&answer, &state, row);
{% if model.teaching %}
        if (read_button()) {
            teach(&answer);
            unsaved = 1;
            continue;
        }
        if (unsaved) { /* once for each press, to spare the flash */
            save();
            unsaved = 0;
        }
        if (answer.unfamiliar) {
            printf("unfamiliar\n");
            continue;
        }
        current = decide(current);
        printf("%s, probability %u/255\n", name_of(current), {{ name }}_probability(&state, current));
{% elif model.regimes %}
        if (read_button() || learning) {
            {{ name }}_teach(&state, row, 0);
            unsaved = 1;
            learning = !answer.enough;
            printf("%s\n", learning ? "learning" : "learnt enough");
        } else if (answer.alarm) {
            printf("alarm: input %u is farthest from regime %d\n", (unsigned)answer.farthest, answer.active);
        } else {
            printf("normal, regime %d\n", answer.active);
        }
        if (unsaved && !learning) {
            save();
            unsaved = 0;
        }
{% else %}
        printf("%s, confidence %d/255, concept %d\n", name_of(answer.label), answer.confidence, answer.active);

        label = read_label();
        if (label >= 0) {
            {{ name }}_feedback(&state, row, (unsigned)label, 0);
            unsaved = 1;
        }
{% endif %}
    }
    if (unsaved) {
        save();
    }
    return 0;
}

{% include "entry.c" %}
