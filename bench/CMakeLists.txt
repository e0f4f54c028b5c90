# Built by `make bench` alone.
add_executable(intake EXCLUDE_FROM_ALL intake.cpp)
target_link_libraries(intake PRIVATE assay_experiment_engine)
assay_warnings(intake)

add_executable(proctable EXCLUDE_FROM_ALL proctable.cpp)
target_link_libraries(proctable PRIVATE assay_proctable)
assay_warnings(proctable)

add_executable(trace EXCLUDE_FROM_ALL trace.cpp)
target_link_libraries(trace PRIVATE assay_workflow)
assay_warnings(trace)

add_executable(explore EXCLUDE_FROM_ALL explore.cpp)
target_link_libraries(explore PRIVATE assay_experiment_strategy)
assay_warnings(explore)

add_executable(replay EXCLUDE_FROM_ALL replay.c)
target_link_libraries(replay PRIVATE m)
