/* The engines of this build, and the choice of a device for a call. */
#ifndef KM_PIPELINE_ENGINES_H
#define KM_PIPELINE_ENGINES_H

#include "pipeline/job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills the table for KM_DEVICE_CPU or KM_DEVICE_CUDA. False when the build has no such engine. */
bool km_engine_stages(km_engine engine, km_device device, km_stages *stages);

/* The thrust engine, once for each of Thrust's systems. The second pair sets the queries. */
void km_thrust_stages_on_cpu(km_stages *stages);
void km_thrust_stages_on_cuda(km_stages *stages);
void km_thrust_queries_on_cpu(km_stages *stages);
void km_thrust_queries_on_cuda(km_stages *stages);

/* What a context keeps of a GPU between calls. */
typedef struct km_cuda km_cuda;

#define KM_MOST_WORKERS 16

/* The same, once for each thread that has run problems of a batch on it. */
typedef struct km_gpus {
    km_cuda *of_worker[KM_MOST_WORKERS];
} km_gpus;

/* Gives the job its device, threads and stages. `passes` is about how often the call will compare
 * every point with k centroids. On failure the job has the CPU, and an error. */
void km_place_job(km_job *job, km_cuda **gpu, const km_points *points, int64_t k, double passes);

/* For a copy of a job that was placed on a GPU, with a new workspace: the same GPU, on the calling
 * thread's own stream, shared among that many `workers`. */
void km_place_worker(km_job *job, km_cuda **gpu, const km_points *points, int workers);

void km_gpu_trim(km_cuda *gpu);
void km_gpu_close(km_cuda *gpu);

#ifdef __cplusplus
}
#endif
#endif
