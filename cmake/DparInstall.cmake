# The install rules. Nothing installed names the prefix, so it can be chosen late and moved.
# The target dpar_installed_files builds all that they need.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(DPAR_LEFT_OUT)
    install(CODE "message(WARNING \"This build leaves out ${DPAR_LEFT_OUT}. For other machines, \"
        \"use ./run install or ./run package, or build with -DDPAR_GPUS=ALL.\")")
endif()

set(dpar_library_files ${DPAR_JANSSON_LINK_LIBRARIES} ${DPAR_NVIDIA_LIBRARIES})
list(FILTER dpar_library_files EXCLUDE REGEX "/lib(m|pthread)\\.[^/]*$")
set(dpar_toolchain_libraries m pthread ${CMAKE_DL_LIBS})
if(DPAR_WITH_CUDA)
    list(PREPEND dpar_toolchain_libraries stdc++)
endif()
dpar_linker_names(dpar_static_libraries ${dpar_library_files})
dpar_linker_folders(dpar_static_folders ${dpar_library_files})

# dpar_set_run_path(TARGET FOLDER LIBRARY_FILE...) lets TARGET, installed in FOLDER, find dpar's
# libraries and the given ones.
function(dpar_set_run_path target folder)
    file(RELATIVE_PATH to_libraries "${folder}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    string(REGEX REPLACE "/$" "" own_folder "$ORIGIN/${to_libraries}")
    dpar_loader_folders(other_folders ${ARGN})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${own_folder}" ${other_folders})
endfunction()

# dpar_install_pkg_config(NAME) fills in and installs NAME.pc.
function(dpar_install_pkg_config name)
    set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
    file(RELATIVE_PATH to_prefix "${folder}" "${CMAKE_INSTALL_PREFIX}")
    string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY [[${prefix}]]
        OUTPUT_VARIABLE libdir)
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_INCLUDEDIR BASE_DIRECTORY [[${prefix}]]
        OUTPUT_VARIABLE includedir)
    set(libraries ${dpar_static_libraries} ${dpar_toolchain_libraries})
    list(TRANSFORM libraries PREPEND "-l")
    list(TRANSFORM dpar_static_folders PREPEND "-L" OUTPUT_VARIABLE folders)
    dpar_loader_folders(run_paths ${dpar_library_files})
    list(TRANSFORM run_paths PREPEND "-Wl,-rpath,")
    set(static_flags ${folders} ${run_paths} ${libraries})
    list(TRANSFORM static_flags REPLACE " " "\\\\ ")
    list(JOIN static_flags " " static_flags)
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.pc.in" ${name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${name}.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

add_custom_target(dpar_installed_files)
set(dpar_package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/dpar")

# dpar_install_library(TARGET EXPORT_NAME)
function(dpar_install_library target export)
    install(TARGETS ${target} EXPORT ${export} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(EXPORT ${export} NAMESPACE dpar:: DESTINATION "${dpar_package_folder}")
    add_dependencies(dpar_installed_files ${target})
endfunction()

dpar_install_library(dpar dparTargets)
dpar_install_library(dpar_static dparStaticTargets)
dpar_set_run_path(dpar "${CMAKE_INSTALL_FULL_LIBDIR}" ${dpar_library_files})
dpar_install_pkg_config(dpar)
install(DIRECTORY include/dpar DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}"
    FILES_MATCHING PATTERN "*.h" PATTERN mpi.h EXCLUDE PATTERN onnx.h EXCLUDE)

# dpar_install_optional(NAME EXPORT_NAME LIBRARY_FILE...) installs the library dpar_NAME and its
# header if they are built, and says in dpar_has_NAME whether they are.
function(dpar_install_optional name export)
    set(dpar_has_${name} OFF PARENT_SCOPE)
    if(TARGET dpar_${name})
        set(dpar_has_${name} ON PARENT_SCOPE)
        dpar_install_library(dpar_${name} ${export})
        dpar_set_run_path(dpar_${name} "${CMAKE_INSTALL_FULL_LIBDIR}" ${ARGN})
        dpar_install_pkg_config(dpar-${name})
        install(FILES include/dpar/${name}.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/dpar")
    endif()
endfunction()

dpar_install_optional(mpi dparMpiTargets ${MPI_C_LIBRARIES})
dpar_install_optional(onnx dparOnnxTargets ${DPAR_PROTOBUF_C_LINK_LIBRARIES})

configure_file(cmake/dparConfig.cmake.in package/dparConfig.cmake @ONLY)
configure_file(cmake/dparStaticDependencies.cmake.in package/dparStaticDependencies.cmake @ONLY)
write_basic_package_version_file(package/dparConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${dpar_package_folder}")

if(DPAR_BUILD_EXAMPLES)
    find_package(ZLIB REQUIRED)
    foreach(program dpar-train dpar-lm dpar-serve dpar-devices dpar-bench)
        dpar_set_run_path(${program} "${CMAKE_INSTALL_FULL_BINDIR}"
            ${DPAR_JANSSON_LINK_LIBRARIES} ${ZLIB_LIBRARIES} ${DPAR_TEXT_LINK_LIBRARIES})
        install(TARGETS ${program})
        add_dependencies(dpar_installed_files ${program})
    endforeach()
endif()

# CMAKE_INSTALL_DOCDIR may carry a parent project's name. The layout keeps the README's links whole.
set(dpar_doc_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/dpar")
if(PROJECT_IS_TOP_LEVEL)
    set(dpar_doc_folder "${CMAKE_INSTALL_DOCDIR}")
endif()
install(FILES README.md DESTINATION "${dpar_doc_folder}")
install(DIRECTORY docs DESTINATION "${dpar_doc_folder}")
install(FILES examples/quickstart.c DESTINATION "${dpar_doc_folder}/examples")
