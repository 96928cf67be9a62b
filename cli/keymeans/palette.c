#include "cli/keymeans/palette.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PRINTED = 256 };

bool has_palette(const job *work) {
    const km_table *table = work->table;
    for (int i = 0; i < work->files.count; i++)
        if (!km_is_image(work->files.tables[i].format))
            return false;
    return work->options.metric == KM_METRIC_EUCLIDEAN && table->d == 3 &&
           strcmp(table->names[0], "red") == 0 && strcmp(table->names[1], "green") == 0;
}

static km_pixel pixel_of(const km_saved_model *model, int64_t cluster) {
    uint8_t levels[3];
    for (int j = 0; j < 3; j++)
        levels[j] = (uint8_t)lround(fmin(fmax(km_saved_centre(model, cluster, j), 0), UINT8_MAX));
    return (km_pixel){levels[0], levels[1], levels[2], UINT8_MAX};
}

km_colour cluster_colour(const job *work, int64_t cluster) {
    if (!has_palette(work))
        return km_svg_colour(cluster);
    km_pixel pixel = pixel_of(&work->model, cluster);
    return (km_colour)(pixel.red << 16 | pixel.green << 8 | pixel.blue);
}

void print_palette(const job *work, FILE *out) {
    /* mpirun gives a rank a terminal, wherever the output then goes. */
    bool swatches = !work->options.allreduce && isatty(fileno(out)) && !getenv("NO_COLOR");
    fputs("\nPalette\n", out);
    for (int64_t c = 0; c < KM_MIN(work->model.k, MOST_PRINTED); c++) {
        km_pixel pixel = pixel_of(&work->model, c);
        if (swatches)
            fprintf(out, "  \033[48;2;%d;%d;%dm    \033[0m", pixel.red, pixel.green, pixel.blue);
        fprintf(out, "  #%06" PRIx32 "  cluster %-3" PRId64, cluster_colour(work, c), c);
        if (work->labels)
            fprintf(out, " %5.1f%%", 100 * (double)job_sizes(work)[c] / (double)work->n);
        fputc('\n', out);
    }
}

km_format painting_format(const job *work) {
    if (!work->given->output)
        return KM_FORMAT_AUTO;
    km_format named = km_ending_of(work->given->output).format;
    if (!named && km_is_image(work->table->format))
        return KM_FORMAT_PNG;
    return km_is_image(named) ? named : KM_FORMAT_AUTO;
}

bool check_painting(const job *work) {
    const char *path = work->given->output, *obstacle = NULL;
    if (work->files.count > 1 || !km_is_image(work->table->format))
        obstacle = "only one PNG or JPEG can become a picture; name the file .csv";
    else if (!has_palette(work))
        obstacle = "a picture needs the columns red, green and blue, and the Euclidean metric";
    else if (work->in_place)
        obstacle = "the original's colours would be lost; name another file";
    else if (work->given->distances)
        obstacle = "a picture has no room for --distances; name the file .csv";
    return !obstacle || KM_IO_FAIL(work->error, "cannot write %s: %s", path, obstacle);
}

bool write_painting(const job *work, const int32_t *labels, FILE *out) {
    km_pixel *palette = calloc((size_t)work->model.k, sizeof *palette);
    if (!palette)
        return KM_IO_FAIL(work->error, "out of memory");
    for (int64_t c = 0; c < work->model.k; c++)
        palette[c] = pixel_of(&work->model, c);
    km_painting painting = {&work->files.inputs->image, labels, palette, work->model.k};
    bool done =
        km_write_painting(&painting, painting_format(work), out, work->given->output, work->error);
    free(palette);
    return done;
}
