/* Uses dpar_mpi as a program with no MPI header or flag of its own does. */
#include <dpar/mpi.h>
#include <stdio.h>

int main(void) {
    dp_cluster *cluster;
    if (dp_mpi_cluster_create(&cluster) != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        return 1;
    }
    printf("rank %d of %d\n", dp_cluster_rank(cluster), dp_cluster_process_count(cluster));
    dp_cluster_destroy(cluster);
}
