/* The model file: a CSV table of the centroids in the data's own units, under comments that hold
 * the version, the metric and the scaling. Every number reads back exactly. */
#ifndef KM_IO_MODEL_H
#define KM_IO_MODEL_H

#include "io/table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What mini-batches need in order to carry on. */
typedef struct km_saved_pieces {
    double *weights; /* [k], or NULL when the model has none of this */
    uint64_t seed;
    int64_t steps, rows;
    double starved;
} km_saved_pieces;

/* How far the fitted rows lay from their centroids, in the centroids' units. */
typedef struct km_saved_reach {
    bool known;
    double median, high; /* half of the rows lay within one, and 99% within the other */
} km_saved_reach;

typedef struct km_saved_model {
    int64_t k, d;
    km_type type; /* of the centroids: float32 or float64 */
    km_metric metric;
    double *centroids; /* [k][d] as km_predict takes them, so standardised when there are scales;
                          each is a value of `type` */
    double *means;     /* [d], or NULL when the points were not standardised */
    double *scales;    /* [d], or NULL; a point becomes (x - mean) / scale, rounded to `type` */
    char **names;      /* [d]; to write, NULL stands for x1, x2 and so on */
    bool named;        /* the names came from a header */
    int64_t width;     /* without `named`: the columns of the file that was fitted, or 0 for d */
    km_saved_reach reach;
    km_saved_pieces pieces;
} km_saved_model;

/* Replaces the file only once it is whole. The model's arrays stay the caller's. */
bool km_save_model(const km_saved_model *model, const char *path, km_io_error *error);
void km_write_model(const km_saved_model *model, FILE *out);

/* The result owns its arrays, and has names. A failure leaves nothing to free. */
bool km_open_model(km_saved_model *model, const char *path, km_io_error *error);
bool km_parse_model(km_saved_model *model, const char *name, const void *bytes, size_t size,
                    km_io_error *error);
void km_free_model(km_saved_model *model);

/* Whether the bytes open as a model file does, of whatever version. */
bool km_is_model(const void *bytes, size_t size);

/* One coordinate of a centroid, in the data's own units. */
double km_saved_centre(const km_saved_model *model, int64_t cluster, int64_t column);

/* A value of the data as the model's centroids see it, before its rounding to the model's type. */
static inline double km_saved_scaled(const km_saved_model *model, int64_t column, double value) {
    return model->scales ? (value - model->means[column]) / model->scales[column] : value;
}

#ifdef __cplusplus
}
#endif
#endif
