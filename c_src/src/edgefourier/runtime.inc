/* All that runs a loaded model. formats/SPEC.md defines every byte and every operation.
 *
 * edgefourier.c includes this to run any model from its bytes. A compiled model includes it too, unedited, with
 * COMPILED set to 1 and its own counts and settings as constants: see model.h.
 *
 * It is shaped for the smallest cores: most loops count down, and the innermost test at their end. Measure a change
 * with tools/benchmarks/chips.py.
 */
#include "chip.h"
#include "model.h"

#include "arithmetic.inc"
#include "envelope.inc"
#include "terms.inc"
#include "core.inc"
#include "parts.inc"

#include "calls.inc"
#include "ask.inc"
#include "state.inc"
#include "old_formats.inc"
#include "store.inc"
