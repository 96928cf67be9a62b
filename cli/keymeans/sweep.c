#include <inttypes.h>
#include <math.h>

#include "cli/keymeans/curves.h"
#include "cli/keymeans/progress.h"
#include "cli/keymeans/ranks.h"
#include "cli/keymeans/results.h"
#include "io/number.h"
#include "io/output.h"

static bool save_plot(const job *work, const curves *found) {
    km_output file;
    if (!km_output_open(&file, work->given->plot, work->error))
        return false;
    draw_curves(work, found, file.stream);
    return km_output_commit(&file, work->error);
}

static void print_table(const job *work, const curves *found) {
    printf("%" PRId64 " points, %" PRId64 " column%s; silhouettes among %" PRId64 " points\n\n",
           work->n, work->model.d, work->model.d == 1 ? "" : "s", found->rows.n);
    printf("%6s  %16s  %10s  %10s\n", "k", "inertia", "silhouette", "iterations");
    for (int i = 0; i < found->count; i++) {
        char score[KM_NUMBER_CHARS] = "-";
        if (!isnan(found->silhouette[i]))
            snprintf(score, sizeof score, "%.4f", found->silhouette[i]);
        printf("%6.0f  %16.10g  %10s  %10" PRId64 "%s%s\n", found->k[i], found->inertia[i], score,
               found->iterations[i], found->converged[i] ? "" : "  not converged",
               i == found->best ? "  highest silhouette" : "");
    }
}

static void print_curves_json(const job *work, const curves *found) {
    begin_json(work, stdout);
    printf("  \"silhouette_points\": %" PRId64 ",\n  \"results\": [\n", found->rows.n);
    for (int i = 0; i < found->count; i++) {
        char inertia[KM_NUMBER_CHARS], score[KM_NUMBER_CHARS];
        printf("    {\"k\": %.0f, \"inertia\": %s, \"silhouette\": %s, \"iterations\": %" PRId64
               ", \"converged\": %s}%s\n",
               found->k[i], km_format_double(inertia, found->inertia[i]),
               isnan(found->silhouette[i]) ? "null" : km_format_double(score, found->silhouette[i]),
               found->iterations[i], found->converged[i] ? "true" : "false",
               i + 1 < found->count ? "," : "");
    }
    puts("  ]\n}");
}

static bool report_curves(const job *work, const curves *found) {
    progress_clear();
    if (work->given->plot && !save_plot(work, found))
        return false;
    if (work->given->json)
        print_curves_json(work, found);
    else if (!writes_standard_output(work->given))
        print_table(work, found);
    return true;
}

static bool sweep(job *work) {
    curves *found = begin_curves(work);
    bool done = true;
    for (int i = 0; done && i < work->given->k_count; i++)
        done = extend_curves(work, found, work->given->ks[i]);
    done = done && ranks_agree(&work->options, !job_speaks(work) || report_curves(work, found),
                               work->error);
    free_curves(found);
    return done;
}

bool run_sweep(const settings *given, km_io_error *error) {
    job work;
    bool done = job_begin(&work, given, &given->reading, error) && job_prepare(&work) &&
                job_size(&work, given->k) && sweep(&work);
    job_end(&work);
    return done;
}
