assay_folder(base LIBRARIES fmt::fmt OpenSSL::Crypto)
assay_folder(stats USES base LIBRARIES Boost::headers)
# The acceptance tests put millions of pairs through it, so even a debug build optimises it.
target_compile_options(assay_stats PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
assay_folder(journal USES base LIBRARIES nlohmann_json::nlohmann_json Boost::headers Threads::Threads)
assay_folder(readers USES base LIBRARIES PkgConfig::re2)
assay_folder(report USES base)
assay_folder(experiment USES base stats journal readers report LIBRARIES tomlplusplus::tomlplusplus)
