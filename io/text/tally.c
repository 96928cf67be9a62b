/* The first pass. Threads tally a block each, on the guess that it starts after the first line end
 * past a multiple of the block size. The blocks are then joined in order, and one whose guess fell
 * inside quotes is tallied again from where the block before it really ended. */
#include "io/text/tally.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The fuzzer's inputs are small, so it sets a small one. */
#ifndef KM_BLOCK_BYTES
#define KM_BLOCK_BYTES (1 << 20)
#endif

/* A run of rows: one block, or all those joined so far. */
typedef struct stretch {
    km_cursor begin, end; /* its first row, and the first after it */
    int64_t rows;
    km_passed passed[KM_PASSINGS];
    km_column_tally *tallies;
} stretch;

static stretch empty_stretch(km_cursor at, km_column_tally *tallies, int64_t width) {
    for (int64_t j = 0; j < width; j++)
        tallies[j] = (km_column_tally){.series = {.whole = true, .rising = true, .counting = true}};
    return (stretch){.begin = at, .end = at, .tallies = tallies};
}

static void join_series(km_series *all, const km_series *next) {
    all->whole &= next->whole;
    all->rising &= next->rising;
    all->counting &= next->counting;
    if (next->count == 0)
        return;
    bool started = all->count > 0;
    all->rising &= !started || next->first > all->last;
    all->counting &= !started || next->first == all->last + 1;
    all->first = started ? all->first : next->first;
    all->last = next->last;
    all->least = started && all->least < next->least ? all->least : next->least;
    all->most = started && all->most > next->most ? all->most : next->most;
    all->count += next->count;
    all->sum += next->sum;
    all->squares += next->squares;
}

static void follow(km_series *series, double value) {
    bool whole = value == floor(value);
    uint64_t bits = fabs(value) < 0x1p63 ? (uint64_t)(int64_t)value : 0;
    if (isnan(value))
        series->counting = false;
    else
        join_series(series, &(km_series){1, whole, whole, whole, value, value, value, value, bits,
                                         bits * bits});
}

static void join_unit(km_column_tally *tally, uint32_t unit) {
    tally->units_differ |= tally->unit && unit && tally->unit != unit;
    tally->unit = tally->unit ? tally->unit : unit;
}

static void tally_row(km_column_tally *tallies, const bool *watched, const km_scanner *row) {
    const km_cell *cells = row->cells;
    for (int64_t j = 0, width = row->dialect.width; j < width; j++) {
        km_column_tally *tally = &tallies[j];
        tally->kinds[km_number_kind(&cells[j])]++;
        if (km_cell_unit(&cells[j])) {
            tally->measures++;
            tally->unknown += cells[j].kind == KM_CELL_WORD;
            join_unit(tally, cells[j].unit);
        }
        if ((watched[j] || tally->series.counting) && row->filled > 0)
            follow(&tally->series, km_cell_guess(&cells[j]));
    }
}

/* The rows that start from `start` to before `stop`. False leaves the scanner on a bad one. */
static bool tally_block(const km_text *text, km_scanner *row, km_cursor start, const char *stop,
                        stretch *block) {
    *block = empty_stretch(start, block->tallies, row->dialect.width);
    row->next = start;
    row->stop = stop;
    row->fault = KM_FAULT_NONE;
    memset(row->passed, 0, sizeof row->passed);
    for (; km_scan_row(row); block->rows++) {
        if (!km_row_fits(row))
            return false;
        tally_row(block->tallies, text->watched, row);
    }
    block->end = row->next;
    memcpy(block->passed, row->passed, sizeof row->passed);
    return !row->fault;
}

static void join_tally(km_column_tally *all, const km_column_tally *next) {
    for (int kind = 0; kind < KM_CELL_KINDS; kind++)
        all->kinds[kind] += next->kinds[kind];
    all->measures += next->measures;
    all->unknown += next->unknown;
    all->units_differ |= next->units_differ;
    join_unit(all, next->unit);
    join_series(&all->series, &next->series);
}

/* A guessed block counts its lines from 1. */
static void join(stretch *all, const stretch *block, km_text *text) {
    int64_t shift = all->end.line - block->begin.line;
    if (block->rows > 0) {
        text->blocks[text->block_count++] = (km_block){all->end, all->rows};
        for (int64_t j = 0; j < text->dialect.width; j++)
            join_tally(&all->tallies[j], &block->tallies[j]);
    }
    for (int kind = 0; kind < KM_PASSINGS; kind++) {
        if (all->passed[kind].count == 0)
            all->passed[kind].first_line = block->passed[kind].first_line + shift;
        all->passed[kind].count += block->passed[kind].count;
    }
    all->rows += block->rows;
    all->end = (km_cursor){block->end.at, block->end.line + shift};
}

static bool refuse_row(const km_reader *reader, const km_scanner *row, bool is_first) {
    if (row->fault)
        return km_refuse_fault(reader, row);
    int64_t width = row->dialect.width, cells = row->count < width ? row->count : row->filled;
    const char *advice = is_first ? km_hint(reader, "; see --delimiter and --skip") : "";
    if (row->count < width && row->next.at == row->dialect.end)
        advice = "; is the file truncated?";
    if (row->count == 1 && row->cells[0].kind == KM_CELL_WORD && !is_first)
        advice = km_hint(reader, "; if the file is not truncated, --footer passes over last lines");
    if (width == 2 && row->count == 1 && row->dialect.delimiter == ',' && !reader->table->named &&
        km_is_number(row->cells[0].kind))
        advice =
            km_hint(reader, "; if each line is one number, give --delimiter space and --decimal");
    return KM_REFUSE(reader,
                     ", line %" PRId64 ": a ragged row, with %" PRId64 " cell%s where the "
                     "others have %" PRId64 "%s",
                     row->start.line, cells, cells == 1 ? "" : "s", width, advice);
}

static const char *block_edge(const km_text *text, int64_t index) {
    int64_t size = text->dialect.end - text->body.at;
    return text->body.at + (index * KM_BLOCK_BYTES < size ? index * KM_BLOCK_BYTES : size);
}

static bool guess_block(const km_text *text, int64_t index, km_scanner *row, stretch *block) {
    km_cursor start = {block_edge(text, index), 1};
    const char *stop = block_edge(text, index + 1);
    if (index > 0)
        start.at = km_pass_line((km_cursor){start.at - 1, 0}, stop).at;
    return block->tallies && tally_block(text, row, start, stop, block);
}

static bool settle_block(const km_reader *reader, km_text *text, int64_t index, bool guessed,
                         km_scanner *row, stretch *block, stretch *all) {
    if (!block->tallies)
        return km_out_of_memory(reader);
    if ((!guessed || block->begin.at != all->end.at) &&
        !tally_block(text, row, all->end, block_edge(text, index + 1), block))
        return refuse_row(reader, row, all->rows + block->rows == 0);
    join(all, block, text);
    return true;
}

static bool tally_blocks(const km_reader *reader, km_text *text, int64_t blocks, stretch *all) {
    atomic_bool sound = true;
#pragma omp parallel num_threads(km_text_threads(reader, blocks))
    {
        km_scanner row = km_scanner_at(text->dialect, text->body);
        stretch block = {.tallies = calloc((size_t)text->dialect.width, sizeof(km_column_tally))};
#pragma omp for ordered schedule(dynamic)
        for (int64_t index = 0; index < blocks; index++) {
            bool guessed = sound && guess_block(text, index, &row, &block);
#pragma omp ordered
            {
                sound = sound && settle_block(reader, text, index, guessed, &row, &block, all);
                km_reader_progress(reader, index, 2 * blocks);
            }
        }
        free(block.tallies);
        km_scanner_free(&row);
    }
    return sound;
}

bool km_tally_rows(const km_reader *reader, km_text *text, km_column_tally *tallies) {
    int64_t blocks = (text->dialect.end - text->body.at) / KM_BLOCK_BYTES + 1;
    free(text->blocks);
    text->blocks = calloc((size_t)blocks, sizeof *text->blocks);
    text->block_count = 0;
    if (!text->blocks)
        return km_out_of_memory(reader);
    stretch all = empty_stretch(text->body, tallies, text->dialect.width);
    if (!tally_blocks(reader, text, blocks, &all))
        return false;
    reader->table->total_rows = all.rows;
    memcpy(text->passed, all.passed, sizeof all.passed);
    return all.rows > 0 || KM_REFUSE(reader, " has a header and no rows");
}
