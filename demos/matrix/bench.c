/* Milliseconds for each operation and size, from host memory to host memory. An engine must give
 * the reference's bits, and cuSOLVER its values to within rounding. */
#include "demos/common/command.h"
#include "demos/common/timing.h"
#include "demos/matrix/algebra.h"
#include "demos/matrix/cusolver.h"

#include <stdlib.h>

static const char help[] = "Usage: bench-matrix [--largest N] [--device auto|cpu|cuda]\n"
                           "Times demo-matrix on random matrices from 32 x 32 up [2048].\n";

enum { SMALLEST = 32, MOST_SIZES = 8 };

/* The first three are the values of lu_form. */
enum { SOLVE = LU_LEFT + 1, DETERMINANT, INVERSE, MULTIPLY, ADD, SCALE, TRANSPOSE, OPERATIONS };

static const struct {
    const char *name, *work, *depth;
} operations[] = {{"LU, right, two passes", "⅔ n³", "n log n"},
                  {"LU, right, one pass", "n³", "n log n"},
                  {"LU, left", "⅔ n³", "n²"},
                  {"solve", "⅔ n³", "n log n"},
                  {"determinant", "⅔ n³", "n log n"},
                  {"inverse", "2⅔ n³", "n log n"},
                  {"multiply", "2 n³", "n"},
                  {"add", "n²", "1"},
                  {"scale", "n²", "1"},
                  {"transpose", "n²", "1"}};

typedef struct trial {
    const matrix_engine *engine; /* NULL for cuSOLVER */
    int operation;
    matrix input, a, b; /* the result is left in a and b */
} trial;

static void reset_operands(void *user) {
    trial *self = user;
    const int n = self->input.rows;
    memcpy(self->a.cells, self->input.cells, cell_count(self->a) * sizeof(double));
    for (int j = 0; j < self->b.columns; j++)
        for (int i = 0; i < n; i++)
            *cell(self->b, i, j) = i == j;
}

static void run_with_lu(trial *self) {
    const lu_form form = self->operation < SOLVE ? self->operation : LU_RIGHT_TWO_PASS;
    const lu_factors factors = factor_matrix(self->engine, self->a, form);
    if (self->operation == DETERMINANT)
        self->b.cells[0] = determinant_of(&factors).logarithm;
    else if (self->operation >= SOLVE)
        solve_with(self->engine, &factors, self->b);
    free(factors.pivots);
}

static void run_operation(void *user) {
    trial *self = user;
#ifdef DEMO_HAVE_CUSOLVER
    if (!self->engine) {
        cusolver_solve(self->a, self->operation < SOLVE ? (matrix){0} : self->b);
        return;
    }
#endif
    if (self->operation == MULTIPLY)
        self->engine->multiply(self->a, self->input, self->b);
    else if (self->operation == ADD)
        self->engine->add(self->a, 1, self->input);
    else if (self->operation == SCALE)
        self->engine->scale(self->a, M_PI);
    else if (self->operation == TRANSPOSE)
        self->engine->transpose(self->a, self->b);
    else
        run_with_lu(self);
}

static void require_close(const trial *self, matrix got, matrix wanted) {
    const double tolerance = self->engine ? 0 : 1e-7;
    for (int i = 0; i < cell_count(got); i++)
        if (!(fabs(got.cells[i] - wanted.cells[i]) <= tolerance * (1 + fabs(wanted.cells[i]))))
            demo_fail("%s at size %d on %s: cell %d is %.17g, and the reference has %.17g",
                      operations[self->operation].name, got.rows,
                      self->engine ? "Thrust" : "cuSOLVER", i, got.cells[i], wanted.cells[i]);
}

/* Times one operation on each engine. The first is the reference. */
static void measure(const matrix_engine *const *engines, int count, int operation, int n,
                    double *seconds) {
    const matrix input = random_matrix(n, n, n);
    trial trials[3];
    for (int e = 0; e < count; e++) {
        const matrix b = new_matrix(n, operation == SOLVE || operation == DETERMINANT ? 1 : n);
        trials[e] = (trial){engines[e], operation, input, new_matrix(n, n), b};
        if (n == SMALLEST) { /* The first call loads kernels, which can outlast all the rest. */
            reset_operands(&trials[e]);
            run_operation(&trials[e]);
        }
        seconds[e] = demo_median_seconds(reset_operands, run_operation, &trials[e]);
        require_close(&trials[e], trials[e].a, trials[0].a);
        require_close(&trials[e], trials[e].b, trials[0].b);
    }
    for (int e = 0; e < count; e++) {
        free(trials[e].a.cells);
        free(trials[e].b.cells);
    }
    free(input.cells);
}

static bool cusolver_runs(int operation, demo_target target) {
#ifndef DEMO_HAVE_CUSOLVER
    target = DEMO_REFERENCE;
#endif
    return target == DEMO_THRUST_CUDA &&
           (operation == LU_RIGHT_TWO_PASS || operation == SOLVE || operation == INVERSE);
}

static void print_header(int sizes) {
    printf("\n| milliseconds | work | depth | on |");
    for (int s = 0; s < sizes; s++)
        printf(" %d |", SMALLEST << s);
    printf("\n|");
    for (int column = 0; column < sizes + 4; column++)
        printf(" --- |");
    printf("\n");
}

static void print_operation(int operation, demo_target target, int sizes) {
    static const matrix_engine *const built[] = DEMO_ENGINES(matrix);
    const matrix_engine *const engines[] = {&matrix_reference, built[target], NULL};
    const char *const names[] = {
        "reference", target == DEMO_THRUST_CUDA ? "Thrust, GPU" : "Thrust, CPU", "cuSOLVER"};
    const int count = 1 + (target != DEMO_REFERENCE) + cusolver_runs(operation, target);

    double seconds[MOST_SIZES][3];
    for (int s = 0; s < sizes; s++)
        measure(engines, count, operation, SMALLEST << s, seconds[s]);
    printf("| %s | %s | %s ", operations[operation].name, operations[operation].work,
           operations[operation].depth);
    for (int e = 0; e < count; e++) {
        printf("%s| %s |", e ? "| | | " : "", names[e]);
        for (int s = 0; s < sizes; s++)
            printf(seconds[s][e] < 0.1 ? " %.3g |" : " %.0f |", 1e3 * seconds[s][e]);
        printf("\n");
    }
    fflush(stdout);
}

static void run(const demo_call *call) {
    const int64_t largest =
        demo_whole(call, "largest", 2048, SMALLEST, SMALLEST << (MOST_SIZES - 1));
    const int sizes = km_bit_length(largest / SMALLEST);
    const demo_target target = demo_chosen_target(call);
    demo_print_machine();
    print_header(sizes);
    for (int operation = 0; operation < OPERATIONS; operation++)
        print_operation(operation, target, sizes);
}

int main(int argc, char **argv) {
    static const demo_command command = {"", run, {NULL}, {"largest", "device"}};
    return demo_main(argc, argv, help, &command);
}
