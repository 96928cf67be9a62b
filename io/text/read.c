#include "io/text/read.h"

#include <stdlib.h>

#include "io/text/text.h"
#include "io/words.h"

static km_cursor find_top(const km_file *file, int64_t skip) {
    const char *end = file->bytes + file->size;
    km_cursor top = {file->bytes + km_file_mark(file), 1};
    while (top.line <= skip && top.at < end)
        top = km_pass_line(top, end);
    return top;
}

/* Ends the text before its last lines that hold anything, and gives how many there were. */
static int64_t cut_footer(km_text *text, int64_t lines) {
    const char *at = text->dialect.end;
    int64_t found = 0;
    while (found < lines && at > text->top.at) {
        bool holds_more = false;
        do {
            at--;
            holds_more |= !km_is_line_end(*at) && !strchr(" \t,;|", *at);
        } while (at > text->top.at && !km_is_line_end(at[-1]));
        found += holds_more;
    }
    text->dialect.end = at;
    return found;
}

/* The CSV that we made of ARFF or Parquet leaves nothing to guess. */
static bool take_first_row_as_header(const km_reader *reader, km_text *text) {
    text->dialect.delimiter = ',';
    text->dialect.hash_rows = true;
    while (text->top.at < text->dialect.end && km_is_line_end(*text->top.at))
        text->top = km_pass_line(text->top, text->dialect.end);
    text->header = text->top;
    text->dialect.header = text->top.at;
    km_scanner row = km_scanner_at(text->dialect, text->top);
    bool found = km_scan_row(&row);
    km_scanner_free(&row);
    text->dialect.width = row.count;
    text->body = row.next;
    return found || (row.fault ? km_refuse_fault(reader, &row) : KM_REFUSE(reader, " has no rows"));
}

static bool lay_out(const km_reader *reader, km_text *text) {
    const km_table_options *options = reader->options;
    if (text->nominal || reader->table->format == KM_FORMAT_PARQUET)
        return take_first_row_as_header(reader, text);
    bool may_be_vectors = (!options->delimiter || options->delimiter == ' ') &&
                          options->header != KM_HEADER_YES && !options->every_column;
    return (may_be_vectors && km_find_vectors(text)) ||
           (km_guess_dialect(reader, text) && km_find_layout(reader, text));
}

/* Adds the lines above the body to those in it. Titles and units have had their own notes. */
static bool note_passed_lines(const km_reader *reader, const km_text *text) {
    static const char *const kinds[KM_PASSINGS] = {"blank line", "comment line", "row"};
    km_scanner above = km_scanner_at(text->dialect, text->top);
    above.stop = text->body.at;
    above.dialect.keep_bare_rows = above.dialect.words = false;
    while (km_scan_row(&above))
        continue;
    km_scanner_free(&above);
    for (int kind = text->nominal ? KM_COMMENT : 0; kind < KM_PASSINGS; kind++) {
        const km_passed *first =
            above.passed[kind].count ? &above.passed[kind] : &text->passed[kind];
        int64_t count = above.passed[kind].count + text->passed[kind].count;
        bool in_body = kind == KM_BARE_ROW && text->passed[kind].count > 0;
        if (count > 0 &&
            !km_note(
                reader, "passed over %" PRId64 " %s%s%s, %son line %" PRId64 "%s", count,
                kinds[kind], count == 1 ? "" : "s", kind == KM_BARE_ROW ? " of empty cells" : "",
                count == 1 ? "" : "the first ", first->first_line,
                in_body ? km_hint(reader, "; --drop-missing gives such rows the label -1") : ""))
            return false;
    }
    return true;
}

/* With no rows there is no dialect to guess, so the names are only looked for. */
static bool is_header_alone(const km_text *text, const km_known_columns *known) {
    km_scanner row =
        km_scanner_at((km_dialect){.end = text->dialect.end, .delimiter = ' '}, text->top);
    bool named = km_scan_row(&row);
    for (int64_t j = 0; named && j < known->count; j++)
        named = memmem(row.start.at, (size_t)(row.next.at - row.start.at), known->names[j],
                       strlen(known->names[j]));
    bool alone = named && !km_scan_row(&row) && !row.fault;
    km_scanner_free(&row);
    return alone;
}

bool km_read_text(const km_reader *reader, const bool *nominal) {
    km_table *table = reader->table;
    const km_table_options *options = reader->options;
    const km_file *file = &table->source->file;
    km_text *text = table->source->text = calloc(1, sizeof *text);
    if (!text)
        return km_out_of_memory(reader);
    table->type = options->type ? options->type : KM_FLOAT64;
    text->nominal = nominal;
    text->top = find_top(file, options->skip);
    text->dialect = (km_dialect){.end = file->bytes + file->size,
                                 .na = options->na,
                                 .sheet = km_is_converted(table->format)};
    if (options->may_be_empty && is_header_alone(text, options->known))
        return true;
    /* A model's settings are lists of numbers, and may be as wide as its table. */
    text->dialect.comments =
        options->comments || km_prefix_length(text->top.at, text->dialect.end, "# keymeans model");
    bool done = (options->flags_absent || km_note_passed(reader, text->top.line - 1, "skipped")) &&
                km_note_passed(reader, cut_footer(text, options->footer.lines), "footer") &&
                lay_out(reader, text);
    text->dialect.keep_bare_rows = options->drop_missing;
    done = done && km_survey(reader, text) && note_passed_lines(reader, text) &&
           km_load_rows(reader, text);
    text->nominal = NULL;
    return done;
}
