/* What differs between chips and compilers. No part of the API. */
#ifndef EDGEFOURIER_CHIP_H
#define EDGEFOURIER_CHIP_H

#include <stdint.h>

/* An AVR's pointers reach only the first 64 KB of flash. The linker puts these sections there, ahead of other data. */
#if defined(__AVR__)
#include <avr/pgmspace.h>
#define SECTION_OF(line) __attribute__((section(".progmem.gcc_edgefourier" #line)))
#define OWN_SECTION(line) SECTION_OF(line)
#define IN_FLASH OWN_SECTION(__LINE__)
#define READ_FLASH(pointer) pgm_read_byte(pointer)
#elif defined(ESP8266) || defined(ARDUINO_ARCH_ESP8266)
#include <pgmspace.h>
#define IN_FLASH PROGMEM
#define READ_FLASH(pointer) pgm_read_byte(pointer)
#else
#define IN_FLASH
#define READ_FLASH(pointer) (*(pointer))
#endif

#ifdef __AVR__
#define EIGHT_BITS 1
#else
#define EIGHT_BITS 0
#endif

/* A computer's compiler makes vector instructions of a loop that counts up. */
#if defined(__SSE2__) || defined(_M_X64) || defined(__aarch64__) || defined(_M_ARM64)
#define VECTORS 1
#else
#define VECTORS 0
#endif

/* avr-gcc's peephole for `while (n--)` misjudges its branch's reach, so that a loop of just the wrong length fails to
 * link. A compiled model's constants can give a loop any length. */
#if defined(__AVR__) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-peephole")
#endif

/* Several large models could still pass that limit. */
#if defined(__AVR__) && FLASHEND > 0xFFFF
#define IS_IN_REACH(table) (__extension__ pgm_get_far_address(table) + sizeof(table) <= 0xFFFFul)
#else
#define IS_IN_REACH(table) 1
#endif

/* OWN_FRAME is for a helper that, inlined, would make the code larger, a loop slower or the stack deeper. COPIED is for
 * one whose callers should each have their own, since firmware links only one or they pass it constants. */
#ifdef __GNUC__
#define OWN_FRAME __attribute__((noinline))
#define COPIED __attribute__((always_inline)) inline
#else
#define OWN_FRAME
#define COPIED inline
#endif

/* C99 allows reading a union through its other member. */
typedef union {
    float number;
    uint32_t bits;
} float_bits;

#endif
