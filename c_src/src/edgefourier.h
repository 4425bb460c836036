/* edgefourier: a classifier that follows recurring concepts. MIT licence.
 *
 *     edgef_load(&ef, ram, sizeof ram, model, size, schema);   once
 *
 *     edgef_step(&answer, &ef, row, n);                        for each row, in time order
 *     edgef_feedback(&ef, row, n, label, age);                 if and when its true label arrives
 *
 * A row is one float for each input of the log that the model was packed from, in the log's order and units. A
 * category is its number; a missing value or an unknown category is a NaN. Floats are only ever read as bits. A model
 * that was packed with a window makes its own rows, with edgef_push and edgef_features.
 *
 * Nothing here allocates, recurses or has global state. Calls on one `edgef` must not overlap, except as edgef_push
 * says; separate handles are independent and may share a model. Pointers must be valid and not null. A call that
 * returns an error has changed neither the handle nor anything that it has learnt.
 *
 * On AVR a model is read from program memory, within the first 64 KB, and on an ESP8266 it may be in flash. Define
 * EDGEF_READ_BYTE(pointer) when compiling the runtime to read it some other way.
 */
#ifndef EDGEFOURIER_H
#define EDGEFOURIER_H

#include <stddef.h>
#include <stdint.h>

#include "edgefourier_config.h"

#define EDGEF_VERSION "0.3.0" /* of this library */
#define EDGEF_NEWEST_FORMAT 3 /* it reads models and saved states of every format up to this one */

#define EDGEF_ANY_SCHEMA UINT32_C(0)    /* for edgef_load */
#define EDGEF_NO_CONCEPT 255u           /* for edgef_pin */
#define EDGEF_ALL_CONCEPTS 255u         /* for edgef_forget_concept */
#define EDGEF_ALL_CLASSES 255u          /* for edgef_forget */
#define EDGEF_MAX_EXAMPLES 65535u       /* of one class, for edgef_teach */
#define EDGEF_NO_INPUT 0xFFFFu          /* in an answer */
#define EDGEF_MAX_EAGERNESS 5           /* for edgef_set_eagerness */
#define EDGEF_LABEL 0xFFFFu             /* for edgef_name */
#define EDGEF_CHANNEL 0x2000u           /* for edgef_name: channel c is column EDGEF_CHANNEL + c */
#define EDGEF_MISSING (-2147483647 - 1) /* for edgef_from_integers */

/* The parts of a model, and of a saved state. Each but the core has a switch in edgefourier_config.h. */
#define EDGEF_PART_SIGNAL 1u  /* rows from raw samples */
#define EDGEF_PART_TEACH 2u   /* classes from examples */
#define EDGEF_PART_EVENTS 4u  /* firing once for each event */
#define EDGEF_PART_REGIMES 8u /* the regimes of normal running */
#define EDGEF_PART_BOUNDS 16u /* telling an input that is unlike the log's, and alarms */
#define EDGEF_PART_POOL 32u   /* concepts of the device's own */
#define EDGEF_PART_CORE 128u  /* the concepts, and what feedback teaches them */

/* Whether an answer says how unfamiliar its row is. Without that it lacks the fields, so firmware cannot ask in vain. */
#if EDGEF_BOUNDS || EDGEF_TEACH || EDGEF_REGIMES
#define EDGEF_UNFAMILIAR 1
#else
#define EDGEF_UNFAMILIAR 0
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    EDGEF_OK = 0,
    EDGEF_ERR_FORMAT = 1,     /* not a model (or saved state), or one that breaks the format's rules */
    EDGEF_ERR_VERSION = 2,    /* written in a format that this runtime does not know */
    EDGEF_ERR_DAMAGED = 3,    /* cut short, or the checksum does not match */
    EDGEF_ERR_FOREIGN = 4,    /* a model for other inputs or classes, or a state saved under another model */
    EDGEF_ERR_SPACE = 5,      /* the buffer is too small */
    EDGEF_ERR_ARGUMENT = 6,   /* a wrong number of inputs, or no such class or concept */
    EDGEF_ERR_PART = 7,       /* the model needs a part that is switched off, or the call a part that the model lacks */
    EDGEF_ERR_WINDOW = 8,     /* no whole window of samples is at hand: see edgef_features */
    EDGEF_ERR_UNFAMILIAR = 9, /* the row is unlike every class of a teachable model, so nothing was learnt */
    EDGEF_ERR_STORE = 10,     /* the firmware's own read or write failed */
    EDGEF_PARTIAL = 11        /* no error: some of a saved state was restored, and edgef_dropped says what was not */
} edgef_status;

typedef struct {
    uint32_t identity;     /* checksum of all that is executed; names are left out */
    uint32_t schema;       /* fingerprint of how inputs, categories and classes are numbered */
    uint32_t axes;         /* fingerprint: examples and regimes carry over between models that share it. 0 if it has neither */
    uint32_t ram_bytes;    /* exactly what edgef_load needs */
    uint32_t saved_bytes;  /* exactly what edgef_save writes */
    uint16_t inputs;       /* floats in a row */
    uint16_t window;       /* instants in a window; this and the next two are 0 if the model has none */
    uint16_t hop;          /* instants from one window to the next */
    uint8_t channels;      /* samples in an instant */
    uint8_t classes;       /* the log's */
    uint8_t spare_classes; /* numbered after those, and never answered until they are taught */
    uint8_t concepts;      /* the stored ones */
    uint8_t places;        /* for concepts of the device's own, which are numbered after those */
    uint8_t parts;         /* those that it has beside the core: a sum of EDGEF_PART_ values */
} edgef_info;

/* A field that belongs to a part is 0 without that part. */
typedef struct {
    uint8_t label;      /* the class's number */
    uint8_t confidence; /* its estimated probability, where 255 is 1 */
    uint8_t active;     /* the concept that answered; from `concepts` to `concepts + places`, one of the device's own */
#if EDGEF_UNFAMILIAR    /* `export --unfamiliar` turns it on, as does a model that is teachable or has regimes */
    uint8_t unfamiliar; /* 1 if the row is unlike anything in the log or taught since: its distance is past the limit */
    uint32_t distance;  /* from what is familiar. Only distance / limit means the same on every row and model */
    uint16_t limit;
    uint16_t farthest;  /* the input that is farthest out, or EDGEF_NO_INPUT if no single one is to blame */
    uint8_t alarm;      /* 1 if enough rows on end were far enough out: see edgef_set_alarm */
    uint8_t enough;     /* 1 if a model with regimes has been taught enough: lately few rows came as a surprise */
#endif
#if EDGEF_EVENTS
    uint16_t motion;    /* how much an event model's window moves. At 0 it is still, and nothing fires */
    uint8_t event;      /* 1 on the one step at which an event of the class `label` fires, else 0 */
#endif
} edgef_answer;

/* Within a handle: where a part is. */
typedef struct {
    const uint8_t *section; /* within the model, or NULL if that lacks the part */
    void *ram;              /* within the caller's buffer */
} edgef_part;

/* A loaded model. On a 32-bit chip it takes 32 bytes, and 8 for each part that is on. The fields are private. */
typedef struct {
    const uint8_t *model;   /* the caller's bytes */
    const uint8_t *weights; /* within them */
    int16_t *words;         /* within the caller's buffer: all that the core has learnt */
    int16_t *scores;        /* after those, scratch: a score for each class, then a byte for each term's value */
    uint16_t inputs;        /* this and the next five come from the model's header */
    uint16_t terms;
    uint16_t corrected;     /* how many of the first terms have a correction */
    uint16_t patience;
    uint8_t classes;
    uint8_t concepts;
    uint8_t first;          /* the first class with weights: 1 if there are two classes, else 0 */
    uint8_t dropped;        /* for edgef_dropped */
    uint16_t concept_bytes; /* of weights for each concept */
#if EDGEF_SIGNAL
    edgef_part signal;
#endif
#if EDGEF_TEACH
    edgef_part teach;
#endif
#if EDGEF_EVENTS
    edgef_part events;
#endif
#if EDGEF_REGIMES
    edgef_part regimes;
#endif
#if EDGEF_BOUNDS
    edgef_part bounds;
#endif
#if EDGEF_POOL
    edgef_part pool;
#endif
} edgef;

/* ---- Loading ---- */

/* Validate a whole model, at any alignment, and describe it. `size` is the file's exact length. After an error `*info`
 * means nothing, except that after EDGEF_ERR_PART `info->parts` is set. */
edgef_status edgef_check(edgef_info *info, const uint8_t *model, size_t size);

/* Validate a model and start all its parts afresh, in one buffer of any type and alignment. The model and `ram` stay
 * the caller's, and must stay in place and untouched while `ef` is in use. Unless `schema` is EDGEF_ANY_SCHEMA, a model
 * with another fingerprint is refused.
 *
 * To swap models, call this again with the same handle and RAM: if the new model is refused, the old one goes on. */
edgef_status edgef_load(edgef *ef, void *ram, size_t ram_bytes, const uint8_t *model, size_t size, uint32_t schema);

/* A name as the user wrote it (UTF-8, NUL-terminated, inside the model, so in program memory on AVR), or NULL if
 * the model does not hold it. `column` is an input's number or EDGEF_LABEL. Entry 0 is the column's own name, and
 * entry 1 + i is its category or class i. */
const char *edgef_name(const edgef *ef, unsigned column, unsigned entry);

/* ---- Answering ---- */

/* Classify a row and then take it as evidence: edgef_predict and edgef_observe, in little more time than the first. */
edgef_status edgef_step(edgef_answer *answer, edgef *ef, const float *row, size_t inputs);

/* Classify a row. Only scratch RAM is written, so no later answer depends on this call. */
edgef_status edgef_predict(edgef_answer *answer, const edgef *ef, const float *row, size_t inputs);

/* Take a row as evidence of what is going on, without its label. Call it once for each row, in order, after the
 * row's prediction and before its feedback. It is also the clock by which labels become overdue: without it, what
 * they taught is never set aside. A teachable model passes over an unfamiliar row, here and in edgef_feedback.
 * Every row still counts towards an alarm or an event, but only edgef_step tells of the event. */
edgef_status edgef_observe(edgef *ef, const float *row, size_t inputs);

/* Any class's estimated probability, where 255 is 1, or 0 if there is no such class. Call it straight after
 * edgef_step or edgef_predict: the next call that takes a row overwrites what it reads. */
unsigned edgef_probability(const edgef *ef, unsigned label);

/* The same more finely, as -log2 of the probability, where 256 is one bit; 32,767 if there is no such class. */
unsigned edgef_loss(const edgef *ef, unsigned label);

/* Make a row from integer readings in the log's own units, with no floating-point code. Each becomes the float that
 * the same number in the log became (the nearest, ties to even), and EDGEF_MISSING becomes a NaN. */
void edgef_from_integers(float *row, const int32_t *readings, size_t inputs);

#if EDGEF_BOUNDS

/* Raise an answer's `alarm` once `rows` on end have a distance above `level` / 256 of the limit. After loading they are
 * 256 and 1, and no saved state holds them. A lower level is more sensitive. Neither may be 0.
 *
 * It gives EDGEF_ERR_PART if the model has no bounds: it is of format 1 or 2, or its budgets left no room. Bounds change
 * no answer's label, and stop no learning. */
edgef_status edgef_set_alarm(edgef *ef, uint16_t level, uint16_t rows);

#endif

/* ---- Adapting ---- */

/* Learn from a row's true label, at any later time: rescore every concept, switch if one leads, and adjust the
 * correction. `age` is how many rows have come since that one: 0 for the latest, UINT16_MAX if many or unknown. A spare
 * class takes no feedback.
 *
 * Labels are believed only once they have named two classes, and for as long as they keep coming. Until then they teach
 * nothing, and whenever they are overdue the stored model answers. See docs/adapting.md. */
edgef_status edgef_feedback(edgef *ef, const float *row, size_t inputs, unsigned label, uint16_t age);

/* Hold a concept that the firmware knows to be in force, stored or the device's own. It goes on learning.
 * EDGEF_NO_CONCEPT lets switching go on. */
edgef_status edgef_pin(edgef *ef, unsigned concept_number);

/* Drop the correction, then learn a new one (nonzero, as after loading) or none (zero). Switching goes on. With zero,
 * concepts of the device's own stay in RAM, but neither learn nor answer unless one is pinned. */
void edgef_correct(edgef *ef, int enabled);

/* 32 for each concept that the device has kept, and about 2 for each mistake that what it is learning now has lately
 * saved. From 32, it has met something that no stored concept covers: its state is worth saving, and merging. */
unsigned edgef_novelty(const edgef *ef);

#if EDGEF_POOL

/* How many labels a concept of the device's own has learnt from, once it is kept. 0 for any other number. */
unsigned edgef_kept(const edgef *ef, unsigned concept_number);

/* Empty the place of one such concept, or of EDGEF_ALL_CONCEPTS, and let go of any pin on it. */
edgef_status edgef_forget_concept(edgef *ef, unsigned concept_number);

#endif

/* What edgef_ask keeps: 20 bytes. The fields are private. It settles within a few dozen labels, so it is not saved. */
typedef struct {
    uint32_t every;  /* rows for each label */
    uint32_t credit; /* rows that have not been spent on one */
    uint32_t phase;  /* towards the next tick */
    uint32_t waited; /* ticks since the latest label */
    uint32_t doubt;  /* a lead below this, for each of those ticks, is doubtful */
} edgef_asker;

/* Start afresh, asking for at most one label in `rows`, on average. With 0 it never asks. */
void edgef_ask_every(edgef_asker *asker, uint16_t rows);

/* Nonzero if the latest row is worth a person's label. Call it once for each row, straight after a step or a prediction.
 *
 * It asks where the best class leads by least or, if only labels can switch the model's concepts, where the nearest
 * rival concept disagrees most. The longer it has waited, the less that takes. It saves up to eight unspent labels, and
 * never lets more than three times `rows` go by, since a model can be sure and wrong. */
int edgef_ask(edgef_asker *asker, const edgef *ef);

/* ---- Saving ---- */

/* Write all that the device has learnt, and no row, as edgef_info.saved_bytes bytes of RAM that mean the same on
 * any chip. */
edgef_status edgef_save(uint8_t *saved, size_t capacity, const edgef *ef);

/* Go on from a saved state, which is in RAM, and must be whole. Each part takes what it saved if that still fits: the
 * core under a model of the same identity, and examples under one with the same axes, as `pack --like` keeps them.
 * If only some do, the result is EDGEF_PARTIAL, and the others are left as they were.
 *
 * The state holds what edgef_pin and edgef_correct had set when it was saved, and that replaces what they have set
 * since. So restore first, and then call them. */
edgef_status edgef_restore(edgef *ef, const uint8_t *saved, size_t size);

/* What the latest state to be restored held in vain: a sum of EDGEF_PART_ values, and 0 if it was taken whole. */
unsigned edgef_dropped(const edgef *ef);

/* Two slots of lasting memory, numbered 0 and 1, such as two flash sectors, halves of an EEPROM or files. Saves go to
 * each in turn, so a power cut loses at most the one under way. Both functions return 0 for success. */
typedef struct {
    /* Fill `bytes` from a slot. Where it has never been written, any bytes will do. */
    int (*read)(void *context, unsigned slot, size_t offset, uint8_t *bytes, size_t size);
    /* Replace a slot's content, after erasing it if need be. The other slot must not be disturbed. */
    int (*write)(void *context, unsigned slot, const uint8_t *bytes, size_t size);
    void *context;       /* passed to both */
    size_t slot_bytes;   /* what a slot can hold. Leave room for a larger model, since slots must not move */
    uint8_t *buffer;     /* scratch, in use only during a call */
    size_t buffer_bytes; /* at least edgef_info.saved_bytes */
} edgef_store;

/* Save to the slot that does not hold the latest whole state. A slot then holds an ordinary saved state. */
edgef_status edgef_store_save(const edgef_store *store, const edgef *ef);

/* edgef_restore from the latest whole state. EDGEF_ERR_FORMAT says that neither slot holds one, as on a new device. */
edgef_status edgef_store_restore(edgef *ef, const edgef_store *store);

/* ---- Raw samples, for a model that was packed with a window ---- */
#if EDGEF_SIGNAL

/* Take one instant: a sample for each channel, in the log's order and at its rate. For a reading that is missing, push
 * that channel's last sample again. Returns nonzero if this instant completes a window.
 *
 * No window is stored: each sample is folded into running totals, in a time that the model bounds. On a single core this
 * may be called from an interrupt, during any call but edgef_load and edgef_restart. It runs from flash, so on an ESP
 * chip pass the samples out of the interrupt through a queue. */
int edgef_push(edgef *ef, const int16_t *samples);

/* Make a row from the window that edgef_push completed. The window lasts until a further slice has been pushed, which
 * is a hop or a part of one (the exported header says how long). Before the first window, or if the call comes or
 * ends too late, it returns EDGEF_ERR_WINDOW, and the row means nothing. */
edgef_status edgef_features(float *row, size_t inputs, edgef *ef);

/* Forget all samples so far, so that no window or event spans a gap. Call it when sampling has paused or overrun. */
void edgef_restart(edgef *ef);

/* Make an instant from readings in the log's units, as the host does, with no floating-point code: scale each, round
 * it, take away its offset and clip it to an int16_t. A NaN leaves its sample as it was, and in format 3 so does a wild reading,
 * four times out of range or more. A log of integers that fit needs no such step; wider ones go through edgef_from_integers
 * first. */
void edgef_from_floats(int16_t *samples, const edgef *ef, const float *readings);

#endif

/* ---- Examples, for a model that was packed with --teachable or --normal ---- */
#if EDGEF_TEACH || EDGEF_REGIMES

/* Take a row as an example of a class, in any order. A class is the mean of its examples, which unlike feedback does
 * not fade. One that has EDGEF_MAX_EXAMPLES takes no more, and gives EDGEF_ERR_SPACE.
 *
 * To vet an example, predict it first: if it is familiar and the label is another, it looks like that other class.
 *
 * A model that was packed with --normal has one class, 0. Its examples become the unit's own regimes, of which an
 * answer's `active` is the nearest. It takes any number, counts them up to 1,023, and learns through no other call. */
edgef_status edgef_teach(edgef *ef, const float *row, size_t inputs, unsigned label);

/* Drop the examples of one class, or of EDGEF_ALL_CLASSES. */
edgef_status edgef_forget(edgef *ef, unsigned label);

/* How many examples a class has; 0 if there is no such class. */
unsigned edgef_examples(const edgef *ef, unsigned label);

#endif

/* ---- Events, for a model that was packed with --background. Step each window in turn, and act on `event` ---- */
#if EDGEF_EVENTS

/* Fire sooner and more often (up to EDGEF_MAX_EAGERNESS), or only when surer (down to its negative). It is 0 after
 * loading, and is not saved. `edgefourier evaluate` shows what each setting does on a log. */
edgef_status edgef_set_eagerness(edgef *ef, int eagerness);

#endif

#ifdef __cplusplus
}
#endif

#endif
