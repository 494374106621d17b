find_package(GTest CONFIG REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${tests})
target_link_libraries(unit_tests PRIVATE library libtorch hwy::hwy GTest::gtest_main)

# Exposes internals to the Python tests, which hold the independent answers.
add_executable(probe probe.cpp)
target_link_libraries(probe PRIVATE library libtorch)
