# `dpar_mpi` (also dpar::mpi), a library of its own so that the core never links MPI.

if(NOT DPAR_MPI)
    return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
    dpar_report_missing(DPAR_MPI "MPI was not found")
    return()
endif()

add_library(dpar_mpi SHARED "${PROJECT_SOURCE_DIR}/runtime/cluster/mpi.c")
add_library(dpar::mpi ALIAS dpar_mpi)
dpar_configure_target(dpar_mpi)
dpar_configure_shared_library(dpar_mpi "${PROJECT_SOURCE_DIR}/include/dpar/mpi.h")
set_target_properties(dpar_mpi PROPERTIES C_VISIBILITY_PRESET hidden EXPORT_NAME mpi)
target_link_libraries(dpar_mpi PUBLIC dpar PRIVATE dpar_private MPI::MPI_C)
