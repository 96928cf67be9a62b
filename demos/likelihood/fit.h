/* A whole fit: the search from the model's start, any others that it calls for, and a verdict. */
#pragma once

#include "demos/likelihood/search.h"

/* The likelihood must be finite at the start values. */
void fit_model(likelihood *function, fit_result *result);
