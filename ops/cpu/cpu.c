#include "ops/cpu/cpu.h"

#include "ops/cpu/stages.h"

void km_cpu_fused_stages(km_stages *stages) {
    km_cpu_portable_stages(stages);
#ifdef KM_CPU_X86
    if (km_cpu_chosen_build() == KM_CPU_AVX2)
        km_cpu_avx2_stages(stages);
    if (km_cpu_chosen_build() >= KM_CPU_AVX512)
        km_cpu_avx512_stages(stages);
#endif
    stages->hears_interrupts = true;
    stages->update = km_cpu_update;
    stages->normalize = km_cpu_normalize;
    stages->converge = km_cpu_converge;
    stages->count = km_cpu_count;
    stages->tally = km_cpu_tally;
    stages->select = km_cpu_select;
    stages->move = km_cpu_move;
    stages->balance = &km_cpu_balance_stages;
    stages->sparse_loop = km_cpu_sparse_loop;
}

void km_cpu_sparse_stages(km_stages *stages) {
    km_cpu_portable_sparse_stages(stages);
#ifdef KM_CPU_X86
    if (km_cpu_chosen_build() == KM_CPU_AVX2)
        km_cpu_avx2_sparse_stages(stages);
    if (km_cpu_chosen_build() >= KM_CPU_AVX512)
        km_cpu_avx512_sparse_stages(stages);
#endif
}
