#include "io/text/text.h"

#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_max_threads() 1
#endif

enum { MOST_THREADS = 64 }; /* OpenMP ends the process when it cannot start one */

int km_text_threads(const km_reader *reader, int64_t blocks) {
    int64_t threads =
        reader->options->threads < 0 ? omp_get_max_threads() : reader->options->threads;
    threads = KM_MIN(threads, KM_MIN(blocks, MOST_THREADS));
    return threads > 1 ? (int)threads : 1;
}

bool km_refuse_fault(const km_reader *reader, const km_scanner *scanner) {
    int64_t line = scanner->start.line;
    switch (scanner->fault) {
    case KM_FAULT_OPEN_QUOTE:
        return KM_REFUSE(reader,
                         ", line %" PRId64 ": a quote is never closed; is the file "
                         "truncated?",
                         line);
    case KM_FAULT_STRAY_QUOTE:
        return KM_REFUSE(reader,
                         ", line %" PRId64 ": a quote opens here and closes in the middle "
                         "of a cell on line %" PRId64,
                         line, scanner->next.line);
    case KM_FAULT_LONG_LINE:
        return KM_REFUSE(reader, ", line %" PRId64 ": longer than the limit of %" PRId64 " MiB",
                         line, KM_MAX_LINE >> 20);
    case KM_FAULT_WIDE_ROW:
        return KM_REFUSE(reader, ", line %" PRId64 ": more columns than the limit of %" PRId64,
                         line, KM_MAX_D);
    default:
        return km_out_of_memory(reader);
    }
}

void km_text_free(km_text *text) {
    if (!text)
        return;
    free(text->blocks);
    free(text->bookmarks);
    free(text->watched);
    free(text);
}

int64_t km_text_line(const km_text *text, int64_t row) {
    const km_block *block = &text->blocks[text->block_count - 1];
    while (block->first_row > row)
        block--;
    km_scanner scanner = km_scanner_at(text->dialect, block->start);
    for (int64_t i = block->first_row; i <= row; i++)
        km_scan_row(&scanner);
    km_scanner_free(&scanner);
    return scanner.start.line;
}
