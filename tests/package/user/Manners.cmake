# What a parent project may expect of dpar as its subproject.

set(settings
    BUILD_SHARED_LIBS BUILD_TESTING CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS
    CMAKE_INSTALL_PREFIX CMAKE_INSTALL_RPATH CMAKE_MODULE_PATH CMAKE_POSITION_INDEPENDENT_CODE
    CMAKE_PROJECT_VERSION CMAKE_CUDA_RUNTIME_LIBRARY CPACK_GENERATOR
    CMAKE_ARCHIVE_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY CMAKE_RUNTIME_OUTPUT_DIRECTORY
    CMAKE_EXE_LINKER_FLAGS CMAKE_SHARED_LINKER_FLAGS CMAKE_${LANGUAGE}_FLAGS
    CMAKE_${LANGUAGE}_FLAGS_RELEASE CMAKE_${LANGUAGE}_STANDARD CMAKE_${LANGUAGE}_VISIBILITY_PRESET)

macro(note_settings)
    foreach(name IN LISTS settings)
        set(noted_${name} "${${name}}")
    endforeach()
endmacro()

function(expect_same_settings)
    foreach(name IN LISTS settings)
        if(NOT "${${name}}" STREQUAL "${noted_${name}}")
            message(SEND_ERROR "dpar changed ${name} from `${noted_${name}}` to `${${name}}`")
        endif()
    endforeach()
endfunction()

function(expect_only_libraries folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(type ${target} TYPE)
        if(type STREQUAL "EXECUTABLE" OR NOT target MATCHES "^dpar(_|$)")
            message(SEND_ERROR "dpar added the target ${target}")
        endif()
    endforeach()
    get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
    if(folders)
        message(SEND_ERROR "dpar added the folders ${folders}")
    endif()
endfunction()
