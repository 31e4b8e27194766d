# Pools, and their servers and clients.

add_library(dpar_serving_support STATIC support/service.c support/traffic.c support/turnstile.c)
dpar_configure_target(dpar_serving_support)
target_link_libraries(dpar_serving_support PUBLIC dpar_test_support)

foreach(name pool pool_arguments pool_bytes pool_lengths pool_queues pool_sockets)
    dpar_add_suite(${name} SOURCES ${name}.c LIBRARIES dpar_serving_support)
endforeach()
foreach(name pool_bad_peers pool_fast_forward)
    dpar_add_suite(${name} SOURCES ${name}.c PRIVATE_API
        LIBRARIES dpar_serving_support dpar_test_support)
endforeach()

include(../virtual_gpus/DparVirtualGpus.cmake)

set(wrapped malloc calloc realloc posix_memalign free pthread_create)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
dpar_add_suite(pool_host_memory SOURCES pool_host_memory.c ../faults/support/heap.c PRIVATE_API
    LIBRARIES dpar_serving_support dpar_test_support LINK_OPTIONS ${wrapped})

if(DPAR_WITH_VIRTUAL_GPUS)
    foreach(name pool_gpu_faults pool_overlap sparse_requests)
        dpar_add_virtual_suite(${name} SOURCES ${name}.c LIBRARIES dpar_serving_support
            PLACEMENTS gpu ENVIRONMENT VGPU_COUNT=3)
    endforeach()
endif()
