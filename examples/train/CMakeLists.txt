find_package(ZLIB REQUIRED)
add_subdirectory(files)

dpar_add_program(dpar-train
    batches.c dataset.c epoch.c generated.c idx_file.c idx_folder.c main.c model.c options.c
    progress.c report.c source.c)
target_link_libraries(dpar-train PRIVATE ZLIB::ZLIB)
