# The whole core, and the program that hashes its results. `run` builds them for Arm.
add_subdirectory(${PROJECT_SOURCE_DIR}/ops ops)

add_executable(processors_hashes engine.cc kernels.cc)
get_directory_property(layers DIRECTORY ${PROJECT_SOURCE_DIR}/ops BUILDSYSTEM_TARGETS)
target_link_libraries(processors_hashes PRIVATE ${layers})
