# Three pipelines that are not k-means. They use core/ and io/, and the library does not know them.

include(${PROJECT_SOURCE_DIR}/cmake/gpu_demos.cmake)

add_library(demo_common STATIC common/command.c common/timing.c common/tool.c)
target_compile_definitions(demo_common PUBLIC _GNU_SOURCE=1)
target_link_libraries(demo_common PUBLIC km_io)

set(demo_systems)
if(KM_HAVE_THRUST_CPU)
  list(APPEND demo_systems CPU)
  target_compile_definitions(demo_common PUBLIC DEMO_HAVE_CPU)
endif()
if(KM_GPU_DEMOS)
  list(APPEND demo_systems CUDA)
  target_compile_definitions(demo_common PUBLIC DEMO_HAVE_CUDA)
  target_link_libraries(demo_common PUBLIC CUDA::cudart_static)
elseif(KM_HAVE_CUDA)
  message(STATUS "keymeans: the demo- programs are built for the CPU alone; "
                 "-DKEYMEANS_GPU_DEMOS=ON adds the GPU")
endif()
if(KM_HAVE_OPENMP)
  target_link_libraries(demo_common PUBLIC OpenMP::OpenMP_C)
endif()

# km_add_demo(<name> <C source>...) builds bin/demo-<name> from <name>/main.c, and with
# KEYMEANS_BENCH bin/bench-<name> from <name>/bench.c. Both link demo_<name>, which holds the other
# sources and <name>/pipeline.cu for each of Thrust's systems.
function(km_add_demo name)
  list(TRANSFORM ARGN PREPEND ${name}/)
  add_library(demo_${name} STATIC ${ARGN})
  target_link_libraries(demo_${name} PUBLIC demo_common)
  foreach(system ${demo_systems})
    set(objects demo_${name}_${system})
    km_thrust_objects(${objects} ${system} ${name}/pipeline.cu)
    # Like the host's compiler, nvcc must round each product, or its results would differ.
    target_compile_options(${objects} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)
    target_link_libraries(demo_${name} PRIVATE ${objects})
  endforeach()

  add_executable(demo-${name} ${name}/main.c)
  target_link_libraries(demo-${name} PRIVATE demo_${name})
  if(KEYMEANS_BENCH)
    add_executable(bench-${name} ${name}/bench.c)
    target_link_libraries(bench-${name} PRIVATE demo_${name})
  endif()
endfunction()

km_add_demo(strips files.c reference.c sample.c)

km_add_demo(matrix algebra.c condition.c reference.c)
if(TARGET bench-matrix AND KM_GPU_DEMOS AND TARGET CUDA::cusolver)
  target_sources(bench-matrix PRIVATE matrix/cusolver.c)
  target_compile_definitions(bench-matrix PRIVATE DEMO_HAVE_CUSOLVER)
  target_link_libraries(bench-matrix PRIVATE CUDA::cusolver)
elseif(TARGET bench-matrix AND KM_GPU_DEMOS)
  message(STATUS "keymeans: no cuSOLVER found, so bench-matrix leaves out its rows; install "
                 "the CUDA toolkit's libcusolver-dev")
endif()

find_path(KM_NLOPT_INCLUDE_DIR nlopt.h)
find_library(KM_NLOPT_LIBRARY nlopt)
if(KM_NLOPT_INCLUDE_DIR AND KM_NLOPT_LIBRARY)
  km_add_demo(likelihood density.c derivatives.c fit.c likelihood.c parser.c plot.c reference.c
              sample.c scanner.c search.c)
  target_include_directories(demo_likelihood SYSTEM PRIVATE ${KM_NLOPT_INCLUDE_DIR})
  target_link_libraries(demo_likelihood PRIVATE ${KM_NLOPT_LIBRARY})
  if(KEYMEANS_SANITIZE AND TARGET demo_likelihood_CPU)
    # Thrust's reduction on OpenMP binds a reference to a null policy, which it never reads.
    get_target_property(wrapper demo_likelihood_CPU SOURCES)
    set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)
  endif()
else()
  message(STATUS "keymeans: no NLopt found, so demo-likelihood is left out; install libnlopt-dev")
endif()
