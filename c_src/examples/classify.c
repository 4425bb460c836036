/* Run a model file over a CSV log, as a device would: classify MODEL.efp [LOG.csv]
 *
 * The log is comma-separated UTF-8 with a header, and comes from standard input if it is not named. Columns are
 * matched to the model's inputs by name; a model stripped of its names takes them in order. Each row is predicted,
 * observed and, if it has a label, fed back. A fault in the input stops the program with status 2.
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "edgefourier.h"

enum { MAX_MODEL = 1 << 18, MAX_RECORD = 1 << 20, MAX_CELLS = 1 << 15, MAX_INPUTS = 8192, ABSENT = -1 };

typedef struct {
    FILE *file;
    const char *name;
    unsigned long line; /* where the current record ends */
    int count;          /* of its cells */
    char *cells[MAX_CELLS];
    char text[MAX_RECORD];
} csv_reader;

static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("classify: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail("cannot open %s: %s", path, strerror(errno));
    }
    return file;
}

/* ---- CSV ---- */

static int next_is(FILE *file, int wanted)
{
    int c = getc(file);
    if (c != wanted) {
        ungetc(c, file);
    }
    return c == wanted;
}

/* Read a cell, less its quotes and outer spaces, to `*next`. Return what ended it: a comma, a line end or EOF. */
static int read_cell(csv_reader *csv, char **next)
{
    char *start = *next, *end = start;
    int quoted = 0, c;

    while ((c = getc(csv->file)) != EOF && (quoted || (c != ',' && c != '\n' && c != '\r'))) {
        if (c == '\0' || end >= csv->text + MAX_RECORD - MAX_CELLS) {
            fail("%s, line %lu: this is not a line of UTF-8 text, or is too long", csv->name, csv->line);
        }
        if (c == '"' && (quoted ? !next_is(csv->file, '"') : end == start)) {
            quoted = !quoted;
        } else if (end != start || !isspace(c)) {
            csv->line += c == '\n';
            *end++ = (char)c;
        }
        if (csv->line == 1 && end == csv->text + 3 && memcmp(csv->text, "\xEF\xBB\xBF", 3) == 0) {
            end = start; /* a byte-order mark */
        }
    }
    if (ferror(csv->file)) {
        fail("cannot read %s: %s", csv->name, strerror(errno));
    }
    if (quoted) {
        fail("%s, line %lu: a quote is never closed", csv->name, csv->line);
    }
    while (end != start && isspace((unsigned char)end[-1])) {
        end--;
    }
    *end = '\0';
    *next = end + 1;
    return c;
}

/* Read the next record in which some cell is not empty. Return zero at the end of the file. */
static int read_record(csv_reader *csv)
{
    for (;;) {
        char *next = csv->text;
        int ending = ',';

        csv->line++;
        for (csv->count = 0; ending == ','; csv->count++) {
            if (csv->count == MAX_CELLS) {
                fail("%s, line %lu: more than %d cells", csv->name, csv->line, MAX_CELLS);
            }
            csv->cells[csv->count] = next;
            ending = read_cell(csv, &next);
        }
        if (ending == '\r') {
            next_is(csv->file, '\n');
        }
        if (next != csv->text + csv->count) {
            return 1;
        }
        if (ending == EOF) {
            return 0;
        }
    }
}

static void print_cell(const char *text)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";

    fputs(quote, stdout);
    for (; *text; text++) {
        if (*text == '"') {
            putchar('"');
        }
        putchar(*text);
    }
    fputs(quote, stdout);
}

/* ---- Cells to numbers ---- */

static int same_but_for_case(const char *a, const char *b)
{
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++) {
        b++;
    }
    return *a == *b;
}

static int is_missing(const char *cell)
{
    return !*cell || !strcmp(cell, "?") || !strcmp(cell, "NA") || !strcmp(cell, "#N/A") ||
           same_but_for_case(cell, "n/a") || same_but_for_case(cell, "nan") || same_but_for_case(cell, "null");
}

static int parse_number(double *number, const char *cell)
{
    char *end;
    *number = strtod(cell, &end);
    return end != cell && !*end && !strpbrk(cell, "xX");
}

/* The number of a column's category or class: the one spelt so, else the only one of equal value (1 for 1.0). */
static int find_entry(const edgef *ef, unsigned column, const char *cell)
{
    int equal = ABSENT, equals = 0;
    double value, other;
    const char *name;

    for (int i = 0; (name = edgef_name(ef, column, 1u + (unsigned)i)) != NULL; i++) {
        if (!strcmp(name, cell)) {
            return i;
        }
        if (parse_number(&value, cell) && parse_number(&other, name) && value == other && fabs(value) < 1e15) {
            equal = i;
            equals++;
        }
    }
    return equals == 1 ? equal : ABSENT;
}

static float read_input(const edgef *ef, unsigned input, const csv_reader *csv, int position)
{
    double number;

    if (position == ABSENT || is_missing(csv->cells[position])) {
        return NAN;
    }
    if (edgef_name(ef, input, 1)) {
        int category = find_entry(ef, input, csv->cells[position]);
        return category == ABSENT ? NAN : (float)category;
    }
    if (!parse_number(&number, csv->cells[position])) {
        fail("%s, line %lu, column %d: '%s' is not a number", csv->name, csv->line, position + 1, csv->cells[position]);
    }
    return (float)number;
}

/* ---- Columns to inputs ---- */

/* The header's cell with this name, else the one that has it in another letter case. */
static int find_column(const csv_reader *header, const char *name)
{
    int found = ABSENT;

    for (int exact = 1; name && *name && exact >= 0 && found == ABSENT; exact--) {
        for (int i = 0; i < header->count; i++) {
            if (exact ? !strcmp(header->cells[i], name) : same_but_for_case(header->cells[i], name)) {
                if (found != ABSENT) {
                    fail("%s has two columns named '%s'; rename one", header->name, name);
                }
                found = i;
            }
        }
    }
    return found;
}

/* Find each input's column, and return the label's. An input with no name beside named ones is one not used. */
static int match_columns(int *positions, int inputs, const edgef *ef, const csv_reader *header)
{
    int named = 0;
    double number;

    for (int i = 0; i < inputs; i++) {
        const char *name = edgef_name(ef, (unsigned)i, 0);
        positions[i] = find_column(header, name);
        if (name && positions[i] == ABSENT) {
            fail("%s has no column '%s', which the model needs; columns must be named and separated by commas",
                 header->name, name);
        }
        named += name != NULL;
    }
    if (named) {
        return find_column(header, edgef_name(ef, EDGEF_LABEL, 0));
    }
    if (header->count != inputs && header->count != inputs + 1) {
        fail("%s has %d columns, but the model names no inputs; give its %d in order, and then the label if any",
             header->name, header->count, inputs);
    }
    for (int i = 0; i < inputs; i++) {
        if (parse_number(&number, header->cells[i])) {
            fail("%s starts with data; add a header line", header->name);
        }
        positions[i] = i;
    }
    return header->count > inputs ? inputs : ABSENT;
}

/* ---- The runtime ---- */

static void load_model(edgef *ef, edgef_info *info, const char *path)
{
    static uint8_t model[MAX_MODEL];
    static uint8_t ram[MAX_MODEL];
    FILE *file = open_file(path);
    size_t size = fread(model, 1, sizeof model, file);
    edgef_status status = edgef_check(info, model, size);

    fclose(file);
    if (status == EDGEF_OK && info->window) {
        fail("%s takes raw samples, and this reads only rows; use `edgefourier predict`", path);
    }
    if (status == EDGEF_OK) {
        status = edgef_load(ef, ram, sizeof ram, model, size, EDGEF_ANY_SCHEMA);
    }
    if (status != EDGEF_OK) {
        fail("%s %s", path,
             status == EDGEF_ERR_VERSION   ? "has a format that this runtime does not know; build a newer one"
             : status == EDGEF_ERR_PART    ? "needs a part that this runtime lacks; build a newer one"
             : status == EDGEF_ERR_DAMAGED ? "is damaged or cut short; copy it again"
                                           : "is not an edgefourier model");
    }
}

int main(int argc, char **argv)
{
    static csv_reader csv;
    static float row[MAX_INPUTS];
    static int positions[MAX_INPUTS];
    edgef ef;
    edgef_info info;
    int columns, label_position, judges, warned = 0;

    if (argc != 2 && argc != 3) {
        fail("usage: classify MODEL.efp [LOG.csv]");
    }
    load_model(&ef, &info, argv[1]);
    csv.name = argc == 3 ? argv[2] : "standard input";
    csv.file = argc == 3 ? open_file(argv[2]) : stdin;
    if (!read_record(&csv)) {
        fail("%s is empty", csv.name);
    }
    columns = csv.count;
    label_position = match_columns(positions, info.inputs, &ef, &csv);

    judges = (info.parts & (EDGEF_PART_BOUNDS | EDGEF_PART_TEACH)) != 0;
    puts(judges ? "prediction,confidence,concept,unfamiliar" : "prediction,confidence,concept");
    while (read_record(&csv)) {
        edgef_answer answer;
        const char *name;

        if (csv.count != columns) {
            fail("%s, line %lu: %d cells, where the header has %d", csv.name, csv.line, csv.count, columns);
        }
        for (unsigned i = 0; i < info.inputs; i++) {
            row[i] = read_input(&ef, i, &csv, positions[i]);
        }
        edgef_step(&answer, &ef, row, info.inputs);
        if ((name = edgef_name(&ef, EDGEF_LABEL, 1u + answer.label)) != NULL) {
            print_cell(name);
        } else {
            printf("%d", answer.label);
        }
        printf(",%.3f,%d", answer.confidence / 255.0, answer.active);
        if (judges) {
            printf(",%.4f", (double)answer.distance / (answer.limit ? answer.limit : 1));
        }
        putchar('\n');

        if (label_position != ABSENT && !is_missing(csv.cells[label_position])) {
            int label = find_entry(&ef, EDGEF_LABEL, csv.cells[label_position]);
            if (label != ABSENT) {
                edgef_feedback(&ef, row, info.inputs, (unsigned)label, 0);
            } else if (!warned) {
                fprintf(stderr, "classify: %s, line %lu: '%s' is not a class; such rows are not learnt from\n",
                        csv.name, csv.line, csv.cells[label_position]);
                warned = 1;
            }
        }
    }
    if (fflush(stdout) == EOF || ferror(stdout)) {
        fail("cannot write the answers: %s", strerror(errno));
    }
    return 0;
}
