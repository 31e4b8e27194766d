# A user's project, with one language and no version. It is copied out of the checkout along with
# quickstart.c, and takes dpar from REPOSITORY if that is set, else from find_package.

cmake_minimum_required(VERSION 3.22)
set(LANGUAGE C CACHE STRING "C or CXX")
set(REQUEST "" CACHE STRING "Further arguments of find_package")
set(REPOSITORY "" CACHE STRING "The git URL of dpar")
project(user LANGUAGES ${LANGUAGE})
enable_testing()

if(REPOSITORY)
    include(FetchContent)
    include(Manners.cmake)
    FetchContent_Declare(dpar GIT_REPOSITORY "${REPOSITORY}" GIT_TAG release)
    note_settings()
    FetchContent_MakeAvailable(dpar)
    expect_same_settings()
    expect_only_libraries("${dpar_SOURCE_DIR}")
else()
    find_package(dpar ${REQUEST} REQUIRED)
    # Two parts of one project may each ask.
    find_package(dpar ${REQUEST} REQUIRED)
endif()

function(add_program name source library)
    if(TARGET ${library})
        add_executable(${name} ${source})
        set_source_files_properties(${source} PROPERTIES LANGUAGE ${LANGUAGE})
        set_target_properties(${name} PROPERTIES CXX_STANDARD 20)
        target_link_libraries(${name} PRIVATE ${library})
    endif()
endfunction()

add_program(quickstart quickstart.c dpar::dpar)
add_program(quickstart_static quickstart.c dpar::static)
add_program(ranks ranks.c dpar::mpi)
add_program(model model.c dpar::onnx)
