/* Points that lie in several parts. The CPU reads each where it is, in chunks that end with their
 * part. A GPU gets them joined, by the copies that it needs anyway. */
#ifndef KM_PIPELINE_EXTRAS_PARTS_H
#define KM_PIPELINE_EXTRAS_PARTS_H

#include "pipeline/data.h"

/* Refuses parts that make no sense, and says whether the points have any. */
bool km_check_parts(km_workspace *ws, const km_points *points);

/* Places the column of values, for checked parts that hold some row. */
void km_describe_parts(km_workspace *ws, const km_points *points, km_data_column *column);

#endif
