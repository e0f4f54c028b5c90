# MPI programs are built by each MPI's own mpicc: Assay itself links no MPI, and a build can hold
# programs for several. They are never sanitized.

# Sets RESULT to the first of the named wrappers whose mpi.h defines MACRO. Nothing is cached, so
# an MPI that is installed or loaded later is found the next time.
function(assay_find_mpicc result macro)
  set(probe "${PROJECT_BINARY_DIR}/CMakeFiles/probe_${macro}.c")
  file(WRITE "${probe}" "#include <mpi.h>\n#ifndef ${macro}\n#error\n#endif\n")
  foreach(name IN LISTS ARGN)
    unset(mpicc)
    find_program(mpicc ${name} NO_CACHE NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
    if(mpicc)
      execute_process(COMMAND "${mpicc}" -E "${probe}" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
      if(status EQUAL 0)
        set(${result} "${mpicc}" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

assay_find_mpicc(ASSAY_MPICC MPI_VERSION mpicc mpicc.openmpi mpicc.mpich)
if(ASSAY_TESTS)
  assay_find_mpicc(ASSAY_MPICC-openmpi OPEN_MPI mpicc.openmpi mpicc)
  assay_find_mpicc(ASSAY_MPICC-mpich MPICH_VERSION mpicc.mpich mpicc)
endif()

# assay_mpi_program(NAME SOURCE): the target NAME_mpi builds <build>/examples/NAME with the mpicc on
# PATH and, when tests are built, NAME-openmpi and NAME-mpich for each of those that is installed.
function(assay_mpi_program name source)
  cmake_path(ABSOLUTE_PATH source)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
  set(programs "")
  foreach(suffix "" -openmpi -mpich)
    if(ASSAY_MPICC${suffix})
      set(program "${PROJECT_BINARY_DIR}/examples/${name}${suffix}")
      add_custom_command(
        OUTPUT "${program}"
        COMMAND "${ASSAY_MPICC${suffix}}" -O2 -Wall -Wextra $<$<BOOL:${ASSAY_WERROR}>:-Werror>
                "${source}" -o "${program}"
        DEPENDS "${source}"
        COMMENT "Building MPI program examples/${name}${suffix}"
        COMMAND_EXPAND_LISTS VERBATIM)
      list(APPEND programs "${program}")
    endif()
  endforeach()
  add_custom_target(${name}_mpi ALL DEPENDS ${programs})
endfunction()
