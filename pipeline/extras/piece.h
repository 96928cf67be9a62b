/* One step of mini-batch k-means: centroids move towards the exact means of a piece of the data. */
#ifndef KM_PIPELINE_EXTRAS_PIECE_H
#define KM_PIPELINE_EXTRAS_PIECE_H

#include "pipeline/data.h"

/* What goes from piece to piece. Every rank has the same. */
typedef struct km_learner {
    km_minibatch state; /* its weights are the workspace's */
    int64_t k;
    void *centroids, *on_host; /* [k][d] on the device, and the same on the host */
    void *means, *means_on_host;
    double *gains; /* host [k] the weight that each cluster has in the last piece */
} km_learner;

typedef struct km_lesson {
    double weight;   /* of the piece */
    double inertia;  /* before the step */
    double movement; /* as km_step's, when it was asked for */
} km_lesson;

/* The caller fills in `centroids`, and then calls km_fetch_centroids. */
km_learner km_new_learner(const km_data *data, int64_t k, km_minibatch state);
void km_fetch_centroids(km_learner *learner, const km_data *data);

/* `rule` is null when the movement is not wanted. */
km_lesson km_learn_piece(km_learner *learner, km_data *piece, const km_rule *rule);

/* How often it has been time to look for starved clusters. */
static inline int64_t km_looks_so_far(const km_learner *learner) {
    enum { ROWS_A_CLUSTER = 10 };
    return learner->state.rows / (ROWS_A_CLUSTER * learner->k);
}

#endif
