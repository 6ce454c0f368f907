/* A first genealogy, from distances. */
#ifndef SFABC_LIKELIHOOD_CLUSTER_H
#define SFABC_LIKELIHOOD_CLUSTER_H

#include "model.h"
#include "random.h"
#include "tree.h"

/* Serial UPGMA into a new tree whose mu is set. Each distance is blurred by `noise` times its Poisson error. */
SFABC_CHECKED int sfabc_cluster(sfabc_tree *tree, const sfabc_alignment *data, double noise, sfabc_rng *rng);

#endif
