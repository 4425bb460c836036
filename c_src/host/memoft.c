#include "memoft.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const int64_t *pairs;
    int64_t order;
} term;

/* The distinct terms of the parts, and each sum's coefficients on them. Cell `sum x count + t` is term t of a sum. */
typedef struct {
    int64_t count, planes;
    term *terms;
    int64_t *places;      /* for each term of each part, its number in `terms` */
    double *coefficients; /* cells x planes x classes */
    double *energies;     /* cells; 0 for one that is left out */
} table;

static const memoft_spectrum *after(const memoft_spectrum *s) {
    return (const memoft_spectrum *)((const char *)s + s->length);
}

static const int64_t *ends_of(const memoft_spectrum *s) { return (const int64_t *)(s + 1); }

/* Zeroed, and NULL only if memory ran out. */
static void *allocate(int64_t count, size_t size) { return calloc((size_t)count + 1, size); }

static uint64_t hash(term t) {
    uint64_t h = 0;
    for (int64_t i = 0; i < t.order; i++) h = (h ^ h >> 32 ^ (uint64_t)t.pairs[i]) * 0x9E3779B97F4A7C15u;
    return h >> 32;
}

static int same(term a, term b) {
    return a.order == b.order && !memcmp(a.pairs, b.pairs, (size_t)a.order * sizeof *a.pairs);
}

/* Find the distinct terms, by open addressing. Like the next two steps, this returns 0 if memory ran out. */
static int align(table *t, const memoft_spectrum *first, int64_t count) {
    int64_t total = 0, room = 1;
    const memoft_spectrum *part = first;
    t->planes = count > 2 ? 2 : 1;
    for (int64_t p = 0; p < count; p++, part = after(part)) {
        total += part->terms;
        if (part->planes > t->planes) t->planes = part->planes;
    }
    while (room < 2 * total) room *= 2;
    t->terms = allocate(total, sizeof *t->terms);
    t->places = allocate(total + room, sizeof *t->places);
    if (!t->terms || !t->places) return 0;

    int64_t *place = t->places, *slots = t->places + total; /* a slot holds a term's number plus 1 */
    uint64_t mask = (uint64_t)room - 1;
    for (part = first; count--; part = after(part)) {
        const int64_t *ends = ends_of(part), *pairs = ends + part->terms;
        for (int64_t i = 0, start = 0; i < part->terms; start = ends[i++]) {
            term next = {pairs + start, ends[i] - start};
            uint64_t at = hash(next) & mask;
            while (slots[at] && !same(t->terms[slots[at] - 1], next)) at = (at + 1) & mask;
            if (!slots[at]) {
                t->terms[t->count] = next;
                slots[at] = ++t->count;
            }
            *place++ = slots[at] - 1;
        }
    }
    return 1;
}

static void add_multiple(double *__restrict to, double factor, const double *__restrict from, int64_t count) {
    for (int64_t i = 0; i < count; i++) to[i] += factor * from[i];
}

static int add_up(table *t, memoft_job *job, const memoft_spectrum *part, int64_t count, const double *weights,
                  int64_t sums) {
    int64_t classes = job->classes, width = t->planes * classes;
    t->coefficients = allocate(sums * t->count * width, sizeof(double));
    t->energies = allocate(sums * t->count, sizeof(double));
    if (!t->coefficients || !t->energies) return 0;

    const int64_t *place = t->places;
    for (int64_t p = 0; p < count; p++, part = after(part)) {
        const double *from = (const double *)(ends_of(part) + part->terms + part->pairs);
        for (int64_t i = 0; i < part->terms; i++, place++, from += part->planes * classes) {
            int64_t open = t->terms[*place].order < job->max_order ? sums : 1; /* a full term takes no more pairs */
            for (int64_t sum = 0; sum < open; sum++) {
                double re = weights[2 * (sum * count + p)], im = weights[2 * (sum * count + p) + 1];
                double *to = t->coefficients + (sum * t->count + *place) * width;
                add_multiple(to, re, from, part->planes * classes);
                if (t->planes == 2) add_multiple(to + classes, im, from, classes);
                if (part->planes == 2) add_multiple(to, -im, from + classes, classes);
            }
        }
    }
    for (int64_t i = 0; i < t->count; i++) job->evaluations += count * (t->terms[i].order < job->max_order ? sums : 1);
    return 1;
}

static int descending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x < y) - (x > y);
}

/* Leave out the cells that cancelled, and all but the strongest `max_terms`. Of equals, the first are kept. */
static int choose(table *t, const memoft_job *job, int64_t cells) {
    int64_t width = t->planes * job->classes, kept = 0;
    for (int64_t cell = 0; cell < cells; cell++) {
        double energy = 0;
        for (int64_t c = cell * width; c < (cell + 1) * width; c++) energy += t->coefficients[c] * t->coefficients[c];
        t->energies[cell] = energy > job->negligible ? energy : 0;
        kept += energy > job->negligible;
    }
    if (kept <= job->max_terms) return 1;

    double *ranked = allocate(cells, sizeof *ranked);
    if (!ranked) return 0;
    qsort(memcpy(ranked, t->energies, (size_t)cells * sizeof *ranked), (size_t)cells, sizeof *ranked, descending);
    double least = ranked[job->max_terms - 1];
    int64_t ties = 0;
    for (int64_t rank = 0; rank < job->max_terms; rank++) ties += ranked[rank] == least;
    for (int64_t cell = 0; cell < cells; cell++)
        if (t->energies[cell] < least || (t->energies[cell] == least && ties-- <= 0)) t->energies[cell] = 0;
    free(ranked);
    return 1;
}

static memoft_spectrum *lay_out(const table *t, int64_t classes, int64_t sums, int64_t pair) {
    int64_t width = t->planes * classes;
    memoft_spectrum header = {0, 0, 0, t->planes};
    for (int64_t sum = 0, cell = 0; sum < sums; sum++) {
        for (int64_t i = 0; i < t->count; i++, cell++) {
            if (t->energies[cell] == 0) continue;
            header.terms++;
            header.pairs += t->terms[i].order + (sum > 0);
        }
    }
    header.length = (int64_t)sizeof header + 8 * (header.terms * (1 + width) + header.pairs);
    memoft_spectrum *result = malloc((size_t)header.length);
    if (!result) return NULL;

    *result = header;
    int64_t *ends = (int64_t *)(result + 1), *pairs = ends + header.terms, end = 0;
    double *to = (double *)(pairs + header.pairs);
    for (int64_t sum = 0, cell = 0; sum < sums; sum++) {
        for (int64_t i = 0; i < t->count; i++, cell++) {
            if (t->energies[cell] == 0) continue;
            const int64_t *old = t->terms[i].pairs, *stop = old + t->terms[i].order;
            while (old < stop && *old < pair) pairs[end++] = *old++;
            if (sum) pairs[end++] = pair + sum;
            while (old < stop) pairs[end++] = *old++;
            *ends++ = end;
            memcpy(to, t->coefficients + cell * width, (size_t)width * sizeof *to);
            to += width;
        }
    }
    return result;
}

memoft_spectrum *memoft_combine(memoft_job *job, const char *parts, int64_t count, const char *weights, int64_t sums,
                                int64_t pair) {
    const memoft_spectrum *first = (const memoft_spectrum *)parts;
    memoft_spectrum *result = NULL;
    table t = {0, 0, NULL, NULL, NULL, NULL};
    if (align(&t, first, count) && add_up(&t, job, first, count, (const double *)weights, sums) &&
        choose(&t, job, sums * t.count))
        result = lay_out(&t, job->classes, sums, pair);
    free(t.terms);
    free(t.places);
    free(t.coefficients);
    free(t.energies);
    return result;
}

void memoft_free(memoft_spectrum *spectrum) { free(spectrum); }
