# The library: one set of objects, as the shared `keymeans` and as `keymeans_static`.

add_library(km_objects OBJECT
  api.c call.c check.c data.c engines.c job.c lloyd.c open.c options.c score.c tasks.c
  ../core/host_device.c ../core/team.c ../core/threads.c ../core/workspace.c
  ../host_ref/kmeanspp.c ../host_ref/lloyd.c ../host_ref/rows.c)
set(km_parts km_objects)
set(km_thrust_sources thrust_engine.cu)

# The lab's archive has neither of these folders.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/extras)
  file(GLOB_RECURSE extras CONFIGURE_DEPENDS extras/*.c ../core/extras/*.c ../host_ref/extras/*.c)
  target_sources(km_objects PRIVATE ${extras})
  list(APPEND km_thrust_sources extras/thrust_queries.cu)
  target_compile_definitions(km_objects PRIVATE KM_HAVE_EXTRAS)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/ops/cpu)
  add_subdirectory(../ops/cpu ${PROJECT_BINARY_DIR}/ops/cpu)
  target_compile_definitions(km_objects PRIVATE KM_HAVE_CPU_KERNELS)
endif()

set(km_libraries Threads::Threads m)

if(KM_HAVE_OPENMP)
  list(APPEND km_libraries OpenMP::OpenMP_C)
endif()

if(KM_HAVE_THRUST_CPU)
  km_thrust_objects(km_thrust_cpu CPU ${km_thrust_sources})
  if(KEYMEANS_SANITIZE) # UBSan sees this arithmetic in host_ref/, and objects to Thrust's null tags
    get_target_property(wrapper km_thrust_cpu SOURCES)
    set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS "-fno-sanitize=undefined;-O2")
  endif()
  target_compile_definitions(km_objects PRIVATE KM_HAVE_THRUST_CPU)
  list(APPEND km_parts km_thrust_cpu)
endif()

if(KM_HAVE_CUDA)
  km_thrust_objects(km_thrust_cuda CUDA ${km_thrust_sources})
  list(APPEND km_parts km_thrust_cuda)
  list(APPEND km_libraries CUDA::cudart_static)
  add_subdirectory(../ops/cuda ${PROJECT_BINARY_DIR}/ops/cuda)
  target_compile_definitions(km_objects PRIVATE KM_HAVE_CUDA)
endif()

target_link_libraries(km_objects PRIVATE km_flags ${km_libraries})

add_library(keymeans SHARED)
add_library(keymeans_static STATIC)
set_target_properties(keymeans_static PROPERTIES OUTPUT_NAME keymeans)
foreach(library keymeans keymeans_static)
  foreach(part ${km_parts})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:km_flags> ${km_libraries})
endforeach()
