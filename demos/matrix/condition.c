/* The elimination leaves each row wrong by a rounding error of the largest row that went into it.
 * With those sizes on the diagonal of G, and the units of x on that of C, the condition number is
 * the largest absolute row sum of M = C^-1 (L U)^-1 G. It is a form of Skeel's. */
#include "demos/matrix/condition.h"

#include <stdlib.h>

enum { ROUNDS = 4 };

static void measure_rows(matrix lu, const double *units, double *sizes) {
    for (int j = 0; j < lu.rows; j++)
        for (int i = 0; i <= j; i++)
            sizes[i] += fabs(*cell(lu, i, j)) * units[j];
    /* From the last step back, so that sizes[k] is still that of U's row. */
    for (int k = lu.rows - 1; k >= 0; k--)
        for (int i = k + 1; i < lu.rows; i++)
            sizes[i] = fmax(sizes[i], fabs(*cell(lu, i, k)) * sizes[k]);
}

/* x becomes the y of (L U)' y = x. */
static void substitute_transposed(matrix lu, double *x) {
    for (int k = 0; k < lu.rows; k++) {
        for (int i = 0; i < k; i++)
            x[k] -= *cell(lu, i, k) * x[i];
        x[k] /= *cell(lu, k, k);
    }
    for (int k = lu.rows - 1; k >= 0; k--)
        for (int i = k + 1; i < lu.rows; i++)
            x[k] -= *cell(lu, i, k) * x[i];
}

/* Hager's search: M times the signs of one of its rows gives that row's absolute sum, and shows
 * which row to try next. It starts from a random mix of rows, since a regular one can cancel. */
static double largest_row_sum(matrix lu, const double *units) {
    const int n = lu.rows;
    const matrix x = random_matrix(n, 1, 0), sizes = new_matrix(n, 1);
    measure_rows(lu, units, sizes.cells);
    double largest = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < n; i++)
            x.cells[i] /= units[i];
        substitute_transposed(lu, x.cells);
        for (int i = 0; i < n; i++)
            x.cells[i] = copysign(sizes.cells[i], x.cells[i]);
        matrix_reference.substitute(lu, x);

        int best = 0;
        for (int i = 0; i < n; i++) {
            x.cells[i] = isnan(x.cells[i]) ? INFINITY : fabs(x.cells[i]) / units[i];
            best = x.cells[i] > x.cells[best] ? i : best;
        }
        largest = fmax(largest, x.cells[best]);
        for (int i = 0; i < n; i++)
            x.cells[i] = i == best;
    }
    free(x.cells);
    free(sizes.cells);
    return largest;
}

/* The better of two choices of units: those given, and those that make U's columns equal. */
double condition_of(const lu_factors *factors) {
    const matrix lu = factors->lu, units = new_matrix(lu.rows, 1);
    for (int j = 0; j < lu.rows; j++)
        units.cells[j] = 1;
    const double as_given = largest_row_sum(lu, units.cells);
    for (int j = 0; j < lu.rows; j++) {
        double largest = DBL_MIN;
        for (int i = 0; i <= j; i++)
            largest = fmax(largest, fabs(*cell(lu, i, j)));
        units.cells[j] = 1 / largest;
    }
    const double rescaled = largest_row_sum(lu, units.cells);
    free(units.cells);
    return fmin(as_given, rescaled);
}
