/* Every row has a say in what a column holds, so that a late surprise cannot be misread. */
#include <stdlib.h>

#include "io/text/decimal.h"
#include "io/text/roles.h"
#include "io/text/totals.h"

/* "n 2" above two columns. */
static bool may_be_point(const km_text *text) {
    return text->counts.d == 2 && text->dialect.width == 2;
}

static bool refuse_count(const km_reader *reader, const km_text *text, const char *found) {
    return KM_REFUSE(reader, ", line %" PRId64 " claims %" PRId64 " rows, but %s%s",
                     text->counts.line, text->counts.n, found,
                     km_hint(reader, may_be_point(text) ? "; if it is a point, give --header no"
                                                        : "; --skip 1 ignores the claim"));
}

/* Holds a line of counts against the rows. When they differ it is a point, if it can be one and
 * whole numbers are common in its second column. */
static bool check_counts(const km_reader *reader, km_text *text, km_column_tally *tallies) {
    int64_t rows = reader->table->total_rows;
    if (text->counts.n == rows)
        return !may_be_point(text) || reader->options->header == KM_HEADER_YES ||
               km_note(reader, "took line %" PRId64 " as the counts of rows and columns%s",
                       text->counts.line, km_hint(reader, "; if it is a point, give --header no"));
    if (may_be_point(text) && reader->options->header != KM_HEADER_YES &&
        (text->counts.n < 3 || 4 * tallies[1].kinds[KM_CELL_PLAIN] >= rows)) {
        text->body = text->counts.start;
        text->counts = (km_counts){0};
        return km_tally_rows(reader, text, tallies);
    }
    char found[80];
    snprintf(found, sizeof found, "the file has %" PRId64 "%s", rows,
             rows < text->counts.n ? " (is it truncated?)" : "");
    return refuse_count(reader, text, found);
}

static bool tally_without_totals(const km_reader *reader, km_text *text, km_column_tally *tallies) {
    const char *end = text->dialect.end;
    return km_tally_rows(reader, text, tallies) && km_cut_totals(reader, text, tallies) &&
           (text->dialect.end == end || km_tally_rows(reader, text, tallies));
}

/* Under a line of counts, the rows may open with their numbers. */
static bool tally_counted(const km_reader *reader, km_text *text, km_column_tally *tallies) {
    text->watched[0] = true;
    if (!km_tally_rows(reader, text, tallies) || !check_counts(reader, text, tallies))
        return false;
    text->watched[0] = false;
    text->lead = text->counts.line && text->counts.d != text->dialect.width &&
                 tallies->series.rising && tallies->series.count == reader->table->total_rows;
    if (text->lead)
        reader->table->format = KM_FORMAT_LAB;
    return true;
}

bool km_survey(const km_reader *reader, km_text *text) {
    int64_t width = text->dialect.width;
    if (text->counts.n > (text->dialect.end - text->body.at) / width && !may_be_point(text))
        return refuse_count(reader, text, "the file is too small to hold them");
    km_column_tally *tallies = calloc((size_t)width, sizeof *tallies);
    text->watched = calloc((size_t)width, sizeof *text->watched);
    bool done = false;
    if (!tallies || !text->watched)
        km_out_of_memory(reader);
    else if (text->counts.line)
        done = tally_counted(reader, text, tallies) && km_name_columns(reader, text);
    else
        done = km_name_columns(reader, text) && tally_without_totals(reader, text, tallies);
    done = done && km_choose_columns(reader, text, tallies + text->lead) &&
           km_check_units(reader, tallies + text->lead) &&
           km_choose_decimal(reader, text, tallies + text->lead);
    free(tallies);
    return done;
}
