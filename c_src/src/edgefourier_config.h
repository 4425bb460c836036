/* Which parts the runtime is built with: 1 or 0. Here it has them all, and `edgefourier export` writes this file with
 * just those that its models need. They change the size of an `edgef`, so every file must see the same values. */
#ifndef EDGEF_TABLES
#define EDGEF_TABLES 1 /* running a model from the bytes of its file; a compiled model does without */
#endif
#ifndef EDGEF_SIGNAL
#define EDGEF_SIGNAL 1 /* rows from raw samples */
#endif
#ifndef EDGEF_FILTERS
#define EDGEF_FILTERS 1 /* a front end's filters, which find shapes; a compiled model has its own */
#endif
#ifndef EDGEF_POOL
#define EDGEF_POOL 1 /* keeping new concepts in RAM; without it, a model that has a pool runs with its correction alone */
#endif
#ifndef EDGEF_TEACH
#define EDGEF_TEACH 1 /* classes from examples */
#endif
#ifndef EDGEF_EVENTS
#define EDGEF_EVENTS 1 /* firing once for each event */
#endif
#ifndef EDGEF_REGIMES
#define EDGEF_REGIMES 1 /* the regimes of normal running */
#endif
#ifndef EDGEF_BOUNDS
#define EDGEF_BOUNDS 1 /* telling an input that is unlike the log's, and alarms; every model runs without this */
#endif
