add_executable(time_reading EXCLUDE_FROM_ALL time_reading.cpp)
target_link_libraries(time_reading PRIVATE library)

add_executable(throughput EXCLUDE_FROM_ALL throughput.cpp)
target_link_libraries(throughput PRIVATE library libtorch)
