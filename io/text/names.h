/* What a column's name says that it holds. The values have the last word, in roles.c. */
#ifndef KM_IO_TEXT_NAMES_H
#define KM_IO_TEXT_NAMES_H

typedef enum km_meaning {
    KM_NAME_PLAIN = 0,
    KM_NAME_CLUSTER,     /* cluster, cluster_2: what --output adds */
    KM_NAME_IDENTIFIER,  /* id, Driver_ID, userid, order number */
    KM_NAME_SAVED_INDEX, /* Unnamed: 0 */
    KM_NAME_INDEX,       /* index, row, # */
    KM_NAME_NUMBER,      /* No, which is also nitric oxide */
    KM_NAME_SOME_NUMBER, /* heat_index and atomic_number, but also tree_number */
    KM_NAME_POSTAL,
    KM_NAME_YEAR,
    KM_NAME_DATE
} km_meaning;

km_meaning km_meaning_of(const char *name);

#endif
