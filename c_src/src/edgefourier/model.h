/* How the runtime reads a model: through its handle or, if it is compiled, as constants. No part of the API.
 *
 * A compiled model defines a FIXED_ macro for each count and setting, an array for its weights, its names and each
 * section, and a struct that takes the handle's place. The compiler then drops the mechanisms that the model lacks.
 */

/* Offsets in a model, up to the end of the header's fields. */
enum {
    AT_VERSION = 5, /* in a saved state too */
    AT_HEADER_BIN = 6,
    AT_SCHEMA = 9,
    AT_INPUTS = 13,
    AT_TERM_COUNT = 15,
    AT_CORRECTED = 17,
    AT_CLASSES = 19,
    AT_CONCEPTS = 20,
    AT_START = 21,
    AT_GATED = 22,
    AT_PENALTY_CAP = 23,
    AT_LOSS_CAP = 24,
    AT_MEMORY_CAP = 25,
    AT_MEMORY_BONUS = 26,
    AT_HORIZON = 27,
    AT_SCORE_SHIFT = 28, /* from here to the patience, all are shifts */
    AT_GATE_SHIFT,
    AT_STEP_SHIFT,
    AT_DECAY_SHIFT,
    AT_MEMORY_DECAY_SHIFT,
    AT_LEVEL_STEP_SHIFT,
    AT_LEVEL_SHIFT,
    AT_PATIENCE,
    AT_PARTS = AT_PATIENCE + 2 /* where the header ends, unless the model has parts */
};
enum { FRAME_BYTES = 3 }; /* before a section: a marker or a tag, and its length */
enum { MAX_SHIFT = 31 };
enum { INVALID = -EDGEF_ERR_FORMAT, SWITCHED_OFF = -EDGEF_ERR_PART }; /* in place of a size */

/* Tables are read a byte at a time, so at any alignment. */
#define U8(pointer) ((unsigned)READ_BYTE(pointer))
#define I8(pointer) ((int8_t)READ_BYTE(pointer))
#define U16(pointer) (U8(pointer) * 256u + U8((pointer) + 1))
#define U32(at) ((((uint32_t)U8(at) << 8 | U8((at) + 1)) << 8 | U8((at) + 2)) << 8 | U8((at) + 3))
#define END_OF(section) ((section) + U16((section) - 2))

#if COMPILED

#define EDGEF_API static
#define BY_FORM(tables, compiled) compiled

/* At a constant place, the compiler knows the byte. It cannot see that through a chip's own way of reading flash. */
#ifdef __GNUC__
#define READ_BYTE(pointer) ((uint8_t)(__builtin_constant_p(*(pointer)) ? *(pointer) : READ_FLASH(pointer)))
#else
#define READ_BYTE(pointer) READ_FLASH(pointer)
#endif

#define SETTING(ef, name) ((void)(ef), FIXED_##name)
#define COUNT(ef, field, name) (sizeof(ef) ? FIXED_##name : 0u) /* `ef` still counts as used */
#define IDENTITY(ef) ((void)(ef), FIXED_IDENTITY)
#define WEIGHTS(ef) ((void)(ef), fixed_weights)
#define NAMES(ef) ((void)(ef), fixed_names + FRAME_BYTES)
#define SCORES(ef) ((ef)->words + FIXED_WORDS)
#define VALUES(ef) ((ef)->values)
#define HAS(ef, part) ((void)(ef), 1)
#define SECTION(ef, part) ((void)(ef), fixed_##part##_section + FRAME_BYTES)
#define PART_RAM(ef, part) ((void *)(uintptr_t)(ef)->part) /* as writable as it is behind a pointer */

#else

#define EDGEF_API
#define BY_FORM(tables, compiled) tables

#ifdef EDGEF_READ_BYTE
#define READ_BYTE(pointer) EDGEF_READ_BYTE(pointer)
#else
#define READ_BYTE(pointer) READ_FLASH(pointer)
#endif

#define SETTING(ef, name) U8((ef)->model + AT_##name)
#define COUNT(ef, field, name) ((ef)->field)
#define IDENTITY(ef) identity_of((ef)->model)
#define WEIGHTS(ef) ((ef)->weights)
#define NAMES(ef) (END_OF((ef)->weights) + FRAME_BYTES)
#define SCORES(ef) ((ef)->scores)
#define VALUES(ef) ((int8_t *)((ef)->scores + (ef)->classes))
#define HAS(ef, part) ((ef)->part.section != NULL)
#define SECTION(ef, part) ((ef)->part.section)
#define PART_RAM(ef, part) ((ef)->part.ram)

static uint32_t identity_of(const uint8_t *model);

#endif

#define INPUTS(ef) COUNT(ef, inputs, INPUTS)
#define TERMS(ef) COUNT(ef, terms, TERMS)
#define CORRECTED_TERMS(ef) COUNT(ef, corrected, CORRECTED_TERMS)
#define PATIENCE(ef) COUNT(ef, patience, PATIENCE)
#define CLASSES(ef) COUNT(ef, classes, CLASSES)
#define CONCEPTS(ef) COUNT(ef, concepts, CONCEPTS)
#define FIRST_CLASS(ef) COUNT(ef, first, FIRST_CLASS)
#define CONCEPT_BYTES(ef) COUNT(ef, concept_bytes, CONCEPT_BYTES)

/* For a short cut that pays only where its test costs nothing. */
#define IS_KNOWN(test) (COMPILED && (test))

/* With constants, straight lines pay on a 32-bit chip. On an 8-bit one they would only take more flash. */
#if EIGHT_BITS
#define FOLDED BY_FORM(, OWN_FRAME)
#else
#define FOLDED BY_FORM(, COPIED)
#endif
#if COMPILED && !EIGHT_BITS && defined(__GNUC__) && __GNUC__ >= 8 && defined(__OPTIMIZE__) && FIXED_CORRECTED_TERMS <= 16
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define UNROLLED
#endif
