# The tarball and the .deb, which `cpack` makes from the install rules.

set(CPACK_PACKAGE_CONTACT "dpar" CACHE STRING "The packages' maintainer, as NAME <ADDRESS>")
set(CPACK_PACKAGE_VENDOR "dpar" CACHE STRING "The packages' vendor")
set(CPACK_GENERATOR TGZ DEB CACHE STRING "The kinds of package that cpack makes")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(dpar_variant cpu)
set(CPACK_PACKAGE_DESCRIPTION "This build runs on CPUs only.")
if(DPAR_WITH_CUDA)
    set(dpar_variant cuda${CUDAToolkit_VERSION_MAJOR})
    set(CPACK_PACKAGE_DESCRIPTION
        "This build runs on CPUs and NVIDIA GPUs, and needs CUDA ${CUDAToolkit_VERSION_MAJOR}.")
endif()
string(PREPEND CPACK_PACKAGE_DESCRIPTION
    "The dpar library trains and runs a model on a list of devices from one process.\n"
    "The package holds its libraries, headers, programs and manual.\n")
set(CPACK_PACKAGE_FILE_NAME
    "dpar-${PROJECT_VERSION}-${dpar_variant}-linux-${CMAKE_SYSTEM_PROCESSOR}")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_VERSION "${PROJECT_VERSION}+${dpar_variant}")
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libjansson-dev, dataset-fashion-mnist")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# CPack's own shlibs file would tie a dependent package to this variant.
set(dpar_shlibs "libdpar ${dpar_soversion} dpar (>= ${PROJECT_VERSION})\n")
foreach(library dpar_mpi dpar_onnx)
    if(TARGET ${library})
        string(APPEND dpar_shlibs "lib${library} ${dpar_soversion} dpar (>= ${PROJECT_VERSION})\n")
    endif()
endforeach()
file(WRITE "${PROJECT_BINARY_DIR}/debian/shlibs" "${dpar_shlibs}")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/debian/shlibs")

# Whatever the packager's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

include(CPack)
