/* The reader of FUZZ_FORMAT. The input's last two bytes choose the options. */
#include <math.h>
#include <string.h>

#include "io/labelled.h"
#include "io/number.h"
#include "io/table.h"
#include "io/text/digits.h"
#include "tests/fuzz/fuzz.h"

#ifndef FUZZ_FORMAT
#define FUZZ_FORMAT KM_FORMAT_TEXT
#endif

static km_table_options options_from(unsigned first, unsigned second) {
    static const char *const columns[] = {"2,1", "a..b", "2-", "b,a,b"};
    static const char *const names[] = {"b", "a"};
    static const km_known_columns known = {names, 2, true, 2};
    km_table_options options = {
        .format = FUZZ_FORMAT,
        .type = first & 1 ? KM_FLOAT32 : 0,
        .drop_missing = first & 2,
        .header = (km_header)((first >> 2 & 3) % 3),
        .delimiter = "\0\0\0\0,; \t"[first >> 4 & 7],
        .weights = first & 128 ? "1" : NULL,
        .decimal = "\0\0.,"[second & 3],
        .columns = second & 4 ? columns[second >> 3 & 3] : NULL,
        .known = (second & 28) == 8 ? &known : NULL,
        .na = second & 32 ? "?,-9" : NULL,
        .skip = second >> 6 == 1,
        .part = second >> 6 == 2,
        .parts = second >> 6 == 2 ? 3 : 0,
    };
    options.comments = options.footer.given = second >> 6 == 3;
    options.footer.lines = options.footer.given;
    return options;
}

static void check_values(const km_table *table) {
    REQUIRE(table->d > 0 && table->n + table->dropped_count <= table->total_rows);
    for (int64_t i = 0; i < table->n; i++)
        for (int64_t j = 0; j < table->d; j++) {
            volatile double value = km_table_at(table, i, j);
            REQUIRE(isfinite(value) || FUZZ_FORMAT != KM_FORMAT_TEXT);
        }
    char place[256];
    if (table->n > 0)
        REQUIRE(*km_table_place(table, table->n - 1, table->d - 1, place, sizeof place));
}

static void write_again(const km_table *table, const char *path, bool in_place) {
    km_io_error error;
    if (!km_labelled_check(table, path, in_place, &error))
        return;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    int32_t *labels = calloc((size_t)table->total_rows, sizeof *labels);
    km_labelled *labelled = km_labelled_begin(table, out, path, in_place, false);
    REQUIRE(labelled && km_labelled_rows(labelled, labels, NULL, table->total_rows));
    km_labelled_free(labelled);
    fclose(out);
    free(labels);
    free(text);
}

/* The reader's own conversion must give the bits of from_chars. */
static void check_first_number(const char *bytes, size_t size) {
    km_cell cell = {.begin = bytes};
    cell.end = km_pass_bare_number(&cell, bytes + size, ',');
    double quick = 0, careful = 0;
    if (cell.end && km_quick_value(&cell, bytes + size, &quick))
        REQUIRE(km_scan_double(bytes, cell.end, &careful) == cell.end && quick == careful);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3)
        return 0;
    km_table_options options = options_from(data[size - 2], data[size - 1]);
    options.keeps_sparse = size % 2;
    /* A copy of the exact size, so that ASan sees a read past the end. */
    void *bytes = malloc(size - 2);
    REQUIRE(bytes);
    memcpy(bytes, data, size - 2);
    check_first_number(bytes, size - 2);
    km_table table;
    km_io_error error = {"", 0};
    if (km_table_parse(&table, "input", bytes, size - 2, &options, &error)) {
        check_values(&table);
        write_again(&table, "out.csv", false);
        write_again(&table, "out.xlsx", false);
        write_again(&table, "input", true);
        km_table_free(&table);
    } else {
        REQUIRE(*error.message && !strchr(error.message, '\n') && error.system_code == 0);
    }
    free(bytes);
    return 0;
}
