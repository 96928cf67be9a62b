/* The CPU engine's sizes and thresholds. None changes a result. They were measured on AMD EPYCs,
 * Zen 3 with AVX2 and Zen 5 with AVX-512, and those for AMX on a Xeon. */
#ifndef KM_OPS_CPU_TUNING_H
#define KM_OPS_CPU_TUNING_H

#include "ops/cpu/build.h"

/* A tile is this many vectors of rows, and meets this many centroids at a time. Their scores take
 * half of the registers. */
#define TILE_VECTORS 2
#define CENTROID_BLOCK (KM_WIDTH == 16 || HAS_NEON ? 8 : 4)

/* From this k, the product filter's scores are ranked a block at a time. */
#define LEAST_BLOCKED_K (3 * CENTROID_BLOCK)

/* The coarse filter runs where the product filter would cost this many times as much, up to this
 * d. It takes this many tiles against this many bytes of centroids at a time: both stay in L2. */
#define COARSE_ADVANTAGE 1.5
#define MOST_COARSE_D 4096
#define COARSE_TILES 8
#define COARSE_BAND_BYTES 196608

/* The trainer's products take AMX for at least this many centroids, and this many of their bytes.
 * They gather this many steps of a block at a time. */
#define LEAST_AMX_BUDS 16
#define LEAST_AMX_BYTES 4096
#define GATHERED_STEPS 6

/* Up to this d, assign uses the direct filter and keeps no int16 copy of the points. */
#define MOST_DIRECT_D 4

/* For such d, and from this k, rows are sorted into boxes, this many at a time. A box is split
 * until it has few rows or few centroids. */
#define LEAST_BOXED_K(d) (48 << (d))
#define MOST_BOX_ROWS 131072
#define FEW_BOX_ROWS 256
#define FEW_BOX_CENTROIDS 64
#define MOST_BOX_DEPTH 48

/* Up to this d, and from this k, a fit sorts its rows into a tree with leaves of this many. */
#define MOST_TREE_D 6
#define LEAST_TREE_K(d) (4 * KM_WIDTH * KM_MAX(d, 3))
#define LEAF_ROWS 32
#define MOST_SORTED_ROWS 8192 /* in one turn */

/* Rings take this many rows a cluster at a time, and list this many neighbours. A label there has
 * 16 bits. */
#define RING_ROWS_A_CLUSTER 256
#define LEAST_RING_ROWS_A_CLUSTER 64
#define MOST_NEIGHBOURS 512
#define MOST_RING_K 65536

/* Work is counted in coordinates read. A row costs this many more, and an exact mean this many. */
#define ROW_OVERHEAD 16
#define MEAN_WORK 64
#define LEAST_THREAD_WORK 16384

/* Threads take their items in turns. Short ones share the work evenly, and let Ctrl-C be heard. */
#define LEAST_TURN_WORK 8192
#define MOST_TURN_WORK 262144
#define MOST_TURN_CYCLES 200000000
#define LEAST_TURNS 8
#define LEAST_TURN_ROWS 32
#define MOST_TURN_ROWS 4096

/* k-means++ keeps one exact sum for each span of this many rows. */
#define SPAN_ROWS 1024

/* k-means++ makes its int16 copy once it knows of this many rounds. */
#define LEAST_COPIED_ROUNDS 5

/* The origin is the mean of at most this many rows, at least this far apart. Outliers are trimmed
 * at most this often. */
#define MOST_ORIGIN_ROWS 2048
#define LEAST_ORIGIN_STEP 31
#define MOST_ORIGIN_TRIMS 16

/* A shorter chunk keeps no cache: a tile's padding would outweigh it. */
#define LEAST_CACHED_ROWS 256

/* A chunk of this many rows is searched for repeats, in a sample of this many times the root of its
 * length. Its distinct rows stand for it if they have this many copies on average. */
#define LEAST_REPEATED_ROWS 32768
#define REPEAT_SAMPLING 4
#define LEAST_COPIES 4

/* Weighted copies are summed beforehand, if that takes at most this much for each of all rows. */
#define MOST_TOTALS_BYTES 32

/* What the first copy that is added to such sums costs beyond the others, since it misses the
 * cache. */
#define FIRST_COPY_COST 2

/* A reader decodes at least this many coordinates at a time. */
#define READING_ROOM 2048
#define BATCH_ROWS 16
#define LEAST_LONG_ROW 32

/* The m nearest are bounded from the least scores of this many groups of centroids for each. */
#define GROUPS_A_PLACE 16

/* `distances` takes this many rows in registers, and so many such bands against each block of
 * centroids. It uses products from this d. */
#define BAND_ROWS 6
#define MOST_BANDS 4
#define LEAST_PRODUCT_D 9

#define PREFETCH_ROW_BYTES 1024
#define QUEUED_MOVES 16
#define ROWS_AHEAD 8

/* A thread judges a filter once it has ranked this many rows in a pass. */
#define PROBATION_ROWS 256
#define COARSE_PROBATION_ROWS 1024

#endif
