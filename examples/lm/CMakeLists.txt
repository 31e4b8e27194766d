# Hugging Face's folders are a library, since the tests load BERT the same way.
add_library(dpar_lm_folders STATIC config.c folder.c weights.c)
dpar_configure_target(dpar_lm_folders)
target_link_libraries(dpar_lm_folders PUBLIC dpar_train_parts)

dpar_add_program(dpar-lm corpus.c main.c options.c run.c sample.c saving.c steps.c)
target_link_libraries(dpar-lm PRIVATE dpar_lm_folders)
