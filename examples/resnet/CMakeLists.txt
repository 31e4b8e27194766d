dpar_add_program(dpar-resnet fine_tune.c images.c logits.c main.c model.c)
target_link_libraries(dpar-resnet PRIVATE dpar_train_parts)
