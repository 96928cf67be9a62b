/* The formats of files, and what a file's name says of its own. */
#ifndef KM_IO_FORMAT_H
#define KM_IO_FORMAT_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum km_format {
    KM_FORMAT_AUTO = 0, /* not said */
    KM_FORMAT_TEXT,     /* delimited text; word vectors and the lab's format are recognised too */
    KM_FORMAT_LAB,
    KM_FORMAT_NPY,
    KM_FORMAT_FVECS,
    KM_FORMAT_IVECS,
    KM_FORMAT_BVECS,
    KM_FORMAT_ARFF,
    KM_FORMAT_LIBSVM,
    KM_FORMAT_XLSX,
    KM_FORMAT_PARQUET,
    KM_FORMAT_PNG,
    KM_FORMAT_JPEG,
    KM_FORMAT_SVG,
    KM_FORMAT_HTML,
    KM_FORMAT_FOREIGN /* one that people know by its ending, and that we neither read nor write */
} km_format;

typedef struct km_ending {
    km_format format;
    char delimiter; /* of .csv and .tsv, or 0 */
    bool gzip;      /* .gz follows */
} km_ending;

km_ending km_ending_of(const char *path);

/* Whether the format's rows go through io/packed/convert.py. */
static inline bool km_is_converted(km_format format) {
    return format == KM_FORMAT_XLSX || format == KM_FORMAT_PARQUET;
}

static inline bool km_is_image(km_format format) {
    return format == KM_FORMAT_PNG || format == KM_FORMAT_JPEG;
}

#ifdef __cplusplus
}
#endif
#endif
