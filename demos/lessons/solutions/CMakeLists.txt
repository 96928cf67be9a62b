# Builds bin/solutions-cpu and, for lesson 6, bin/solutions6-gpu: with the tests, or when asked for
# by name.

if(KM_HAVE_THRUST_CPU)
  set(headers)
  foreach(source ${km_portable_lessons})
    file(STRINGS ${source} lines REGEX "^#include <")
    list(APPEND headers ${lines})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  endforeach()
  list(JOIN headers "\n" headers)
  file(CONFIGURE OUTPUT lesson_headers.hpp CONTENT "${headers}\n")

  km_add_lesson(solutions-cpu CPU main.cu)
  target_include_directories(solutions-cpu-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(solutions-cpu-objects PRIVATE -O0)
endif()

if(KM_HAVE_CUDA)
  km_add_lesson(solutions6-gpu CUDA 6_cub_and_fusion.cu)
endif()
