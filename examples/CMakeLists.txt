assay_mpi_program(allreduce allreduce/allreduce.c)
add_executable(collatz collatz/collatz.c)
assay_warnings(collatz)
