dpar_add_program(dpar-devices all_reduce_check.c copy_check.c deadline.c listing.c main.c pattern.c)
