assay_mpi_program(allreduce allreduce/allreduce.c)
