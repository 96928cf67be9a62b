/* Where a path really leads. */
#ifndef KM_IO_PATHS_H
#define KM_IO_PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The open descriptor that an output's path stands for, as "-", /dev/stdout and /dev/fd/3 do, or
 * -1. */
int km_output_descriptor(const char *path);

/* The absolute path that writing would fill, through links to files that need not exist yet. To be
 * freed. NULL sets errno. */
char *km_resolve_path(const char *path);

/* stat, where "-" is standard input. Safe in a signal handler. */
bool km_stat_input(const char *path, struct stat *status);

/* Whether the output is the input's file, under whatever name. Either may be NULL. */
bool km_output_is_input(const char *output, const char *input);

/* Whether two outputs would end in one file or stream. Either may be NULL. */
bool km_outputs_collide(const char *one, const char *other);

#ifdef __cplusplus
}
#endif
#endif
