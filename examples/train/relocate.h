/* Finds a resumed run's data from another folder than the one that its paths start in. */
#ifndef EXAMPLES_TRAIN_RELOCATE_H
#define EXAMPLES_TRAIN_RELOCATE_H

#include <limits.h>

typedef struct saved_path {
    const char **name; /* of --data or --test; NULL or points to NULL if the file gave none */
    char moved[4 * PATH_MAX];
} saved_path;

/* Tries the folder where the run was saved, the present one, and then, in case all has moved, the
 * model's own and those above it. Points the names into `moved` if that finds them elsewhere. */
void relocate_paths(saved_path paths[2], const char *saved_folder, const char *model);

#endif
