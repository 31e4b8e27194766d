# dpar_configure_target(TARGET) gives one of the project's own targets its language levels,
# warnings, sanitizers and the way to CUDA. Nothing here changes a global flag.

function(dpar_configure_target target)
    set_target_properties(${target} PROPERTIES
        C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
        CUDA_STANDARD 17 CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY Shared)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${DPAR_NVIDIA_RUN_PATH})

    set(c_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
        -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wno-format-truncation)
    if(CMAKE_C_COMPILER_ID MATCHES "Clang")
        list(REMOVE_ITEM c_warnings -Wno-format-truncation)
    endif()
    set(cxx_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
    set(cuda_flags ${DPAR_CUDA_CODE_FLAGS} -Xcompiler=-Wall,-Wextra)
    if(DPAR_WERROR)
        list(APPEND c_warnings -Werror)
        list(APPEND cxx_warnings -Werror)
        list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
    endif()
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:C>:${c_warnings}>" "$<$<COMPILE_LANGUAGE:CXX>:${cxx_warnings}>"
        "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

    if(DPAR_SANITIZE)
        set(sanitize -fsanitize=${DPAR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
        target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
        target_link_options(${target} PRIVATE ${sanitize})
    endif()
    # Clang warns of each `omp simd` that it cannot follow, as around a library call or a sanitizer's.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>")
endfunction()
