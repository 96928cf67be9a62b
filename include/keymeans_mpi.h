/* keymeans on MPI. Each rank passes its own rows, and all get the bits of one call on all rows.
 *
 *     MPI_Comm world = MPI_COMM_WORLD;
 *     km_options options = km_default_options();
 *     km_mpi_join(&options, &world);
 *     km_fit(context, &own_rows, k, &options, centroids, own_labels);
 *
 * Rank 0 holds the first rows, and a rank may hold none. Every rank makes the same calls with the
 * same k and options. MPI is called on the calling thread alone, so MPI_THREAD_FUNNELED is enough.
 *
 * All of it is in this header, so that it works with whichever MPI the program is built with.
 */
#ifndef KEYMEANS_MPI_H
#define KEYMEANS_MPI_H

#include <mpi.h>

#include "keymeans.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A km_allreduce_fn whose data is an MPI_Comm *. Unsigned sums wrap, as the library's must. */
static inline int km_mpi_allreduce(int64_t *values, int64_t count, void *communicator) {
    const int64_t most = INT64_C(1) << 27; /* MPI counts in int, some of it in bytes */
    for (int64_t done = 0; done < count; done += most) {
        int piece = (int)(count - done < most ? count - done : most);
        if (MPI_Allreduce(MPI_IN_PLACE, values + done, piece, MPI_UINT64_T, MPI_SUM,
                          *(MPI_Comm *)communicator) != MPI_SUCCESS)
            return 1;
    }
    return 0;
}

/* This rank's place among the ranks on its machine, and their number. Every rank must call it. */
static inline km_status km_mpi_local_rank(MPI_Comm communicator, int *rank, int *ranks) {
    MPI_Comm machine;
    if (MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) !=
        MPI_SUCCESS)
        return KM_ERROR_RANKS;
    int failed =
        MPI_Comm_rank(machine, rank) != MPI_SUCCESS || MPI_Comm_size(machine, ranks) != MPI_SUCCESS;
    MPI_Comm_free(&machine);
    return failed ? KM_ERROR_RANKS : KM_OK;
}

/* This rank's share of the cores that it may run on, or 0 on failure. Every rank must call it. */
static inline int km_mpi_threads(MPI_Comm communicator) {
    MPI_Comm machine;
    if (MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) !=
        MPI_SUCCESS)
        return 0;
    int threads = km_cpu_threads(km_mpi_allreduce, &machine);
    MPI_Comm_free(&machine);
    return threads;
}

/* Fills in the options' allreduce, rank and ranks, and `threads` if that is 0. Unless they ask for
 * the CPU or name a GPU, the ranks on a machine also take its GPUs in turn. Every rank must call
 * it, and `communicator` must outlive the options. */
static inline km_status km_mpi_join(km_options *options, MPI_Comm *communicator) {
    int rank = 0, ranks = 0, local_rank = 0, local_ranks = 0,
        threads = km_mpi_threads(*communicator);
    if (!threads || MPI_Comm_rank(*communicator, &rank) != MPI_SUCCESS ||
        MPI_Comm_size(*communicator, &ranks) != MPI_SUCCESS ||
        km_mpi_local_rank(*communicator, &local_rank, &local_ranks) != KM_OK)
        return KM_ERROR_RANKS;
    options->allreduce = km_mpi_allreduce;
    options->allreduce_data = communicator;
    options->rank = rank;
    options->ranks = ranks;
    options->threads = options->threads ? options->threads : threads;
    int gpus = options->device != KM_DEVICE_CPU && options->device_index < 0 ? km_gpu_count() : 0;
    if (gpus > 0)
        options->device_index = local_rank % gpus;
    return KM_OK;
}

#ifdef __cplusplus
}
#endif
#endif
