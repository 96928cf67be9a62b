#include "cli/keymeans/plot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/components.h"
#include "cli/keymeans/palette.h"
#include "io/svg.h"

enum { WIDTH = 820, HEIGHT = 560, LEGEND_WIDTH = 130 };
enum { MOST_POINTS = 8000, MOST_CENTROIDS = 2000, MOST_NUMBERED = 20 };

typedef struct member {
    int32_t label;
    int64_t index; /* in the sample */
} member;

struct picture {
    const job *work;
    int64_t n, k;    /* the points and centroids shown */
    member *members; /* [n] by label */
    double *x, *y;   /* [n + k] those points, then the centroids */
    char labels[2][128];
};

static int by_label(const void *one, const void *other) {
    const member *a = one, *b = other;
    return a->label != b->label ? a->label - b->label
                                : (a->index > b->index) - (a->index < b->index);
}

/* One or two columns are shown as they are, in their own units. */
static double own_units(const km_saved_model *model, const double *point, int64_t j) {
    bool undo = model->scales && model->metric == KM_METRIC_EUCLIDEAN;
    return undo ? point[j] * model->scales[j] + model->means[j] : point[j];
}

static void place_marks(picture *plot, const sample *rows, const components *found) {
    const km_saved_model *model = &plot->work->model;
    double *centroids = sketch_centroids(plot->work, rows);
    random_state random = random_from(0);
    for (int64_t i = 0; i < plot->n + plot->k; i++) {
        bool is_point = i < plot->n;
        const double *point = is_point ? rows->values + plot->members[i].index * rows->d
                                       : centroids + (i - plot->n) * rows->d;
        plot->x[i] = rows->d > 2 ? project(found, 0, point) : own_units(model, point, 0);
        if (rows->d > 1)
            plot->y[i] = rows->d > 2 ? project(found, 1, point) : own_units(model, point, 1);
        else /* a band for each cluster */
            plot->y[i] = is_point ? plot->members[i].label + 0.6 * (erand48(random.words) - 0.5)
                                  : (double)(i - plot->n);
    }
    free(centroids);
}

picture *make_picture(const job *work) {
    const km_saved_model *model = &work->model;
    sample rows = take_sketch(work, MOST_POINTS);
    label_sample(work, &rows);
    picture *plot = allocate(1, sizeof *plot);
    plot->work = work;
    plot->n = rows.n;
    plot->k = model->k <= MOST_CENTROIDS ? model->k : 0;
    plot->members = allocate(rows.n, sizeof *plot->members);
    plot->x = allocate(plot->n + plot->k, sizeof *plot->x);
    plot->y = allocate(plot->n + plot->k, sizeof *plot->y);
    for (int64_t i = 0; i < rows.n; i++)
        plot->members[i] = (member){rows.labels[i], i};
    qsort(plot->members, (size_t)rows.n, sizeof *plot->members, by_label);

    components found = rows.d > 2 ? find_components(&rows) : (components){0};
    place_marks(plot, &rows, &found);
    for (int axis = 0; axis < 2; axis++) {
        if (rows.d > 2)
            snprintf(plot->labels[axis], sizeof plot->labels[axis],
                     "principal component %d (%.0f%% of the %svariance)", axis + 1,
                     100 * found.shares[axis], model->scales ? "standardized " : "");
        else
            snprintf(plot->labels[axis], sizeof plot->labels[axis], "%.70s%s",
                     axis < rows.d ? model->names[axis] : "cluster",
                     axis < rows.d && model->metric == KM_METRIC_COSINE ? ", on the unit circle"
                                                                        : "");
    }
    free_components(&found);
    free_sample(&rows);
    return plot;
}

static void draw_points(const picture *plot, const km_chart *chart) {
    double radius = plot->n <= 2000 ? 3.2 : 1.7;
    fputs("<g opacity=\"0.8\">\n", chart->out);
    for (int64_t first = 0, end = 0; first < plot->n; first = end) {
        int32_t label = plot->members[first].label;
        while (end < plot->n && plot->members[end].label == label)
            end++;
        km_chart_dots(chart, plot->x + first, plot->y + first, end - first, radius,
                      cluster_colour(plot->work, label));
    }
    fputs("</g>\n", chart->out);
}

static void draw_centroids(const picture *plot, km_chart *chart) {
    const double *x = plot->x + plot->n, *y = plot->y + plot->n;
    const int64_t *sizes = km_last_report(plot->work->context)->sizes;
    bool numbered = chart->legend_width > 0;
    km_chart_dots(chart, x, y, plot->k, numbered ? 11 : 3.2, 0x222222);
    km_chart_dots(chart, x, y, plot->k, numbered ? 9.5 : 1.8, 0xFFFFFF);
    for (int64_t c = 0; numbered && c < plot->k; c++) {
        char text[64];
        snprintf(text, sizeof text, "%" PRId64, c);
        km_svg_text(chart->out, km_chart_x(chart, x[c]), km_chart_y(chart, y[c]) + 4, "middle",
                    text);
        snprintf(text, sizeof text, "%" PRId64 ": %" PRId64 " point%s", c, sizes[c],
                 sizes[c] == 1 ? "" : "s");
        km_chart_legend(chart, text, cluster_colour(plot->work, c));
    }
}

const char *short_name(const km_table *table) {
    const char *slash = strrchr(table->path, '/');
    return slash ? slash + 1 : table->path;
}

void draw_picture(const picture *plot, FILE *out) {
    const job *work = plot->work;
    char title[200], shown[48] = "";
    if (plot->n < work->n)
        snprintf(shown, sizeof shown, " (%" PRId64 " shown)", plot->n);
    snprintf(title, sizeof title, "%.40s: k = %" PRId64 ", %" PRId64 " points%s",
             short_name(work->table), work->model.k, work->n, shown);
    km_chart chart = {.out = out,
                      .width = WIDTH,
                      .height = HEIGHT,
                      .title = title,
                      .legend_width = work->model.k <= MOST_NUMBERED ? LEGEND_WIDTH : 0,
                      .x = km_axis_around(plot->labels[0], plot->x, plot->n + plot->k),
                      .y = km_axis_around(plot->labels[1], plot->y, plot->n + plot->k)};
    chart.y.whole = work->model.d == 1;
    km_svg_begin(out, WIDTH, HEIGHT);
    km_chart_axes(&chart);
    draw_points(plot, &chart);
    draw_centroids(plot, &chart);
    km_svg_end(out);
}

void free_picture(picture *plot) {
    if (!plot)
        return;
    free(plot->members);
    free(plot->x);
    free(plot->y);
    free(plot);
}
