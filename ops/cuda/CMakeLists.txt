# The GPU as a device, and the engines that are written as kernels.

add_library(km_cuda OBJECT
  context.c device.c pinning.c staging.c
  basic.cu gather.cu shmem.cu update.cu
  fused/filter_staged.cu fused/outline_filter.cu fused/outlines.cu fused/rotation.cu
  fused/advance.cu fused/distances.cu fused/engine.cu fused/filter_portable.cu fused/measure.cu
  fused/nearest.cu fused/operands.cu fused/resident.cu fused/scan.cu fused/seeding.cu
  fused/move_bins.cu fused/settle.cu fused/small_loop.cu fused/spatial.cu fused/tally.cu
  fused/trial_outlines.cu fused/agenda.cu fused/counters.cu fused/filter_choice.cu
  fused/repeats.cu fused/byte_filter.cu fused/refine_bytes.cu)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/extras) # which the lab's archive lacks
  target_sources(km_cuda PRIVATE
    extras/encode.cu extras/grow.cu extras/halves.cu extras/meet.cu extras/select.cu
    extras/small.cu extras/tiles.cu)
endif()
target_link_libraries(km_cuda PRIVATE km_flags ${km_libraries})

# Code for sm_90a runs on compute capability 9.0 alone, so it is built apart and chosen at run time.
add_library(km_hopper OBJECT fused/filter_bytes.cu fused/filter_held.cu fused/filter_hopper.cu)
set_target_properties(km_hopper PROPERTIES CUDA_ARCHITECTURES OFF KM_OWN_GPU ON)
target_compile_options(km_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(km_hopper PRIVATE km_flags)

set(km_parts ${km_parts} km_cuda km_hopper PARENT_SCOPE)
