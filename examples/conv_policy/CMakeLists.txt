dpar_add_program(dpar-conv-policy main.c maze.c)
