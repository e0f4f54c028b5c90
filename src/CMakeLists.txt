assay_folder(base LIBRARIES fmt::fmt OpenSSL::Crypto tomlplusplus::tomlplusplus Threads::Threads
             nlohmann_json::nlohmann_json)
set_source_files_properties(base/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")
assay_folder(stats USES base LIBRARIES Boost::headers)
# The acceptance tests put millions of pairs through it, so even a debug build optimises it.
target_compile_options(assay_stats PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
assay_folder(journal USES base LIBRARIES Boost::headers)
assay_folder(readers USES base LIBRARIES PkgConfig::re2)
assay_folder(report USES base)
assay_folder(placement USES base)
assay_folder(installs USES base)
assay_folder(proctable USES base)
assay_folder(fabric USES base)
assay_folder(courier USES base fabric LIBRARIES CURL::libcurl)
assay_folder(rank USES base placement)
assay_folder(node USES base placement LIBRARIES PkgConfig::hwloc ${CMAKE_DL_LIBS})
# In an object of its own, so that only assay-node loads hwloc.
set_source_files_properties(node/topology.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
assay_folder(sampler USES base node rank LIBRARIES PkgConfig::libdw)
assay_folder(cluster USES base placement rank LIBRARIES PkgConfig::re2)
assay_folder(sweep USES base cluster fabric)
assay_folder(launch USES base cluster placement proctable rank node)
assay_folder(debug USES base launch proctable report)
# MPIR tools take the table's layout from debug information, so this one file has it in every build.
set_source_files_properties(debug/mpir_symbols.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-g2;-gdwarf-4;-O0;-fno-lto;-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.")
assay_folder(experiment USES base fabric stats journal readers report launch debug installs)
assay_folder(flux_keeper USES experiment fabric)
assay_folder(apps USES experiment)
assay_folder(workflow USES base stats report LIBRARIES PkgConfig::re2)
assay_folder(overnight USES apps experiment)
assay_folder(doctor USES experiment sweep)
assay_folder(cli USES workflow apps doctor overnight experiment LIBRARIES CLI11::CLI11)
# These mostly wait for other programs and word messages, and -O1 builds them in much less time.
foreach(folder apps cli cluster doctor experiment overnight)
  target_compile_options(assay_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

assay_program(assay cli bin)
# In the dynamic table, MPIR's symbols outlast even a packager's strip.
target_link_options(assay PRIVATE
                    "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/debug/mpir_symbols.list")
# Loading libcrypto is a third of the start-up, and all that assay wants of it is SHA-256. That one
# function is taken from the archive, where there is one.
if(ASSAY_CRYPTO_ARCHIVE)
  target_link_options(assay PRIVATE LINKER:--undefined=SHA256_Init "${ASSAY_CRYPTO_ARCHIVE}")
endif()
assay_program(assay-node node libexec/assay)
assay_program(assay-stacks sampler libexec/assay)
assay_program(assay-fabric courier libexec/assay)

# assay-rank starts beside every rank, in whatever environment an arm sets up, so it is static and
# takes only the parts of base/ that need no library.
file(GLOB rank_sources CONFIGURE_DEPENDS rank/*.cpp)
set(plain_base affinity command error file host_list id_set process_list signals spawn supervise text)
list(TRANSFORM plain_base REPLACE ".+" "base/\\0.cpp")
assay_static_program(assay-rank libexec/assay ${rank_sources} ${plain_base} placement/visibility.cpp)
target_link_libraries(assay-rank PRIVATE Threads::Threads)
set_target_properties(assay-rank PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_dependencies(assay assay-stacks assay-rank assay-node assay-fabric)

assay_program(assay-flux-keeper flux_keeper libexec/assay)
add_dependencies(assay-flux-keeper assay-fabric)
add_subdirectory(preload)
add_subdirectory(flux_shell)
add_subdirectory(manual)
