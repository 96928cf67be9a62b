/* Where growing begins: a grid that suits some random rows, and the first buds among those. */
#ifndef KM_PIPELINE_EXTRAS_GROW_START_H
#define KM_PIPELINE_EXTRAS_GROW_START_H

#include "core/extras/grow.h"
#include "pipeline/data.h"

#define KM_ALL_COPIES 0x1p30 /* that weights come to, so that no sum overflows */

/* For a growth that has its arrays and its k. Every row gets the label 0. */
void km_start_growth(km_data *data, km_growth *growth);

#endif
