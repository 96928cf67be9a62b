#include "cli/keymeans/tool.h"
#include "keymeans_mpi.h"

static bool join(km_options *options) {
    static MPI_Comm world;
    world = MPI_COMM_WORLD;
    return km_mpi_join(options, &world) == KM_OK;
}

int main(int argc, char **argv) {
    int provided = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    program self = {"keymeans-mpi", FIT | PREDICT | SWEEP, rank == 0, join};
    int code = run_tool(&self, argc, argv);
    MPI_Finalize();
    return code;
}
