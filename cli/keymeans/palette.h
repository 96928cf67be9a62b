/* The clusters of a picture's pixels, as colours. */
#ifndef KEYMEANS_CLI_PALETTE_H
#define KEYMEANS_CLI_PALETTE_H

#include "cli/keymeans/job.h"
#include "io/svg.h"

/* Whether the centroids are colours: red, green and blue of pictures, by the Euclidean metric. */
bool has_palette(const job *work);

/* The cluster's own colour if it has one, or else one that tells it apart. */
km_colour cluster_colour(const job *work, int64_t cluster);

void print_palette(const job *work, FILE *out);

/* PNG or JPEG when --output is to be a picture, or else 0. */
km_format painting_format(const job *work);
bool check_painting(const job *work);

/* `labels` has one for every pixel. */
bool write_painting(const job *work, const int32_t *labels, FILE *out);

#endif
