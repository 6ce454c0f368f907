/* The likelihood-ratio statistic of the molecular clock. */
#ifndef SFABC_LIKELIHOOD_RATIO_H
#define SFABC_LIKELIHOOD_RATIO_H

#include "model.h"

/* On the serial UPGMA topology at the rate `mu`, the greatest log-likelihood under a clock of any rate, and with
 * free branch lengths. `parent`, `height` and `length` take the free tree, as from sfabc_tree_export. */
SFABC_CHECKED int sfabc_clock_ratio(const sfabc_alignment *data, const sfabc_model *model, double mu,
                                    double log_likelihood[2], int *parent, double *height, double *length);

#endif
