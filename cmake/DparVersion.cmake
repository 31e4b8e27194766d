# Sets dpar_version from the public header, and dpar_soversion. It is read before project().

set(dpar_version_header "${CMAKE_CURRENT_LIST_DIR}/../include/dpar/common.h")
cmake_path(NORMAL_PATH dpar_version_header) # Ninja refuses a file that is spelled in two ways
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${dpar_version_header}")
file(STRINGS "${dpar_version_header}" dpar_version REGEX "^#define DP_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM dpar_version REPLACE "^.* " "")
list(JOIN dpar_version "." dpar_version)

# Every release runs the programs built against earlier ones, so this does not follow the version.
set(dpar_soversion 0)

# project() lends its version to a parent that has none, whose packages would then carry it.
set(dpar_parent_has_version OFF)
if(NOT "${CMAKE_PROJECT_VERSION}" STREQUAL "")
    set(dpar_parent_has_version ON)
endif()
function(dpar_forget_top_level_version)
    foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
        unset(CMAKE_PROJECT_VERSION${part} CACHE)
    endforeach()
endfunction()
