/* The parts that are switched on. A part called NAME has a section in the model, an `edgef_part` in the handle, and
 *
 *     int32_t check_NAME_part(info, model, section)   validate the section and add to `info`: its RAM, or a negated error
 *     void start_NAME_part(ef)                        set up that RAM
 *
 * Its RAM is whole uint32_t words, and holds no pointer, so that its size is the same on every chip. calls.inc says
 * where it acts on a row. If it learns, it also has a record in the saved state, and
 *
 *     uint32_t owner_of_NAME_record(ef)               a fingerprint of all that gives the record its meaning
 *     size_t size_of_NAME_record(ef)
 *     void write_NAME_record(body, ef)
 *     edgef_status read_NAME_record(ef, record)       take all of it, or nothing
 */
#if EDGEF_SIGNAL
#include "signal.inc"
#define IF_SIGNAL(code) code
#else
#define IF_SIGNAL(code)
#endif

#if EDGEF_BOUNDS || EDGEF_TEACH
#include "bounds.inc"
#endif
#if EDGEF_BOUNDS
#define IF_BOUNDS(code) code
#else
#define IF_BOUNDS(code)
#endif

#if EDGEF_REGIMES
#include "regimes.inc"
#define IF_REGIMES(code) code
#else
#define IF_REGIMES(code)
#endif

#if EDGEF_TEACH
#include "teach.inc"
#define IF_TEACH(code) code
#else
#define IF_TEACH(code)
#endif

#if EDGEF_EVENTS
#include "events.inc"
#define IF_EVENTS(code) code
#else
#define IF_EVENTS(code)
#endif

#if EDGEF_POOL
#include "pool.inc"
#define IF_POOL(code) code
#else
#define IF_POOL(code)
#endif

/* DO(name, tag) for each that learns, in the order of their tags, and for each. */
#define EACH_SAVED_PART(DO) IF_TEACH(DO(teach, EDGEF_PART_TEACH)) IF_REGIMES(DO(regimes, EDGEF_PART_REGIMES)) IF_POOL(DO(pool, EDGEF_PART_POOL))
#define EACH_PART(DO) IF_SIGNAL(DO(signal, EDGEF_PART_SIGNAL)) EACH_SAVED_PART(DO) IF_EVENTS(DO(events, EDGEF_PART_EVENTS)) IF_BOUNDS(DO(bounds, EDGEF_PART_BOUNDS))

/* Whether any reads a row's inputs, and not only its terms. */
#define PARTS_READ_INPUTS (EDGEF_TEACH || EDGEF_REGIMES || EDGEF_BOUNDS)
