#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/digits.h"
#include "io/text/text.h"

enum { MOST_SENTINELS = 16 };

typedef struct loader {
    km_reader reader;
    const km_text *text;
    double sentinels[MOST_SENTINELS]; /* the numbers among the words for a missing value */
    int sentinel_count;
} loader;

static bool find_sentinels(loader *load) {
    for (const char *word = load->reader.options->na; word;) {
        km_cell cell = {.begin = word, .end = strchrnul(word, ',')};
        word = *cell.end ? cell.end + 1 : NULL;
        km_classify(&cell, NULL);
        if (!km_is_number(cell.kind))
            continue;
        if (load->sentinel_count == MOST_SENTINELS)
            return KM_IO_FAIL(load->reader.error, "at most %d numbers can mark a missing value",
                              MOST_SENTINELS);
        load->sentinels[load->sentinel_count++] = km_cell_guess(&cell);
    }
    return true;
}

static bool refuse_cell(const loader *load, const km_scanner *row, int64_t column, const char *why,
                        const char *advice) {
    char label[KM_LABEL_CHARS];
    const km_cell *cell = &row->cells[column + load->text->lead];
    return KM_REFUSE(&load->reader, ", line %" PRId64 ", %s: \"%.*s\" %s%s", row->start.line,
                     km_column_label(load->reader.table, column, label), KM_SHOW(cell), why,
                     km_hint(&load->reader, advice));
}

static const char *advice_on_word(const km_scanner *row, const km_cell *cell) {
    if (cell == row->cells && km_is_hashed(cell))
        return "; if the line is a comment, give --comments";
    if (row->filled == 1 && row->dialect.width > 1)
        return "; if it is a note under the table, give --footer";
    return "; if it marks a missing value, give --na and --drop-missing";
}

/* NaN stands for a missing value. */
static bool convert(const loader *load, const km_scanner *row, int64_t column, km_type type,
                    double *value) {
    const km_cell *cell = &row->cells[column + load->text->lead];
    char decimal = load->text->decimal;
    bool missing = cell->kind == KM_CELL_MISSING;
    if (km_number_kind(cell) == KM_CELL_WORD)
        return refuse_cell(load, row, column, "is not a number", advice_on_word(row, cell));
    if (!missing && !km_cell_value(cell, decimal, value))
        return refuse_cell(load, row, column,
                           decimal == '.' ? "is not a number with a decimal point"
                                          : "is not a number with a decimal comma",
                           "; see --decimal");
    for (int i = 0; i < load->sentinel_count && !missing; i++)
        missing = *value == load->sentinels[i];
    if (missing) {
        *value = NAN;
        return load->reader.options->drop_missing ||
               refuse_cell(load, row, column, "is a missing value",
                           "; --drop-missing leaves such rows out");
    }
    if (isinf(*value))
        return refuse_cell(load, row, column, "is not a finite number", "");
    return type == KM_FLOAT64 || !isinf((float)*value) ||
           refuse_cell(load, row, column, "is too large for float32", "");
}

static bool load_row(const loader *load, const km_scanner *row, int64_t i) {
    km_table *table = load->reader.table;
    const km_table_source *source = table->source;
    const km_cell *cells = row->cells + load->text->lead;
    if (i % KM_ROWS_A_BOOKMARK == 0)
        load->text->bookmarks[i / KM_ROWS_A_BOOKMARK] = row->start;
    char other_mark = load->text->decimal == '.' ? ',' : '.';
    for (int64_t j = 0; j < table->d; j++) {
        const km_cell *cell = &cells[source->picks[j]];
        double value = 0;
        bool quick = cell->bare_number && load->sentinel_count == 0 &&
                     (cell->kind == KM_CELL_PLAIN || *cell->mark != other_mark) &&
                     km_quick_value(cell, row->dialect.end, &value);
        if (!quick && !convert(load, row, source->picks[j], table->type, &value))
            return false;
        km_store(table->type, source->values, i * table->d + j, value);
    }
    return !table->weights ||
           convert(load, row, source->weight_pick, KM_FLOAT64, &table->weights[i]);
}

/* The block's rows that belong to this part. */
static bool load_block(const loader *load, int64_t index) {
    const km_table *table = load->reader.table;
    const km_block *block = &load->text->blocks[index];
    int64_t end = table->first_row + table->n;
    if (index + 1 < load->text->block_count && block[1].first_row < end)
        end = block[1].first_row;
    km_scanner row = km_scanner_at(load->text->dialect, block->start);
    bool done = true;
    for (int64_t i = block->first_row; done && i < end && end > table->first_row; i++) {
        if (!km_scan_row(&row) || !km_row_fits(&row))
            done = row.fault ? km_refuse_fault(&load->reader, &row)
                             : KM_REFUSE(&load->reader, " changed while it was read");
        else if (i >= table->first_row)
            done = load_row(load, &row, i - table->first_row);
    }
    km_scanner_free(&row);
    return done;
}

/* The error is that of the first bad block, whichever thread meets it. */
static bool load_blocks(const loader *load) {
    int64_t blocks = load->text->block_count, finished = 0;
    _Atomic int64_t first_bad = blocks;
#pragma omp parallel for schedule(dynamic) num_threads(km_text_threads(&load->reader, blocks))
    for (int64_t index = 0; index < blocks; index++) {
        km_io_error error;
        loader own = *load;
        own.reader.error = &error;
        bool bad = index < atomic_load(&first_bad) && !load_block(&own, index);
#pragma omp critical(km_load_blocks)
        {
            if (bad && index < atomic_load(&first_bad)) {
                atomic_store(&first_bad, index);
                *load->reader.error = error;
            }
            km_reader_progress(&load->reader, blocks + ++finished, 2 * blocks);
        }
    }
    return atomic_load(&first_bad) == blocks;
}

bool km_load_rows(const km_reader *reader, km_text *text) {
    km_table *table = reader->table;
    loader load = {.reader = *reader, .text = text};
    km_part_rows(reader, &table->first_row, &table->n);
    text->bookmarks = malloc((size_t)(table->n / KM_ROWS_A_BOOKMARK + 1) * sizeof(km_cursor));
    if (!text->bookmarks)
        return km_out_of_memory(reader);
    return find_sentinels(&load) && km_allocate_values(reader) && km_allocate_weights(reader) &&
           load_blocks(&load) && (!reader->options->drop_missing || km_drop_missing_rows(reader));
}
