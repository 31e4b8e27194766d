# The file formats: bytes to text, cells and numbers. They know nothing of a model.

file(GLOB file_sources CONFIGURE_DEPENDS *.c)
add_library(dpar_train_files STATIC ${file_sources})
dpar_configure_target(dpar_train_files)
target_link_libraries(dpar_train_files
    PUBLIC dpar_program_common PRIVATE ZLIB::ZLIB PkgConfig::DPAR_TEXT)
