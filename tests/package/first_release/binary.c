/* What a binary built against the header of 0.1.0 passes and reads. It does not include today's. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct points {
    size_t size;
    const void *data;
    int64_t n, d, stride;
    const double *weights;
    int32_t type, memory;
} points;

typedef struct options {
    size_t size;
    uint64_t seed;
    const void *start;
    int64_t trials, n_init, max_iter;
    double tol;
    int64_t sample;
    int32_t init, stop, empty, metric, refine, engine, device, device_index;
    int64_t threads, memory_limit;
    void *stream, *progress, *progress_data, *allreduce, *allreduce_data;
    int32_t rank, ranks;
} options;

typedef struct report {
    double inertia;
    int64_t iterations, clusters_used;
    const int64_t *sizes;
    int64_t error_row, error_column, device_bytes;
    int32_t converged, engine, device, device_index;
} report;

void *km_context_create(void);
void km_context_destroy(void *context);
void km_options_init(options *settings, size_t size);
int km_fit(void *context, const points *rows, int64_t k, const options *settings, void *centroids,
           int32_t *labels);
const report *km_last_report(const void *context);

int main(void) {
    /* Rubbish follows each struct, where today's has more fields. */
    struct {
        points rows;
        unsigned char after_rows[64];
        options settings;
        unsigned char after_settings[64];
    } passed;
    memset(&passed, 0xA5, sizeof passed);

    const float values[] = {0, 1, 3, 4, 5, 11};
    float centroids[] = {0, 1};
    passed.rows = (points){sizeof(points), values, 6, 1, .type = 1};
    km_options_init(&passed.settings, sizeof(options));
    passed.settings.init = 2;
    passed.settings.start = centroids;
    passed.settings.max_iter = 1;
    passed.settings.engine = 1;

    void *context = km_context_create();
    if (memcmp(passed.after_rows, passed.after_settings, sizeof passed.after_rows) != 0 ||
        km_fit(context, &passed.rows, 2, &passed.settings, centroids, NULL))
        return 1;
    const report *found = km_last_report(context);
    printf("centroids %g %g, inertia %.2f, size %d, converged %d, engine %d\n", centroids[0],
           centroids[1], found->inertia, (int)found->sizes[1], found->converged, found->engine);
    km_context_destroy(context);
    return 0;
}
