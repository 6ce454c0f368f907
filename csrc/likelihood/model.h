/* The alignment, and substitution under HKY or F84 with gamma rates across sites. */
#ifndef SFABC_LIKELIHOOD_MODEL_H
#define SFABC_LIKELIHOOD_MODEL_H

#include "common.h"

#define SFABC_CATEGORIES 4

/* Borrowed arrays. */
typedef struct {
    int tips, patterns;
    const uint8_t *bases; /* (tip, pattern): A, C, G, T as 0-3; anything else is missing */
    const double *weight; /* sites per pattern */
    const double *age;    /* each tip's time before the last sample */
} sfabc_alignment;

/* Both models have two kinds of event: one draws a base from all four, the other from the base's own class, purines
 * or pyrimidines. With equal frequencies both are K80, and `kappa` is K80's. */
typedef struct {
    double frequency[4];
    int f84;
    int categories; /* 1 or SFABC_CATEGORIES */
    double rate[SFABC_CATEGORIES];
    double any, within[2]; /* events per substitution */
} sfabc_model;

void sfabc_model_set_kappa(sfabc_model *model, double kappa);

/* The medians of equally likely parts of the gamma distribution, scaled to a mean of 1, as in BEAST. */
void sfabc_model_set_shape(sfabc_model *model, double shape);

/* The C library's lgamma writes to a global. */
double sfabc_log_gamma(double x);

#endif
