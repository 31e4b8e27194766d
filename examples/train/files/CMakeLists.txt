# The file readers. They are a library of their own so that the fuzzers can build them too.

add_library(dpar_train_files STATIC
    array.c bytes.c csv.c csv_columns.c csv_layout.c csv_records.c dataset.c idx.c names.c npy.c
    number.c table.c text.c)
dpar_configure_target(dpar_train_files)
target_link_libraries(dpar_train_files PUBLIC dpar_program_common PRIVATE ZLIB::ZLIB)
