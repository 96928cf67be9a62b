/* The rules that a program's outputs must meet before its work starts. An output's ending decides
 * its format, and no output lands on an input or on another output, under whatever name. */
#ifndef KM_IO_PLAN_H
#define KM_IO_PLAN_H

#include "io/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum km_content {
    KM_CONTENT_TEXT,     /* commas, and nothing else */
    KM_CONTENT_CELLS,    /* text with commas or tabs */
    KM_CONTENT_NUMBERS,  /* that, .npy or .fvecs */
    KM_CONTENT_TABLE,    /* all those, gzip, xlsx or Parquet */
    KM_CONTENT_LABELLED, /* those, PNG or JPEG */
    KM_CONTENT_PAGE,     /* HTML */
    KM_CONTENT_LABELS,   /* text or .npy, perhaps under gzip */
    KM_CONTENT_PICTURE   /* SVG */
} km_content;

typedef struct km_planned {
    const char *option; /* for messages */
    const char *path;   /* NULL when it is not asked for */
    km_content content;
    const char *renews; /* the one input that it may replace, or NULL */
} km_planned;

/* Inputs may be NULL. `renews` is one of them by its address, not by its text. */
bool km_check_plan(const km_planned *outputs, int output_count, const char *const *inputs,
                   int input_count, km_io_error *error);

#ifdef __cplusplus
}
#endif
#endif
