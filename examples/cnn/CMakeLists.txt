find_package(ZLIB REQUIRED)

dpar_add_program(dpar-cnn main.c ../train/dataset.c ../train/idx_file.c ../train/idx_folder.c)
target_link_libraries(dpar-cnn PRIVATE ZLIB::ZLIB)
