/* What sets each cluster apart, and how the columns that were left out fall across the clusters. */
#ifndef KEYMEANS_CLI_PROFILE_H
#define KEYMEANS_CLI_PROFILE_H

#include "cli/keymeans/extract.h"
#include "cli/keymeans/leaders.h"
#include "io/number.h"

enum { MOST_PORTRAITS = MOST_LEADERS, MOST_TRAITS = 8 };

/* A column of numbers with more values than this is a measurement. */
enum { MOST_GRADES = 12 };

#define FAINTEST_LINK 0.1 /* of a breakdown's strength */

/* One column in one cluster. */
typedef struct trait {
    int64_t place; /* in the profile's set of columns */
    const char *name;
    double mean, low, high;    /* 80% of the cluster lies from low to high */
    double overall, deviation; /* the mean and the standard deviation of all rows */
    double shift;              /* from that mean, in those deviations */
    const char *verdict;       /* such as "very high"; NULL when the cluster is like the rest */
} trait;

typedef struct portrait {
    int32_t cluster;
    int64_t size;
    int trait_count;
    trait traits[MOST_TRAITS]; /* the largest shift first */
} portrait;

/* A column that was left out. The arrays have a row for each group, and a last one for all. */
typedef struct breakdown {
    const char *name;
    double strength;     /* of its link with the clusters, from 0 to 1 */
    int64_t count;       /* of its values; 0 for a measurement */
    const char **values; /* [count] the commonest first, or a few numbers rising; "" is missing */
    double *figures;  /* [groups + 1][count] their shares, or [groups + 1] a measurement's means */
    double deviation; /* of a measurement */
} breakdown;

typedef struct profile {
    int count;                          /* of portraits. The other clusters form one more group */
    portrait portraits[MOST_PORTRAITS]; /* of the largest clusters, by their numbers */
    int64_t others;                     /* clusters that have rows but no portrait */
    int *group_of;                      /* [k] */
    column_set set;
    extract rows;                  /* that all this rests on */
    bool is_constant[MOST_SPARES]; /* of the spares in the set */
    int breakdown_count;
    breakdown breakdowns[MOST_SPARES]; /* the strongest first */
} profile;

/* Every rank makes it, and the first gets the traits and the breakdowns. One that others may read
 * has nothing from the columns of --exclude. */
profile *make_profile(const job *work, int most_portraits, bool for_others);
void free_profile(profile *found);

/* breakdown.c */
void find_breakdowns(profile *found);

/* The places of a group's commonest values, and their shares. */
leaders commonest_values(const breakdown *column, int group, int most);

/* profile_text.c */
void print_profile(const job *work, const profile *found, FILE *out);

/* With the digits that matter in a column of that deviation; "-" for NaN. Each returns `text`. */
const char *spell_figure(char text[KM_NUMBER_CHARS], double value, double deviation);
const char *spell_share(char text[KM_NUMBER_CHARS], double share);

static inline const char *value_name(const char *value) {
    return *value ? value : "(missing)";
}

#endif
