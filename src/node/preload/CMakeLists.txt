# The library that shows what a warm-up opens. It is loaded by programs that are not ours, so it is
# never sanitized, and needs nothing but the C library.
add_library(assay-opened MODULE files.c notes.c programs.c)
target_compile_definitions(assay-opened PRIVATE _GNU_SOURCE)
target_compile_options(assay-opened PRIVATE -O2 -fno-sanitize=all)
target_link_options(assay-opened PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(assay-opened PRIVATE ${CMAKE_DL_LIBS})
assay_warnings(assay-opened)

set(destination libexec/assay)
set_target_properties(assay-opened PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden UNITY_BUILD OFF
                      SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${destination}")
install(TARGETS assay-opened DESTINATION ${destination})
assay_set_installed_rpath(${destination}/assay-opened.so)
add_dependencies(assay assay-opened)
add_dependencies(programs assay-opened)
