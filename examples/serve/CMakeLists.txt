dpar_add_program(dpar-serve clients.c main.c problem.c)
