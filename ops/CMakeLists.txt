# The folders of the core, from the bottom up, and what each may include.

# add_layer(FOLDER USED...) makes an object library of ops/FOLDER.
#
# Its include path holds a link to its own folder, and those of the layers that it uses. Any other header is not found.
#
# Each directory is compiled as one unit (a unity build), which parses the standard library once. So the files of a
# directory share their anonymous namespace. The unit includes the headers too, so that none escapes the check.
#
# A directory's *.simd.cc files form a second unit, which Highway includes again for each instruction set.
function(add_layer folder)
  set(root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${root}/ops)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/ops/${folder} ${root}/ops/${folder} SYMBOLIC)
  add_library(${folder} OBJECT)
  target_include_directories(${folder} PUBLIC ${root})
  target_link_libraries(${folder} PUBLIC ${ARGN})

  set(everything ${PROJECT_SOURCE_DIR}/ops/${folder}/*)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${everything}.h ${everything}.cc)
  list(FILTER files EXCLUDE REGEX "\\.simd\\.h$")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH unit)
    if(file MATCHES "\\.simd\\.cc$")
      string(APPEND unit .simd)
    endif()
    list(APPEND units ${unit})
    string(APPEND includes_${unit} "#include <${file}>\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    if(unit MATCHES "\\.simd$")
      set(source ${root}/units/${unit}.cc) # on the include path
      string(PREPEND includes_${unit} "#define HWY_TARGET_INCLUDE <units/${unit}.cc>\n")
    else()
      set(source ${PROJECT_BINARY_DIR}/units/${unit}.cc)
    endif()
    file(CONFIGURE OUTPUT ${source} CONTENT "${includes_${unit}}")
    target_sources(${folder} PRIVATE ${source})
  endforeach()
endfunction()

set(packages "libjpeg-dev libpng-dev libdeflate-dev libzstd-dev libwebp-dev libtiff-dev libgif-dev libisal-dev libhwy-dev")

# require_library(LAYER NAME HEADER) links the layer with libNAME.
function(require_library layer name header)
  find_library(${name}_library ${name})
  find_path(${name}_headers ${header})
  if(NOT ${name}_library OR NOT ${name}_headers)
    message(FATAL_ERROR "tfpicpac needs lib${name} and ${header}. On Debian or Ubuntu:\n apt-get install ${packages}")
  endif()
  target_include_directories(${layer} SYSTEM PRIVATE ${${name}_headers})
  target_link_libraries(${layer} PRIVATE ${${name}_library})
endfunction()

add_layer(common)
add_layer(geometry common)
add_layer(order common)
add_layer(records common)
add_layer(codecs common)
add_layer(resample geometry order records codecs)
add_layer(pixels resample)
add_layer(labels resample)
add_layer(sample pixels labels)
add_layer(transforms sample)
add_layer(engine transforms)
add_layer(targets engine)
add_layer(nms targets)
add_layer(tiles nms)
add_layer(loaders tiles)

find_package(Threads REQUIRED)
target_link_libraries(common PUBLIC Threads::Threads)
find_path(highway_headers hwy/highway.h) # none of its library is used
if(NOT highway_headers)
  message(FATAL_ERROR "tfpicpac needs Highway's headers. On Debian or Ubuntu:\n apt-get install ${packages}")
endif()
target_include_directories(common SYSTEM PUBLIC ${highway_headers})
require_library(common isal isa-l/crc.h)
require_library(codecs jpeg jpeglib.h)
require_library(codecs png png.h)
require_library(codecs deflate libdeflate.h)
require_library(codecs zstd zstd.h)
require_library(codecs webpdemux webp/demux.h)
require_library(codecs webp webp/decode.h)
require_library(codecs tiff tiffio.h)
require_library(codecs gif gif_lib.h)
# PicPac's plug-ins are opened at run time, and their header is part of the package.
target_link_libraries(loaders PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(loaders PRIVATE ${PROJECT_SOURCE_DIR}/tfpicpac/loaders/picpac/include)
