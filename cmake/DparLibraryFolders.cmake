# Tells where the libraries that dpar uses must be looked for. CMake's own answer will not do: it
# leaves out CUDA's folder, which only nvcc knows, and it pins the variant of a library that Debian
# lets the user choose.

# Sets `result` to whether a system folder offers the file `library` under the name `name`.
function(dpar_system_offers library name result)
    file(REAL_PATH "${library}" wanted)
    set(${result} OFF PARENT_SCOPE)
    foreach(folder /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib /lib64 /lib)
        if(EXISTS "${folder}/${name}")
            file(REAL_PATH "${folder}/${name}" offered)
            if(offered STREQUAL wanted)
                set(${result} ON PARENT_SCOPE)
            endif()
        endif()
    endforeach()
endfunction()

# dpar_loader_folders(RESULT LIBRARY_FILE...) lists the folders that a run path must name.
function(dpar_loader_folders result)
    set(folders "")
    list(FILTER ARGN INCLUDE REGEX "^/.*\\.so(\\.[0-9.]+)?$")
    foreach(library IN LISTS ARGN)
        file(REAL_PATH "${library}" target)
        cmake_path(GET library FILENAME link_name)
        cmake_path(GET target FILENAME target_name)
        dpar_system_offers("${library}" "${link_name}" offers_link)
        dpar_system_offers("${library}" "${target_name}" offers_target)
        if(NOT offers_link AND NOT offers_target)
            cmake_path(GET target PARENT_PATH folder)
            list(APPEND folders "${folder}")
        endif()
    endforeach()
    list(REMOVE_DUPLICATES folders)
    set(${result} "${folders}" PARENT_SCOPE)
endfunction()

# dpar_linker_folders(RESULT LIBRARY_FILE...) lists the folders that a linker must be told of.
function(dpar_linker_folders result)
    set(folders "")
    # Each compiler finds its own copy of GCC's libraries.
    list(FILTER ARGN EXCLUDE REGEX "^[^/]|/lib(64)?/gcc/")
    foreach(library IN LISTS ARGN)
        cmake_path(GET library FILENAME name)
        dpar_system_offers("${library}" "${name}" offered)
        if(NOT offered)
            cmake_path(GET library PARENT_PATH folder)
            list(APPEND folders "${folder}")
        endif()
    endforeach()
    list(REMOVE_DUPLICATES folders)
    set(${result} "${folders}" PARENT_SCOPE)
endfunction()

# dpar_linker_names(RESULT LIBRARY_FILE...) lists what follows -l for each file.
function(dpar_linker_names result)
    list(TRANSFORM ARGN REPLACE "^.*/lib([^/]+)\\.(so|a)$" "\\1")
    # NVIDIA's Python wheels have libcudnn.so.9 and no libcudnn.so.
    list(TRANSFORM ARGN REPLACE "^.*/([^/]+)$" ":\\1")
    list(REMOVE_DUPLICATES ARGN)
    set(${result} "${ARGN}" PARENT_SCOPE)
endfunction()
