# The Flux job-shell plug-in. It is loaded by a program that is not ours, so it is never sanitized,
# exports one symbol, and brings its own C++ library where the compiler has a static one.
add_library(flux-plugin MODULE holder_link.cpp option.cpp plugin.cpp
            ../../base/json.cpp ../../base/nesting.cpp)
target_include_directories(flux-plugin PRIVATE ../..)
target_link_libraries(flux-plugin PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_options(flux-plugin PRIVATE -fno-sanitize=all)
target_link_options(flux-plugin PRIVATE -fno-sanitize=all
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" ASSAY_HAS_STATIC_CXX_LIBRARY)
if(ASSAY_HAS_STATIC_CXX_LIBRARY)
  target_link_options(flux-plugin PRIVATE -static-libstdc++ -static-libgcc)
endif()
assay_warnings(flux-plugin)

set(destination lib/assay/flux)
set_target_properties(flux-plugin PROPERTIES PREFIX "" OUTPUT_NAME collectives SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${destination}")
configure_file(collectives.lua "${PROJECT_BINARY_DIR}/${destination}/collectives.lua" COPYONLY)
install(TARGETS flux-plugin DESTINATION ${destination})
assay_set_installed_rpath(${destination}/collectives.so)
install(FILES collectives.lua DESTINATION ${destination})
add_dependencies(flux-plugin assay-flux-keeper)
add_dependencies(programs flux-plugin)
