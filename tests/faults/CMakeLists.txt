# Suites that starve, stall and break the library, and the soak program.

include(../virtual_gpus/DparVirtualGpus.cmake)

set(cuda_runtime "")
if(DPAR_WITH_CUDA)
    set(cuda_runtime CUDA::cudart)
endif()

add_library(dpar_fault_support STATIC support/course.c support/hazard.c support/scarcity.c)
dpar_configure_target(dpar_fault_support)
target_compile_definitions(dpar_fault_support PRIVATE DP_WITH_CUDA=${DPAR_WITH_CUDA})
target_link_libraries(dpar_fault_support PUBLIC dpar_test_support ${cuda_runtime})

dpar_add_suite(changing_load SOURCES changing_load.c LIBRARIES dpar_fault_support)
dpar_add_suite(failed_replicas SOURCES failed_replicas.c LIBRARIES dpar_fault_support)
dpar_add_suite(taking_over SOURCES taking_over.c support/breakdown.c PRIVATE_API
    LIBRARIES dpar_fault_support LINK_OPTIONS LINKER:--wrap=dp_program_run,--wrap=dp_call_collective
    PLACEMENTS cpu gpu multi_gpu)
dpar_add_suite(forks SOURCES forks.c LIBRARIES dpar_fault_support PLACEMENTS cpu gpu)
dpar_add_suite(cpu_quota SOURCES cpu_quota.c PLACEMENTS cpu)

# The sanitizers need address space of their own, and hold signals back.
if(NOT DPAR_SANITIZE)
    dpar_add_suite(crowded_host SOURCES crowded_host.c LIBRARIES dpar_fault_support PLACEMENTS cpu)
endif()

set(wrapped malloc calloc realloc posix_memalign free pthread_create)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
dpar_add_suite(host_memory SOURCES host_memory.c support/heap.c PRIVATE_API
    LIBRARIES dpar_fault_support LINK_OPTIONS ${wrapped} PLACEMENTS cpu gpu multi_gpu)

if(DPAR_WITH_CUDA)
    dpar_add_suite(capturing_host SOURCES capturing_host.c LIBRARIES dpar_fault_support
        PLACEMENTS gpu multi_gpu)
    dpar_add_suite(freeing_host SOURCES freeing_host.c support/churn.c LIBRARIES dpar_fault_support
        PLACEMENTS gpu multi_gpu)
endif()

if(DPAR_WITH_VIRTUAL_GPUS)
    dpar_add_virtual_suite(odd_machines SOURCES odd_machines.c LIBRARIES dpar_fault_support
        PLACEMENTS gpu ENVIRONMENT VGPU_COUNT=2 CK_FORK=yes)
    dpar_add_virtual_suite(device_names SOURCES device_names.c PLACEMENTS gpu
        ENVIRONMENT VGPU_COUNT=3 "VGPU_NAMES=Card Alpha 20,Card Beta 40,Old Card"
                    VGPU_PCI_BUSES=c1,3b,01 VGPU_MEMORY_MIB=2048,4096,8192 VGPU_CAPABILITIES=,,61)
    dpar_add_virtual_suite(contexts SOURCES contexts.c LIBRARIES dpar_fault_support PLACEMENTS gpu
        ENVIRONMENT VGPU_COUNT=3)
    dpar_add_virtual_suite(corrupt_peers SOURCES corrupt_peers.c LIBRARIES dpar_fault_support
        PLACEMENTS multi_gpu ENVIRONMENT VGPU_PEERS=corrupt)
    foreach(name broken_links gpu_memory)
        dpar_add_virtual_suite(${name} SOURCES ${name}.c LIBRARIES dpar_fault_support
            PLACEMENTS multi_gpu)
    endforeach()
endif()

add_executable(soak soak.c)
dpar_configure_target(soak)
set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_compile_definitions(soak PRIVATE DP_WITH_CUDA=${DPAR_WITH_CUDA})
target_link_libraries(soak PRIVATE dpar ${cuda_runtime})

# The sanitizers hold on to freed memory, so it cannot stay flat under them.
if(NOT DPAR_SANITIZE)
    add_test(NAME soak.cpu COMMAND soak --devices cpu,cpu --steps 10000 --rounds 100)
    add_test(NAME soak.gpu COMMAND soak --steps 1000 --rounds 10)
    set_tests_properties(soak.cpu PROPERTIES LABELS cpu)
    set_tests_properties(soak.gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()
