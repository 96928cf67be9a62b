# Compilers, their flags, and the optional CUDA and OpenMP. Every target of the project links
# km_flags. Sets KM_HAVE_CUDA and KM_HAVE_OPENMP.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(KM_CCACHE ccache)
if(KM_CCACHE AND PROJECT_IS_TOP_LEVEL)
  foreach(language C CXX CUDA)
    # With paths relative to the source, a wheel or a second copy of the tree reuses the objects.
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${KM_CCACHE})
  endforeach()
endif()

set(KM_HAVE_CUDA OFF)
if(KEYMEANS_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE km_nvcc_banner)
  endif()
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "keymeans: no working nvcc found, so the GPU engines are left out; install "
                   "NVIDIA's cuda-toolkit and put nvcc on the PATH")
  elseif(km_nvcc_banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.0)
    message(WARNING "keymeans: ${CMAKE_CUDA_COMPILER} is of CUDA ${CMAKE_MATCH_1}, and the GPU "
                    "engines need 12.0, so they are left out; install a newer cuda-toolkit")
  else()
    include(${CMAKE_CURRENT_LIST_DIR}/gpus.cmake)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CUDA)
    find_package(CUDAToolkit 12.0 REQUIRED)
    set(KM_HAVE_CUDA ON)
  endif()
endif()

find_package(Threads REQUIRED)
set(KM_HAVE_OPENMP OFF)
if(KEYMEANS_OPENMP)
  find_package(OpenMP COMPONENTS C CXX)
  if(OpenMP_C_FOUND AND OpenMP_CXX_FOUND)
    set(KM_HAVE_OPENMP ON)
  else()
    message(STATUS "keymeans: no OpenMP found, so its threads are left out; for Clang, install "
                   "libomp-dev")
  endif()
endif()

add_library(km_flags INTERFACE)
target_include_directories(km_flags INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# The contract's distance allows no fused multiply-add, which compilers form unless told not to.
set(km_host_flags -ffp-contract=off -Wall -Wextra)
set(km_cuda_flags --expt-relaxed-constexpr --extended-lambda -Xfatbin=-compress-all)
if(NOT KM_HAVE_OPENMP)
  list(APPEND km_host_flags -Wno-unknown-pragmas)
endif()
if(KEYMEANS_WERROR)
  list(APPEND km_host_flags -Werror)
  list(APPEND km_cuda_flags --Werror=all-warnings)
endif()
list(JOIN km_host_flags "," km_forwarded_flags)
target_compile_options(km_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:${km_host_flags}>"
  "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes>"
  "$<$<COMPILE_LANG_AND_ID:C,Clang,AppleClang>:-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${km_cuda_flags};-Xcompiler=${km_forwarded_flags}>")
if(km_gencode) # a target with the property KM_OWN_GPU names its own
  set(km_is_general $<NOT:$<BOOL:$<TARGET_PROPERTY:KM_OWN_GPU>>>)
  target_compile_options(km_flags INTERFACE
                         "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,${km_is_general}>:${km_gencode}>")
endif()

if(APPLE)
  include(${CMAKE_CURRENT_LIST_DIR}/darwin.cmake)
endif()

if(KEYMEANS_SANITIZE)
  set(km_sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # -g1 gives reports their lines. The tests spend their time in C, and the compiler in C++. GCC 12
  # takes the paths that UBSan's checks add for real ones, and warns of them.
  set(km_checks ${km_sanitizers} -g1 $<IF:$<COMPILE_LANGUAGE:C>,-O2,-O1>
                $<$<COMPILE_LANGUAGE:C>:-Wno-array-bounds>)
  # A target with the property KM_UNCHECKED is compiled as in a plain build, so ccache has it.
  set(km_is_checked $<AND:$<COMPILE_LANGUAGE:C,CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:KM_UNCHECKED>>>>)
  target_compile_options(km_flags INTERFACE "$<${km_is_checked}:${km_checks}>")
  target_link_options(km_flags INTERFACE ${km_sanitizers})
endif()
