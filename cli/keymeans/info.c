#include <inttypes.h>

#include "cli/keymeans/tool.h"
#include "io/packed/image.h"

static const char *availability(km_engine engine, km_device device, bool present) {
    if (!km_engine_built(engine, device))
        return "-";
    return present ? "yes" : "built, but no GPU";
}

bool run_info(const settings *given, km_io_error *error) {
    printf("%s %s\n\nDevices:\n", given->program, km_version());
    printf("  cpu     %d hardware threads\n", km_cpu_threads(NULL, NULL));
    int gpus = km_gpu_count();
    for (int i = 0; i < gpus; i++) {
        km_gpu_info gpu = {.size = sizeof gpu};
        km_status status = km_gpu_describe(i, &gpu);
        if (status != KM_OK)
            return KM_IO_FAIL(error, "cuda:%d: %s", i, km_status_string(status));
        printf("  cuda:%-2d %s, %.1f GiB, sm_%" PRId32 "%" PRId32 ", %" PRId32 " multiprocessors\n",
               i, gpu.name, (double)gpu.memory_bytes / (1 << 30), gpu.major, gpu.minor,
               gpu.multiprocessors);
    }
    if (gpus == 0)
        printf("  cuda    none: %s\n", km_engine_built(KM_ENGINE_BASIC, KM_DEVICE_CUDA)
                                           ? "no GPU or no driver was found"
                                           : "this build has no CUDA");
    km_io_error why;
    printf("\nPictures: %s, %s\n", km_image_built(KM_FORMAT_PNG, "", &why) ? "PNG" : "no PNG",
           km_image_built(KM_FORMAT_JPEG, "", &why) ? "JPEG" : "no JPEG");
    printf("\nEngines:  cpu  cuda\n");
    for (km_engine engine = 0; km_engine_name(engine); engine++)
        printf("  %-7s %-4s %s\n", km_engine_name(engine),
               availability(engine, KM_DEVICE_CPU, true),
               availability(engine, KM_DEVICE_CUDA, gpus > 0));
    return true;
}
