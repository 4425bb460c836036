/* The edgefourier runtime, for models that it reads from their bytes. This is the only file to compile. MIT licence. */
#include "edgefourier.h"

#if EDGEF_TABLES
#define COMPILED 0
#include "edgefourier/runtime.inc"

#include "edgefourier/load.inc"
#endif
