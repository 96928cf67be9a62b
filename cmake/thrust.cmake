# One Thrust source, built for the GPU and for the CPU. Sets KM_HAVE_THRUST_CPU.

set(KM_HAVE_THRUST_CPU OFF)
if(KEYMEANS_THRUST)
  # A toolkit's Thrust serves a build without CUDA too.
  find_path(KM_THRUST_INCLUDE_DIR thrust/version.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} PATHS /usr/local/cuda/include PATH_SUFFIXES cccl)
  if(KM_THRUST_INCLUDE_DIR)
    set(KM_HAVE_THRUST_CPU ON)
  else()
    message(STATUS "keymeans: no Thrust found, so the thrust engine, the lessons and the demos' "
                   "pipelines are left out on the CPU; install libthrust-dev")
  endif()
endif()

# km_thrust_objects(<name> CUDA|CPU <source.cu>...) makes an object library of the sources for one
# of Thrust's device systems. KM_SYSTEM is defined as on_cuda or on_cpu: put your own types in an
# inline namespace of that name, or the two builds clash silently when linked together.
function(km_thrust_objects name system)
  if(system STREQUAL CUDA)
    add_library(${name} OBJECT ${ARGN})
    target_compile_definitions(${name} PRIVATE KM_SYSTEM=on_cuda)
    target_link_libraries(${name} PRIVATE km_flags CUDA::cudart_static)
    return()
  endif()

  # CMake gives a file one language, so the C++ compiler gets a wrapper that includes it.
  set(wrappers)
  foreach(source ${ARGN})
    get_filename_component(path ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME_WE)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${name}_${stem}.cpp)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${path})
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${path}\" // NOLINT\n")
    list(APPEND wrappers ${wrapper})
  endforeach()
  add_library(${name} OBJECT ${wrappers})
  target_include_directories(${name} SYSTEM PRIVATE ${KM_THRUST_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE KM_SYSTEM=on_cpu
    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_$<IF:$<BOOL:${KM_HAVE_OPENMP}>,OMP,CPP>)
  target_link_libraries(${name} PRIVATE km_flags $<$<BOOL:${KM_HAVE_OPENMP}>:OpenMP::OpenMP_CXX>)
endfunction()
