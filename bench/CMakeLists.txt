# Built by `make bench` alone.
add_executable(intake EXCLUDE_FROM_ALL intake.cpp)
target_link_libraries(intake PRIVATE assay_experiment)
assay_warnings(intake)
