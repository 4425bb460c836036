/* Which parts the runtime is built with: 1 or 0. `edgefourier export` switches on those that the models in this folder
 * use. They change the size of an `edgef`, so every file must see the same values. */
#ifndef EDGEF_TABLES
#define EDGEF_TABLES {{ ("tables" in switches) | int }} /* running a model from the bytes of its file; a compiled model does without */
#endif
#ifndef EDGEF_FILTERS
#define EDGEF_FILTERS {{ ("filters" in switches) | int }} /* a front end's filters, which find shapes; a compiled model has its own */
#endif
{% for part in parts %}
#ifndef EDGEF_{{ part.name | upper }}
#define EDGEF_{{ part.name | upper }} {{ (part.name in switches) | int }} /* {{ part.title }}{{ ": every model runs without this" if part.is_skippable else "" }} */
#endif
{% endfor %}
