/* Finds a table's points in its file again, for the cells that are no coordinates. */
#ifndef KM_IO_LOOKUP_H
#define KM_IO_LOOKUP_H

#include "io/table_data.h"

enum { KM_CELL_CHARS = 200 };

/* A column of the file that is neither a coordinate nor the weights, and that holds something. */
typedef struct km_spare {
    int64_t column; /* in the file */
    const char *name;
    bool identifies; /* row numbers or identifiers */
    bool measures;   /* numbers that could have been a coordinate */
} km_spare;

/* Gives how many it has listed. When there are too many, those that measure are the first to go. */
int km_list_spares(const km_table *table, bool excluded_too, km_spare *spares, int most);

/* Whether km_look_up gives a line of text, and not a row. */
bool km_has_lines(const km_table *table);

typedef struct km_lookup km_lookup;

/* NULL when out of memory. */
km_lookup *km_lookup_open(void);
void km_lookup_close(km_lookup *lookup);

/* Goes to one of the table's n points, fastest in rising order, and gives its line or row in the
 * file, from 1. */
int64_t km_look_up(km_lookup *lookup, const km_table *table, int64_t point);

/* Copies a cell of that point, cut to fit, or "" for a missing value. Gives its number, or NaN. */
double km_lookup_cell(const km_lookup *lookup, int64_t column, char text[KM_CELL_CHARS]);

#endif
