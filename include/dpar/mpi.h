/* A cluster of the processes that mpirun or srun started. This is the separate library dpar_mpi,
 * and dpar.h does not include it. */
#ifndef DPAR_MPI_H
#define DPAR_MPI_H

#include <dpar/cluster.h>

DP_BEGIN_DECLARATIONS

/* Joins MPI_COMM_WORLD, through a communicator of its own. Every process must call it.
 *
 * If the program has not initialised MPI, this does, and the cluster's end finalises it: destroy
 * the cluster last, on this thread. If it ends on another, as when a stuck handle is released in
 * the background, MPI is finalised when this thread exits the program.
 *
 * Otherwise MPI must have at least MPI_THREAD_SERIALIZED and, at that level, the program makes no
 * MPI call while another of its threads is in dpar. */
DP_API dp_status dp_mpi_cluster_create(dp_cluster **cluster);

DP_END_DECLARATIONS

#endif
