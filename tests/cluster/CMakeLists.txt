# Suites that mpirun starts several times over. They stay on shared memory and loopback.

dpar_add_suite(gpu_division PRIVATE_API SOURCES gpu_division.c
    LINK_OPTIONS LINKER:--wrap=dp_parse_devices LINKER:--wrap=dp_describe_device)

include(../virtual_gpus/DparVirtualGpus.cmake)
if(DPAR_WITH_VIRTUAL_GPUS)
    foreach(name process_pairs stale_sums)
        dpar_add_virtual_suite(${name} SOURCES ${name}.c pair.c ../faults/support/churn.c
            LIBRARIES dpar_fault_support PLACEMENTS gpu ENVIRONMENT VGPU_COUNT=2 CK_FORK=yes)
    endforeach()
endif()

# Open MPI's own threads are not built for ThreadSanitizer.
if(NOT TARGET dpar_mpi OR DPAR_SANITIZE MATCHES "thread")
    add_test(NAME cluster.cpu COMMAND sh -c
        "echo 'Skipped: these need MPI, and a build without ThreadSanitizer'; exit 77")
    set_tests_properties(cluster.cpu PROPERTIES LABELS "cpu;cluster" SKIP_RETURN_CODE 77)
    return()
endif()

add_executable(test_cluster_late_release late_release.c)
dpar_configure_target(test_cluster_late_release)
target_link_libraries(test_cluster_late_release PRIVATE dpar_mpi MPI::MPI_C Threads::Threads)

foreach(suite together lost_process)
    add_executable(test_cluster_${suite} ${suite}.c member.c)
    dpar_configure_target(test_cluster_${suite})
    set_target_properties(test_cluster_${suite} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
    target_link_libraries(test_cluster_${suite} PRIVATE dpar_test_support dpar_mpi MPI::MPI_C)
endforeach()
target_sources(test_cluster_together PRIVATE
    accumulation.c bf16_gradients.c captured_steps.c exchanges.c lengths.c metrics.c
    sharded_optimizer.c taking_over.c)

function(add_cluster_test name placement)
    add_test(NAME cluster_${name}.${placement} COMMAND ${ARGN})
    set_tests_properties(cluster_${name}.${placement} PROPERTIES
        LABELS "${placement};cluster" SKIP_RETURN_CODE 77 TIMEOUT 300
        ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE}")
endfunction()

set(launch "${CMAKE_CURRENT_SOURCE_DIR}/launch")
set(outlive "${CMAKE_CURRENT_SOURCE_DIR}/outlive")
add_cluster_test(of_3 cpu "${launch}" -n 3 $<TARGET_FILE:test_cluster_together> cpu)
add_cluster_test(of_2 gpu "${launch}" -n 2 $<TARGET_FILE:test_cluster_together> gpu)
add_cluster_test(of_3 gpu "${launch}" -n 3 $<TARGET_FILE:test_cluster_together> gpu)
add_cluster_test(late_release cpu "${launch}" -n 2 $<TARGET_FILE:test_cluster_late_release>)
foreach(fate killed_between_steps killed_in_a_step stalled)
    add_cluster_test(${fate} cpu "${outlive}" ${fate} $<TARGET_FILE:test_cluster_lost_process> cpu)
endforeach()
add_cluster_test(killed_in_a_step gpu
    "${outlive}" killed_in_a_step $<TARGET_FILE:test_cluster_lost_process> gpu)

if(DPAR_BUILD_EXAMPLES AND NOT DPAR_SANITIZE)
    add_cluster_test(across_hosts cpu
        "${CMAKE_CURRENT_SOURCE_DIR}/across-hosts" $<TARGET_FILE:dpar-train>)
    add_cluster_test(under_slurm cpu
        "${CMAKE_CURRENT_SOURCE_DIR}/under-slurm" $<TARGET_FILE:dpar-train>)
endif()
