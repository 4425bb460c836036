/* An example for the model "{{ name }}": it prints each event once{{ ", and learns a new one from a few presses of a button" if model.teaching else "" }}.
 * Make it your own: a later export leaves a changed example alone. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "{{ name }}.efp.h"

#define EXAMPLE_ROWS 100 /* windows to answer before stopping */
#define EXAMPLE_EAGERNESS 0 /* up to 5 to fire sooner and more often, and down to -5 to be surer */
{% if model.teaching %}
#define EXAMPLE_TAUGHT ({{ NAME }}_ALL_CLASSES - 1) /* the class that the button teaches: a spare one, if there is any */
{% endif %}

static {{ name }}_state state;
static float row[{{ NAME }}_INPUTS];

{% include "next_row.c" %}

{% if model.teaching %}
/* Return nonzero while the user presses the button, before or during the new gesture. */
static int read_button(void)
{
    return 0;
}

{% include "file_store.c" %}

{% include "event_lesson.c" %}

{% endif %}
static const char *name_of(unsigned label)
{
    return label < {{ NAME }}_CLASSES ? {{ name }}_name(&state, EDGEF_LABEL, 1u + label) : "new class";
}

static int run(void)
{
    if (!{{ name }}_self_test(&state, row) || {{ name }}_load(&state) != EDGEF_OK) {
        printf("self-test failed\n");
        return 1;
    }
    printf("self-test passed\n");
    {{ name }}_set_eagerness(&state, EXAMPLE_EAGERNESS);
{% if model.teaching %}
    restore();
{% endif %}

    for (int rows = 0; rows < EXAMPLE_ROWS; rows++) {
        edgef_answer answer;
{% if model.teaching %}
        int outcome;
{% endif %}

        while (!next_row()) {
        }
        {{ name }}_step(&answer, &state, row);
{% if model.teaching %}
        outcome = listen_for_gesture(&answer, read_button());
        if (outcome == TAUGHT) {
            printf("taught example %u of %s\n", {{ name }}_examples(&state, EXAMPLE_TAUGHT), name_of(EXAMPLE_TAUGHT));
            save();
            {{ name }}_restart(&state); /* sampling has paused */
        } else if (outcome == NOTHING_MOVED) {
            printf("not taught: nothing moved\n");
        } else if (outcome == NOT_LISTENING && answer.event) {
{% else %}
        if (answer.event) {
{% endif %}
            printf("%s\n", name_of(answer.label));
        }
    }
    return 0;
}

{% include "entry.c" %}
