# The Debian package, which `make deb` has CPack make from the install rules.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Assay authors <maintainers@assay.invalid>"
    CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "performance experiments on HPC clusters")
set(CPACK_PACKAGE_DESCRIPTION
    "Assay decides whether one program, build or setting is really faster than
another, in as few runs as the evidence needs. It launches and binds MPI ranks
locally, over ssh, or under Slurm or Flux, runs scaling studies, and keeps
every result in a journal from which an experiment resumes.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpi-default-bin, mpi-default-dev, gdb, openssh-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/packaging/debian.cmake")
include(CPack)
