/* Finds what a field of a text table holds. */
#ifndef KM_IO_TEXT_CELL_H
#define KM_IO_TEXT_CELL_H

#include "io/text/kind.h"

/* Sets the kind of any cell. `na` lists more words for a missing value, or is NULL. */
void km_classify(km_cell *cell, const char *na);

/* The cell as a number with that decimal mark, if it is one, and without its unit. */
bool km_cell_value(const km_cell *cell, char decimal, double *value);

/* The same, with the mark that the cell itself suggests. NaN for what is not a number. */
double km_cell_guess(const km_cell *cell);

/* Whether the cell is one of the words, which lie between commas, in either case. */
bool km_cell_is_one_of(const km_cell *cell, const char *words);

/* The cell's text with its quotes undone, to be freed. NULL when out of memory. */
char *km_cell_text(const km_cell *cell);

#endif
