# Builds bin/lessonN-cpu where there is Thrust, and bin/lessonN-gpu where there is a GPU, for each
# N_*.cu that is here. The target `lessons` is all of them.

# UBSan objects to the null references in Thrust's own headers. The tests run the lessons under ASan
# as part of solutions-cpu.
if(KEYMEANS_SANITIZE)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/gpu_demos.cmake)
if(KEYMEANS_TESTS)
  add_custom_target(lessons) # the tests ask for what they run, and get every lesson in one program
else()
  add_custom_target(lessons ALL)
endif()

# The program is built only when something asks for it.
function(km_add_lesson name system source)
  km_thrust_objects(${name}-objects ${system} ${source})
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}-objects)
  set_target_properties(${name} ${name}-objects PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

file(GLOB km_lessons CONFIGURE_DEPENDS [0-9]_*.cu)
set(km_portable_lessons ${km_lessons})
list(FILTER km_portable_lessons EXCLUDE REGEX "/6_[^/]*$")

foreach(source ${km_lessons})
  string(REGEX REPLACE ".*/([0-9])_[^/]*$" "lesson\\1" lesson ${source})
  if(KM_HAVE_THRUST_CPU AND source IN_LIST km_portable_lessons)
    km_add_lesson(${lesson}-cpu CPU ${source})
    add_dependencies(lessons ${lesson}-cpu)
    # clang-tidy reads every lesson once, in solutions-cpu.
    set_target_properties(${lesson}-cpu-objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    if(lesson MATCHES "[1-5]") # on a dozen points, optimising would only slow the build
      target_compile_options(${lesson}-cpu-objects PRIVATE -O0)
    endif()
  endif()
  if(KM_HAVE_CUDA)
    km_add_lesson(${lesson}-gpu CUDA ${source})
  endif()
  if(KM_GPU_DEMOS)
    add_dependencies(lessons ${lesson}-gpu)
  endif()
endforeach()

if(KM_HAVE_CUDA AND NOT KM_GPU_DEMOS)
  message(STATUS "keymeans: lessonN-gpu is built only by name, or with -DKEYMEANS_GPU_DEMOS=ON")
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/solutions/CMakeLists.txt)
  add_subdirectory(solutions)
endif()
