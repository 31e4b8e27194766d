dpar_add_program(dpar-serve clients.c imported.c main.c problem.c)
target_link_libraries(dpar-serve PRIVATE dpar_program_onnx)
