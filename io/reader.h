/* What the parts of the table reader share. Private to io/. */
#ifndef KM_IO_READER_H
#define KM_IO_READER_H

#include <inttypes.h>
#include <stdio.h>

#include "io/file.h"
#include "io/table_data.h"

/* One call of the reader. */
typedef struct km_reader {
    km_table *table;
    const km_table_options *options;
    km_io_error *error;
} km_reader;

/* What a column of the file holds. Only numbers are taken unasked. */
typedef enum km_role {
    KM_ROLE_NUMBERS = 0,
    KM_ROLE_TEXT,
    KM_ROLE_NOMINAL,
    KM_ROLE_EMPTY,
    KM_ROLE_INDEX,
    KM_ROLE_IDENTIFIER,
    KM_ROLE_POSTAL,
    KM_ROLE_DATE,
    KM_ROLE_CLUSTER,
    KM_ROLES
} km_role;

typedef struct km_column {
    char *name; /* from the header, or made up */
    bool named; /* from the header */
    bool used;
    bool added, excluded; /* by the options */
    km_role role;
    const char *doubt; /* how its name and its values disagree, or NULL */
} km_column;

/* What a table keeps of its file, to name places and to write the file again. */
typedef struct km_table_source {
    km_file file;
    km_column *columns;            /* [width] */
    int64_t *picks;                /* [d] the file's column for each of the table's */
    int64_t weight_pick;           /* or -1 */
    void *values;                  /* the table's data, unless that is the file itself */
    km_csr file_rows, picked_rows; /* of a sparse file, and the table's where those differ */
    struct km_text *text;          /* one of these two */
    struct km_array *array;
} km_table_source;

/* Fails with the file's name, then `format`, which starts with its own space or comma. */
#define KM_REFUSE(reader, format, ...)                                                             \
    KM_IO_FAIL((reader)->error, "%s" format, (reader)->table->path, ##__VA_ARGS__)

/* Advice that names an option, for the programs that have it. */
static inline const char *km_hint(const km_reader *reader, const char *advice) {
    return reader->options->flags_absent ? "" : advice;
}

bool km_out_of_memory(const km_reader *reader);
bool km_note(const km_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "passed over 2 blank lines", when there are any. */
bool km_note_passed(const km_reader *reader, int64_t lines, const char *kind);

void km_reader_progress(const km_reader *reader, int64_t done, int64_t total);

/* The rows of the options' part, out of the table's total_rows. */
void km_part_rows(const km_reader *reader, int64_t *first, int64_t *count);

/* Room for the table's n rows, and for their weights. */
bool km_allocate_values(const km_reader *reader);
bool km_allocate_weights(const km_reader *reader);

/* Takes out the rows of allocated values that hold a NaN, and lists them. */
bool km_drop_missing_rows(const km_reader *reader);

/* Makes `width` columns of numbers with made-up names, which a header then replaces. */
bool km_make_columns(const km_reader *reader, int64_t width);

/* Takes over the name, which is NULL when memory ran out. */
bool km_name_column(const km_reader *reader, int64_t index, char *name);

/* `column 3 ("name")`, for a column of the file. */
enum { KM_LABEL_CHARS = 160 };
const char *km_column_label(const km_table *table, int64_t column, char text[KM_LABEL_CHARS]);

#endif
