# Finds this machine's GPUs without the CUDA compiler, which takes seconds just to enable.

# Sets `result` to their architectures, such as 90-real; to NONE; or to UNKNOWN if there is a driver
# that does not tell.
function(dpar_find_present_gpus result)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
    if(status EQUAL 0 AND listing MATCHES "^([0-9]+\\.[0-9]\n)+$")
        string(REGEX MATCHALL "[0-9.]+" found "${listing}")
        list(TRANSFORM found REPLACE "\\.(.)" "\\1-real")
        list(REMOVE_DUPLICATES found)
    elseif(status EQUAL 0 OR EXISTS /dev/nvidiactl OR EXISTS /dev/nvmap)
        set(found UNKNOWN)
    else()
        set(found NONE)
    endif()
    set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Sets `result` to whether the CUDA compiler can make machine code for all the architectures.
function(dpar_compiler_knows architectures result)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code
        OUTPUT_VARIABLE known ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    list(TRANSFORM known APPEND -real)
    list(REMOVE_ITEM architectures ${known})
    if(architectures)
        set(${result} OFF PARENT_SCOPE)
    else()
        set(${result} ON PARENT_SCOPE)
    endif()
endfunction()
