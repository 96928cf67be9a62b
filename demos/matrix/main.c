#include "demos/common/command.h"
#include "demos/matrix/condition.h"
#include "io/number.h"

#include <stdlib.h>

static const char help[] =
    "Usage: demo-matrix COMMAND [FILES] [-o FILE] [options]\n"
    "\n"
    "Dense float64 matrices. Each file is a table of numbers, one row of the matrix a line.\n"
    "\n"
    "  add A B, subtract A B, multiply A B, transpose A\n"
    "  scale A --by X\n"
    "  lu A [--order FILE]     L under the diagonal, whose 1s are implied, and U on and over it;\n"
    "                          row i of L U is row order[i] of A, counted from 0\n"
    "  inverse A\n"
    "  determinant A           the value, its sign, and the natural logarithm of its magnitude\n"
    "  solve A B               the X of A X = B\n"
    "  generate --rows N [--columns N] [--seed N]    random values from -1 to 1\n"
    "\n"
    "  -o, --output FILE       CSV, or .tsv or .npy by its name [standard output]\n"
    "  --form right-two-pass|right-one-pass|left     how LU runs [right-two-pass]\n"
    "\n" DEMO_SHARED_HELP "A matrix has no header unless --header says so.\n";

static const matrix_engine *chosen_engine(const demo_call *call) {
    static const matrix_engine *const engines[] = DEMO_ENGINES(matrix);
    return engines[demo_chosen_target(call)];
}

/* Every line is a row: a guess must not drop one for a header, or a column for row numbers. */
static matrix read_matrix(const demo_call *call, int operand) {
    const km_table_options options = {.header = KM_HEADER_NO, .every_column = true};
    km_table table = demo_read(call, call->operands[operand], options);
    const matrix a = new_matrix(table.n, table.d);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++)
            *cell(a, i, j) = km_table_at(&table, i, j);
    km_table_free(&table);
    return a;
}

static matrix read_square(const demo_call *call) {
    const matrix a = read_matrix(call, 0);
    if (a.rows != a.columns)
        demo_fail("%s needs a square matrix, and %s is %d x %d", call->command->name,
                  call->operands[0], a.rows, a.columns);
    return a;
}

static void require_fit(const demo_call *call, bool fits, matrix a, matrix b, const char *rule) {
    if (!fits)
        demo_fail("%s is %d x %d and %s is %d x %d, but %s needs %s", call->operands[0], a.rows,
                  a.columns, call->operands[1], b.rows, b.columns, call->command->name, rule);
}

static void require_finite(matrix a, const char *what) {
    for (int i = 0; i < cell_count(a); i++)
        if (!isfinite(a.cells[i]))
            demo_fail("%s overflows float64 in row %d, column %d", what, i % a.rows + 1,
                      i / a.rows + 1);
}

static void write_matrix(const char *path, matrix a) {
    require_finite(a, "the result");
    km_writer out = demo_start_table(path, a.rows, a.columns, NULL);
    double *row = demo_allocate(a.columns, sizeof *row);
    for (int i = 0; i < a.rows; i++) {
        for (int j = 0; j < a.columns; j++)
            row[j] = *cell(a, i, j) + 0.0; /* which turns -0 into 0 */
        km_writer_row(&out, row);
    }
    free(row);
}

static void finish_with(const demo_call *call, matrix result) {
    write_matrix(demo_text(call, "output", "-"), result);
    free(result.cells);
}

static lu_factors factor(const demo_call *call, matrix a) {
    const lu_form form = demo_choice(call, "form", LU_RIGHT_TWO_PASS, lu_form_names);
    const lu_factors factors = factor_matrix(chosen_engine(call), a, form);
    require_finite(factors.lu, "the factorisation");
    return factors;
}

#define SINGULAR "%s is singular to working precision: column %d is 0 or depends on those before it"

static lu_factors factor_regular(const demo_call *call, matrix a) {
    const lu_factors factors = factor(call, a);
    const int column = dependent_column(&factors);
    if (column >= 0)
        demo_fail(SINGULAR, call->operands[0], column + 1);
    return factors;
}

/* Pivots that all stand clear of rounding can still hide a singular matrix. */
static void check_condition(const demo_call *call, const lu_factors *factors,
                            void (*complain)(const char *format, ...)) {
    const double condition = condition_of(factors);
    if (condition * DBL_EPSILON >= 1)
        complain("%s is singular to working precision: its condition number is about %.0e, so no "
                 "digit of the result can be trusted",
                 call->operands[0], condition);
}

static void add_signed(const demo_call *call, double sign) {
    const matrix a = read_matrix(call, 0), b = read_matrix(call, 1);
    require_fit(call, a.rows == b.rows && a.columns == b.columns, a, b, "equal shapes");
    chosen_engine(call)->add(a, sign, b);
    free(b.cells);
    finish_with(call, a);
}

static void run_add(const demo_call *call) {
    add_signed(call, 1);
}

static void run_subtract(const demo_call *call) {
    add_signed(call, -1);
}

static void run_scale(const demo_call *call) {
    const double by = demo_real(call, "by", NAN, -DBL_MAX, DBL_MAX);
    if (isnan(by))
        demo_fail_usage("scale needs a factor, as in --by 2");
    const matrix a = read_matrix(call, 0);
    chosen_engine(call)->scale(a, by);
    finish_with(call, a);
}

static void run_transpose(const demo_call *call) {
    const matrix a = read_matrix(call, 0), result = new_matrix(a.columns, a.rows);
    chosen_engine(call)->transpose(a, result);
    free(a.cells);
    finish_with(call, result);
}

static void run_multiply(const demo_call *call) {
    const matrix a = read_matrix(call, 0), b = read_matrix(call, 1);
    require_fit(call, a.columns == b.rows, a, b,
                "a row of the second for each column of the first");
    const matrix result = new_matrix(a.rows, b.columns);
    chosen_engine(call)->multiply(a, b, result);
    free(a.cells);
    free(b.cells);
    finish_with(call, result);
}

static void run_lu(const demo_call *call) {
    lu_factors factors = factor_regular(call, read_square(call));
    const matrix order = new_matrix(factors.lu.rows, 1);
    for (int i = 0; i < order.rows; i++)
        order.cells[i] = i;
    permute_rows(&factors, order);

    write_matrix(demo_text(call, "output", "-"), factors.lu);
    const char *order_path = demo_text(call, "order", NULL);
    bool swapped = false;
    for (int i = 0; i < order.rows; i++)
        swapped |= factors.pivots[i] != i;
    if (order_path)
        write_matrix(order_path, order);
    else if (swapped)
        demo_note("pivoting swapped rows; --order FILE writes their order");
    free(order.cells);
    free_factors(&factors);
}

static void solve_and_finish(const demo_call *call, matrix a, matrix b) {
    lu_factors factors = factor_regular(call, a);
    check_condition(call, &factors, demo_fail);
    solve_with(chosen_engine(call), &factors, b);
    free_factors(&factors);
    finish_with(call, b);
}

static void run_inverse(const demo_call *call) {
    const matrix a = read_square(call);
    solve_and_finish(call, a, identity_matrix(a.rows));
}

static void run_solve(const demo_call *call) {
    const matrix a = read_square(call), b = read_matrix(call, 1);
    require_fit(call, a.rows == b.rows, a, b, "equally many rows");
    solve_and_finish(call, a, b);
}

static void run_determinant(const demo_call *call) {
    lu_factors factors = factor(call, read_square(call));
    const int column = dependent_column(&factors);
    if (column >= 0)
        demo_note(SINGULAR, call->operands[0], column + 1);
    else
        check_condition(call, &factors, demo_note);
    const determinant found =
        column >= 0 ? (determinant){0, 0, -INFINITY} : determinant_of(&factors);
    char value[KM_NUMBER_CHARS], logarithm[KM_NUMBER_CHARS];
    fprintf(demo_create(demo_text(call, "output", "-")), "determinant,sign,log_abs\n%s,%d,%s\n",
            km_format_double(value, found.value), found.sign,
            km_format_double(logarithm, found.logarithm));
    free_factors(&factors);
}

static void run_generate(const demo_call *call) {
    const int64_t rows = demo_whole(call, "rows", 0, 1, MAX_CELLS);
    if (rows == 0)
        demo_fail_usage("generate needs a size, as in --rows 100");
    const int64_t columns = demo_whole(call, "columns", rows, 1, MAX_CELLS);
    finish_with(call, random_matrix(rows, columns, demo_seed(call)));
}

#define USUAL_OPTIONS "output", DEMO_ENGINE_OPTIONS, DEMO_TABLE_OPTIONS

int main(int argc, char **argv) {
    static const demo_command commands[] = {
        {"add", run_add, {"A", "B"}, {USUAL_OPTIONS}},
        {"subtract", run_subtract, {"A", "B"}, {USUAL_OPTIONS}},
        {"multiply", run_multiply, {"A", "B"}, {USUAL_OPTIONS}},
        {"transpose", run_transpose, {"A"}, {USUAL_OPTIONS}},
        {"scale", run_scale, {"A"}, {"by", USUAL_OPTIONS}},
        {"lu", run_lu, {"A"}, {"order", "form", USUAL_OPTIONS}},
        {"inverse", run_inverse, {"A"}, {"form", USUAL_OPTIONS}},
        {"determinant", run_determinant, {"A"}, {"form", USUAL_OPTIONS}},
        {"solve", run_solve, {"A", "B"}, {"form", USUAL_OPTIONS}},
        {"generate", run_generate, {NULL}, {"rows", "columns", "seed", "output"}},
        {0}};
    return demo_main(argc, argv, help, commands);
}
