# Hugging Face's folders are a library, since the tests load BERT the same way.
add_library(dpar_lm_folders STATIC config.c folder.c weights.c)
dpar_configure_target(dpar_lm_folders)
target_link_libraries(dpar_lm_folders PUBLIC dpar_train_parts)

# So is all but main, since the tests link it to devices that fail.
add_library(dpar_lm_parts STATIC corpus.c options.c run.c sample.c saving.c steps.c)
dpar_configure_target(dpar_lm_parts)
target_link_libraries(dpar_lm_parts PUBLIC dpar_lm_folders)

dpar_add_program(dpar-lm main.c)
target_link_libraries(dpar-lm PRIVATE dpar_lm_parts)
