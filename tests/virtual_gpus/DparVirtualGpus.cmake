# DPAR_WITH_VIRTUAL_GPUS says whether this build has them. The sanitizers refuse RTLD_DEEPBIND,
# with which the copies of NCCL are loaded.
set(DPAR_WITH_VIRTUAL_GPUS OFF)
if(DPAR_WITH_NCCL AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13.0 AND NOT DPAR_SANITIZE)
    set(DPAR_WITH_VIRTUAL_GPUS ON)
endif()

# As dpar_add_suite, for a suite that always runs on virtual GPUs and may call CUDA itself.
function(dpar_add_virtual_suite name)
    dpar_add_suite(${name} ${ARGN} LIBRARIES CUDA::cudart LABELS virtual
        ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:virtual_gpus>")
    add_dependencies(test_${name} virtual_gpus)
endfunction()
