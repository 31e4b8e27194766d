find_package(ZLIB REQUIRED)
add_subdirectory(files)

# All but main is a library, since dpar-cnn loads its images the same way.
file(GLOB train_sources CONFIGURE_DEPENDS *.c columns/*.c)
list(FILTER train_sources EXCLUDE REGEX "/main.c$")
add_library(dpar_train_parts STATIC ${train_sources})
dpar_configure_target(dpar_train_parts)
target_link_libraries(dpar_train_parts
    PUBLIC dpar_train_files PkgConfig::DPAR_JANSSON PRIVATE ZLIB::ZLIB dpar_program_onnx)
if(TARGET dpar_mpi)
    target_compile_definitions(dpar_train_parts PRIVATE TRAIN_WITH_MPI)
    target_link_libraries(dpar_train_parts PRIVATE dpar_mpi)
endif()

dpar_add_program(dpar-train main.c)
target_link_libraries(dpar-train PRIVATE dpar_train_parts)
