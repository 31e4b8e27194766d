# Operations and losses written as a user writes them, and the public checks of them.

dpar_add_suite(operations SOURCES callbacks.c checks.c losses.c mistakes.c samples.c)
target_compile_definitions(test_operations PRIVATE WITH_CUDA=${DPAR_WITH_CUDA})
if(DPAR_WITH_CUDA)
    target_sources(test_operations PRIVATE loops.cu)
endif()
