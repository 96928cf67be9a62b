/* How far the rounding in an LU factorisation can move the solution of A x = b. */
#pragma once

#include "demos/matrix/algebra.h"

/* An estimate of A's condition number, in n^2 steps: x has about 16 - log10 of it correct digits.
 * The units of A's rows, or of its columns, do not count. U's diagonal has no 0. */
double condition_of(const lu_factors *factors);
