# KEYMEANS_GPU_DEMOS: whether the lessons and the other pipelines are also built for the GPU. nvcc
# takes most of a minute over each, so by default they are built only where a card can run them.
# Sets KM_GPU_DEMOS, which is on when that is wanted and there is CUDA.

if(NOT DEFINED KEYMEANS_GPU_DEMOS)
  execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE km_cards ERROR_QUIET)
  string(REGEX MATCH "GPU [0-9]" km_card "${km_cards}")
  string(COMPARE NOTEQUAL "${km_card}" "" km_have_card)
endif()
option(KEYMEANS_GPU_DEMOS "Build the lessons and the other pipelines for the GPU too"
       ${km_have_card})

set(KM_GPU_DEMOS OFF)
if(KM_HAVE_CUDA AND KEYMEANS_GPU_DEMOS)
  set(KM_GPU_DEMOS ON)
endif()
