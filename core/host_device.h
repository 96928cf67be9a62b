/* The CPU as a device. */
#ifndef KM_CORE_HOST_DEVICE_H
#define KM_CORE_HOST_DEVICE_H

#include "core/threads.h"
#include "core/workspace.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const km_device_ops km_host_device;

/* Where the host device's first lap begins. */
void km_start_clock(km_workspace *ws);

/* Gives the caller, and the other threads of an OpenMP team of that size, the default
 * floating-point environment, and later their own again: a program may have set flush-to-zero or
 * another rounding mode. */
void km_enter_default_arithmetic(int threads);
void km_leave_default_arithmetic(int threads);

#ifdef __cplusplus
}
#endif
#endif
