#include "demos/common/command.h"
#include "demos/likelihood/fit.h"
#include "io/escape.h"
#include "io/number.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "Usage: demo-likelihood fit MODEL EVENTS [-o FILE] [--plot FILE.svg] [--bins N] [options]\n"
    "       demo-likelihood evaluate MODEL EVENTS [options]\n"
    "       demo-likelihood generate MODEL [-o FILE] [--events N] [--seed N]\n"
    "\n"
    "Extended, unbinned maximum-likelihood fits. EVENTS is a table with a column for each of the\n"
    "model's variables.\n"
    "\n"
    "  fit        prints the parameters with their errors; -o also writes them as CSV, and --plot\n"
    "             draws the fit over the data [50 bins]\n"
    "  evaluate   prints the negative log-likelihood at the start values\n"
    "  generate   draws events at the start values [as many as the yields add up to, seed 0]\n"
    "\n"
    "A model:\n"
    "  variable x in [0, 10]\n"
    "  parameter mean = 5 in [4, 6]\n"
    "  parameter sigma = 0.3 in [0.05, 2]\n"
    "  constant core = 0.8\n"
    "  parameter signal = 2000 in [0, inf]\n"
    "  parameter background = 8000\n"
    "  density peak = core * gaussian(x, mean, sigma) + breit_wigner(x, mean, 1.5)\n"
    "  species signal: peak\n"
    "  species background: polynomial(x, -0.05)\n"
    "\n"
    "The last term of a sum takes the fraction that is left. Densities of different variables\n"
    "multiply with *. The densities:\n"
    "  gaussian(x, mean, sigma)         asymmetric_gaussian(x, peak, sigma_left, sigma_right)\n"
    "  breit_wigner(x, peak, width)     crystal_ball(x, mean, sigma, alpha, n)\n"
    "  argus(x, end, slope)             polynomial(x, c1, ..., c8)\n"
    "  chi_square(x, freedom)\n"
    "\n" DEMO_SHARED_HELP;

static void list_variables(const model *shape, const char **names) {
    for (int v = 0; v < shape->variable_count; v++)
        names[v] = shape->variables[v].name;
}

static bool is_in_range(const model *shape, const km_table *table, int64_t row) {
    for (int v = 0; v < shape->variable_count; v++) {
        const double x = km_table_at(table, row, v);
        if (x < shape->variables[v].low || x > shape->variables[v].high)
            return false;
    }
    return true;
}

static int count_in_range(const model *shape, const km_table *table) {
    int64_t count = 0;
    for (int64_t row = 0; row < table->n; row++)
        count += is_in_range(shape, table, row);
    if (count == 0)
        demo_fail("no event of %s lies within the ranges in %s", table->path, shape->path);
    if (count > MAX_EVENTS)
        demo_fail("%s has more than %d events", table->path, MAX_EVENTS);
    if (count < table->n)
        demo_note("left out %" PRId64 " of %" PRId64 " events, which lie outside the ranges",
                  table->n - count, table->n);
    return (int)count;
}

/* The events within the ranges. The start values must give each a density. */
static event_columns read_events(const demo_call *call, const model *shape) {
    double values[MAX_PARAMETERS];
    setting settings[MAX_NODES];
    settle_at_start(shape, values, settings);
    const char *names[MAX_VARIABLES];
    list_variables(shape, names);
    km_table table = demo_read_columns(call, call->operands[1], names, shape->variable_count);

    event_columns events = {.count = count_in_range(shape, &table)};
    events.values = demo_allocate((size_t)events.count * shape->variable_count, sizeof(double));
    int event = 0;
    for (int64_t row = 0; row < table.n; row++) {
        if (!is_in_range(shape, &table, row))
            continue;
        for (int v = 0; v < shape->variable_count; v++)
            events.values[(size_t)v * events.count + event] = km_table_at(&table, row, v);
        const double intensity = intensity_at(shape, settings, events, event++);
        if (!isfinite(log(intensity)))
            demo_fail_at(&table, row, -1,
                         "at its start values the model is %g here; it must be "
                         "positive and finite at every event",
                         intensity);
    }
    km_table_free(&table);
    return events;
}

static void print_parameters(const model *shape, const fit_result *result) {
    int width = (int)strlen("parameter");
    for (int i = 0; i < shape->parameter_count; i++)
        width = KM_MAX(width, km_text_width(shape->parameters[i].name));
    printf("%-*s %14s %11s\n", width, "parameter", "value", "error");
    for (int i = 0; i < shape->parameter_count; i++) {
        char name[MAX_NAME];
        if (!is_free(&shape->parameters[i]))
            continue;
        memcpy(name, shape->parameters[i].name, MAX_NAME);
        km_make_printable(name);
        printf("%s%*s %14.8g ", name, width - km_text_width(name), "", result->values[i]);
        if (isnan(result->errors[i]))
            printf("%11s\n", result->at_limit[i] ? "at a limit" : "unknown");
        else
            printf("%11.3g\n", result->errors[i]);
    }
}

static void write_parameters(FILE *out, const model *shape, const fit_result *result) {
    fputs("parameter,value,error\n", out);
    for (int i = 0; i < shape->parameter_count; i++) {
        char value[KM_NUMBER_CHARS], error[KM_NUMBER_CHARS];
        if (!is_free(&shape->parameters[i]))
            continue;
        km_write_csv_text(out, shape->parameters[i].name);
        fprintf(out, ",%s,%s\n", km_format_double(value, result->values[i]),
                result->at_limit[i] ? "" : km_format_double(error, result->errors[i]));
    }
}

static void report_fit(const likelihood *function, const fit_result *result) {
    print_parameters(function->shape, result);
    printf("\n%d events, %" PRId64 " evaluations, negative log-likelihood %.6f\n",
           function->events.count, function->evaluations, result->minimum);
}

static void require_converged(const model *shape, const fit_result *result) {
    if (result->status == FIT_EMPTY)
        demo_fail("the yield \"%s\" fell to 0, so the events say nothing of that species' shape; "
                  "start the shape nearer to the data, or make its parameters constants",
                  shape->parameters[result->culprit].name);
    if (result->status == FIT_FLAT)
        demo_fail("the fit failed: the likelihood has no clear maximum in \"%s\"; fix that "
                  "or a parameter it trades off against, or try other start values or limits",
                  shape->parameters[result->culprit].name);
    if (result->status == FIT_STALLED)
        demo_fail("the fit stopped an estimated %.2g over the minimum; try other start values",
                  result->distance);
}

static void run_fit(const demo_call *call) {
    const demo_target target = demo_chosen_target(call);
    const int bins = (int)demo_whole(call, "bins", 50, 2, 10000);
    const char *table_path = demo_text(call, "output", NULL);
    const char *plot_path = demo_text(call, "plot", NULL);
    model *shape = read_model(call->operands[0]);
    const event_columns events = read_events(call, shape);
    FILE *table = table_path ? demo_create(table_path) : NULL;
    FILE *plot = plot_path ? demo_create(plot_path) : NULL;

    likelihood *function = open_likelihood(shape, events, target);
    fit_result result;
    fit_model(function, &result);
    if (table != stdout && plot != stdout)
        report_fit(function, &result);
    require_converged(shape, &result);
    if (table)
        write_parameters(table, shape, &result);
    if (plot)
        plot_fit(plot, shape, result.values, events, bins);
    close_likelihood(function);
    free(events.values);
    free(shape);
}

static void run_evaluate(const demo_call *call) {
    const demo_target target = demo_chosen_target(call);
    model *shape = read_model(call->operands[0]);
    const event_columns events = read_events(call, shape);
    likelihood *function = open_likelihood(shape, events, target);
    double values[MAX_PARAMETERS];
    settle_at_start(shape, values, function->settings);
    char text[KM_NUMBER_CHARS];
    puts(km_format_double(text, negative_log_likelihood(function, values)));
    close_likelihood(function);
    free(events.values);
    free(shape);
}

static void run_generate(const demo_call *call) {
    const int count = (int)demo_whole(call, "events", 0, 1, MAX_EVENTS);
    const uint64_t seed = demo_seed(call);
    model *shape = read_model(call->operands[0]);
    const event_columns events = sample_events(shape, count, seed);

    const char *names[MAX_VARIABLES];
    list_variables(shape, names);
    km_writer out = demo_start_table(demo_text(call, "output", "-"), events.count,
                                     shape->variable_count, names);
    for (int i = 0; i < events.count; i++) {
        double row[MAX_VARIABLES];
        for (int v = 0; v < shape->variable_count; v++)
            row[v] = events.values[(size_t)v * events.count + i];
        km_writer_row(&out, row);
    }
    free(events.values);
    free(shape);
}

int main(int argc, char **argv) {
    static const demo_command commands[] = {
        {"fit",
         run_fit,
         {"MODEL", "EVENTS"},
         {"output", "plot", "bins", DEMO_ENGINE_OPTIONS, DEMO_TABLE_OPTIONS}},
        {"evaluate", run_evaluate, {"MODEL", "EVENTS"}, {DEMO_ENGINE_OPTIONS, DEMO_TABLE_OPTIONS}},
        {"generate", run_generate, {"MODEL"}, {"output", "events", "seed"}},
        {0}};
    return demo_main(argc, argv, help, commands);
}
