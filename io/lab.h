/* The lab's input: a line with n, then n lines that each hold a row number and d coordinates. */
#ifndef KM_IO_LAB_H
#define KM_IO_LAB_H

#include "io/error.h"
#include "keymeans.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the file, or standard input for "-", as dense points of KM_FLOAT32 or KM_FLOAT64, all
 * within the library's range. Free the points after a failure too. */
bool km_lab_read(km_points *points, const char *path, km_type type, km_io_error *error);
void km_lab_free(km_points *points);

#ifdef __cplusplus
}
#endif
#endif
