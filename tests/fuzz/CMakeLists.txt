# The harnesses, and the core that they call, under libFuzzer, ASan and UBSan. run.py builds and runs them.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O2 -gline-tables-only -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
add_link_options(${sanitizers})
add_subdirectory(${PROJECT_SOURCE_DIR}/ops ops)

# Tracing the comparisons of the entropy decoder slows it greatly, and guides the fuzzer nowhere.
set_source_files_properties(${PROJECT_BINARY_DIR}/units/ops/codecs/jpeg.cc TARGET_DIRECTORY codecs
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)

# add_harness(NAME LAYER...) links NAME.cc with every layer that it calls, directly or not.
function(add_harness name)
  add_executable(fuzz_${name} ${name}.cc)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

add_harness(annotation common geometry records codecs labels)
add_harness(codecs common codecs)
add_harness(fast_image common codecs)
add_harness(inflate common codecs z)
add_harness(jpeg_decoder common codecs)
add_harness(jpeg_index common codecs)
add_harness(record_file common records)
add_harness(tiff_regions common codecs)
