dpar_add_program(dpar-encoder-decoder main.c sequences.c)
