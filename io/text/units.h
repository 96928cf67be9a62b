/* What people write around a number: a currency, a percent sign, a unit, an accountant's minus. */
#ifndef KM_IO_TEXT_UNITS_H
#define KM_IO_TEXT_UNITS_H

#include "io/text/lines.h"

typedef struct km_measure {
    km_span number; /* empty in an accountant's zero, "$ -" */
    km_span unit;   /* empty when there is none */
    bool negative;
    bool known;        /* the unit is one that we know, or there is none */
    bool commas_group; /* as they do after $ and £ */
} km_measure;

/* Splits a cell such as "-$1,234.50", "(7)", "12.5%" or "39.1 mm". Any one word after a blank may
 * be a unit. The number's own digits are not checked. */
bool km_split_measure(km_span text, km_measure *measure);

/* The same for equal units, singular or plural. Never 0. */
uint32_t km_unit_key(km_span unit);

/* Such as "mm", "m/s²", "%", "EUR" or "years". */
bool km_is_unit(km_span text);

#endif
