// CCCL, the home of Thrust and CUB, is moving its small pieces from thrust:: to cuda::, and warns
// of the old names. The lessons use the new ones, and this file lends them to an older Thrust.
#pragma once

#include <thrust/functional.h>
#include <thrust/version.h>

#if __has_include(<cuda/std/functional>)
#include <cuda/std/functional>
#else
namespace cuda::std {
using thrust::equal_to, thrust::plus;
}
#endif

#if THRUST_VERSION >= 200800
#include <cuda/functional>
#else
namespace cuda {
using thrust::minimum;
}
#endif

#if THRUST_VERSION >= 300100
#include <cuda/iterator>
#else
#include <thrust/iterator/constant_iterator.h>
namespace cuda {
using thrust::make_constant_iterator;
}
#endif
