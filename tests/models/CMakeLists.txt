# Layers with state, stages, and the caller's own operations. Few programs, since each one that
# starts on a GPU pays for a context.

dpar_add_suite(stateful_layers SOURCES batch_norm.c embedding.c)
dpar_add_suite(stages SOURCES stages.c staged_model.c)
