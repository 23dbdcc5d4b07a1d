# The engine under ThreadSanitizer. run.py builds and runs it.
add_compile_options(-fsanitize=thread -O1 -gline-tables-only)
add_link_options(-fsanitize=thread)
add_subdirectory(${PROJECT_SOURCE_DIR}/ops ops)

add_executable(races_engine engine.cc)
target_link_libraries(races_engine PRIVATE
                      common geometry order records codecs resample pixels labels sample transforms engine)
