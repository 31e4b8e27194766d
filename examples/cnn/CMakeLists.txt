dpar_add_program(dpar-cnn main.c)
target_link_libraries(dpar-cnn PRIVATE dpar_train_parts)
