# The fused CPU engine. Its kernels are compiled once for each instruction set, and build.c chooses
# among them at run time. Adds its object libraries to km_parts.

function(km_add_cpu_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE km_flags)
  target_compile_options(${name} PRIVATE -fno-math-errno)
  set(km_parts ${km_parts} ${name} PARENT_SCOPE)
endfunction()

set(kernels
  sparse/assign.c sparse/seeding.c
  distances.c nearest.c passes.c table.c tile.c
  assign/assign.c assign/bisectors.c assign/boxes.c assign/copies.c assign/descent.c
  assign/in_order.c assign/moves.c assign/order.c assign/rings.c assign/totals.c assign/tree.c
  assign/worker.c
  filter/coarse.c filter/filter.c filter/origin.c filter/panel.c
  grow/encode.c grow/halves.c grow/meet.c grow/products.c grow/stages.c
  reader/range.c reader/reader.c reader/tiles.c
  seeding/rounds.c seeding/seeding.c seeding/trials.c)

# km_add_cpu_build(<name> <float32 lanes> <compiler flag>...)
macro(km_add_cpu_build name width)
  km_add_cpu_part(km_cpu_${name} ${kernels})
  target_compile_definitions(km_cpu_${name} PRIVATE KM_BUILD="${name}" KM_WIDTH=${width})
  target_compile_options(km_cpu_${name} PRIVATE ${ARGN})
endmacro()

km_add_cpu_part(km_cpu
  balance.c build.c clusters.c cpu.c select.c share.c tally.c
  grow/group.c reader/repeats.c seeding/mirror.c seeding/spans.c
  sparse/loop.c sparse/memory.c sparse/supports.c)
km_add_cpu_build(portable 4)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(avx2 -mavx2 -mfma -mf16c)
  km_add_cpu_build(avx2 8 ${avx2})
  km_add_cpu_build(avx512 16 ${avx2} -mavx512bw -mavx512dq -mavx512vl)
  # Half of a kernel's time to compile goes to <immintrin.h>. The other builds keep the files apart.
  set_target_properties(km_cpu_avx512 PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(km_cpu PRIVATE KM_CPU_X86)
  if(KEYMEANS_SANITIZE AND EXISTS /proc/cpuinfo) # which finds nothing in code that cannot run
    file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512bw LIMIT_COUNT 1)
    if(NOT has_avx512)
      set_target_properties(km_cpu_avx512 PROPERTIES KM_UNCHECKED ON)
    endif()
  endif()
  # clang-tidy reads the kernels once, as AVX2.
  set_target_properties(km_cpu_portable PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

set(km_parts ${km_parts} PARENT_SCOPE)
