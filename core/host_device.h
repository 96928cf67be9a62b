/* The CPU as a device. */
#ifndef KM_CORE_HOST_DEVICE_H
#define KM_CORE_HOST_DEVICE_H

#include "core/workspace.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const km_device_ops km_host_device;

/* The threads to use when the caller asks for `wanted`, 0 being OpenMP's default. */
int km_host_threads(int64_t wanted);

/* Where the host device's first lap begins. */
void km_start_clock(km_workspace *ws);

/* Gives each thread of a team of that size the default floating-point environment, and later its
 * own again: the caller may have set flush-to-zero or another rounding mode. */
void km_enter_default_arithmetic(int threads);
void km_leave_default_arithmetic(int threads);

#ifdef __cplusplus
}
#endif
#endif
