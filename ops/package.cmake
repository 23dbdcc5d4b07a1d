# The three libraries of the Python package. Both front ends load the one core, so a process has one decode cache, one
# budget of descriptors and one SIMD switch.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# Every object is linked in, so steps that only register themselves are kept. With -Bsymbolic, calls inside the core are
# direct.
add_library(tfpicpac_core SHARED)
get_directory_property(layers DIRECTORY ops BUILDSYSTEM_TARGETS)
target_link_libraries(tfpicpac_core PRIVATE ${layers})
set(exports ${PROJECT_SOURCE_DIR}/ops/core.exports)
target_link_options(tfpicpac_core PRIVATE LINKER:--no-undefined,-Bsymbolic LINKER:--version-script=${exports})
set_target_properties(tfpicpac_core PROPERTIES LINK_DEPENDS ${exports})

# add_front_end(LIBRARY FOLDER) makes a library of ops/FOLDER, which may include all of the core. It only converts
# arguments, so it is optimised less. It exports nothing but a Python module's entry point.
function(add_front_end library folder)
  add_layer(${folder} loaders)
  target_compile_options(${folder} PRIVATE -O1 -fvisibility=hidden)
  add_library(${library} MODULE $<TARGET_OBJECTS:${folder}>)
  target_link_libraries(${library} PRIVATE tfpicpac_core)
  file(CONFIGURE OUTPUT front_end.exports CONTENT "{ global: PyInit_*; local: *; };\n")
  target_link_options(${library} PRIVATE LINKER:--version-script=front_end.exports)
endfunction()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# ask_python(VARIABLE PROGRAM) sets the variable to the list of the lines that the program prints. The answer is
# cached, since importing TensorFlow takes seconds.
function(ask_python variable program)
  if(DEFINED CACHE{${variable}})
    return()
  endif()
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${program}" OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE
                  ERROR_VARIABLE errors RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "tfpicpac compiles against pybind11 and TensorFlow, but importing one failed:\n${errors}")
  endif()
  string(REPLACE "\n" ";" lines "${lines}")
  set(${variable} "${lines}" CACHE INTERNAL "")
endfunction()

add_front_end(_core python)
set_target_properties(_core PROPERTIES PREFIX "" SUFFIX .${Python_SOABI}.so)
# A binding gives tests libjpeg's coefficients, to hold our decoder against.
target_include_directories(python SYSTEM PRIVATE ${jpeg_headers})
target_link_libraries(_core PRIVATE ${jpeg_library})
ask_python(pybind11_headers "import pybind11; print(pybind11.get_include())")
target_include_directories(python SYSTEM PRIVATE ${pybind11_headers} ${Python_INCLUDE_DIRS})

add_front_end(tfpicpac_ops kernels)
ask_python(tensorflow "import tensorflow as tf
config = tf.sysconfig
for line in tf.__version__, config.get_include(), *config.get_compile_flags(), *config.get_link_flags():
    print(line)")
list(POP_FRONT tensorflow tensorflow_version tensorflow_headers)
target_include_directories(kernels SYSTEM PRIVATE ${tensorflow_headers})
foreach(flag IN LISTS tensorflow)
  if(flag MATCHES "^-[Ll]")
    target_link_libraries(tfpicpac_ops PRIVATE ${flag})
  else()
    target_compile_options(kernels PRIVATE ${flag})
  endif()
endforeach()
# The default linker needs a quarter of a minute to read TensorFlow's symbols.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=gold HAVE_GOLD)
target_link_options(tfpicpac_ops PRIVATE $<$<BOOL:${HAVE_GOLD}>:-fuse-ld=gold>)
# If the library does not load, tfpicpac/_base/custom_ops.py finds this name in its bytes and reports the version.
target_link_options(tfpicpac_ops PRIVATE
                    LINKER:--no-undefined,-soname,libtfpicpac_ops-tensorflow-${tensorflow_version}.so)
