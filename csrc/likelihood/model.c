#include "model.h"

#include <math.h>

void sfabc_model_set_kappa(sfabc_model *model, double kappa)
{
    const double *pi = model->frequency;
    double changes = 1;
    for (int c = 0; c < 2; c++) {
        double share = pi[c] + pi[c + 2];
        model->within[c] = (kappa - 1) * (model->f84 ? 0.5 : share);
        changes += model->within[c] * 2 * pi[c] * pi[c + 2] / share - pi[c] * pi[c] - pi[c + 2] * pi[c + 2];
    }
    model->any = 1 / changes;
    for (int c = 0; c < 2; c++)
        model->within[c] /= changes;
}

/* Stirling's series, after raising x to where it holds to 1e-12. */
double sfabc_log_gamma(double x)
{
    double product = 1;
    for (; x < 10; x++)
        product *= x;
    double y = 1 / (x * x), series = (1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 - y / 1680))) / x;
    return (x - 0.5) * log(x) - x + 0.91893853320467274 + series - log(product);
}

/* The distribution function is x^a e^-x / Gamma(a + 1) times a series. Its logarithm is concave in log x, so Newton's
 * method cannot fail from a start that is too low. */
static double gamma_quantile(double a, double log_factorial, double probability, double *log_x)
{
    double target = log(probability) + log_factorial;
    *log_x = fmax(*log_x, target / a);
    for (int round = 0; round < 100; round++) {
        double x = exp(*log_x), series = 1, term = 1;
        for (int k = 1; term > 1e-15 * series; k++)
            series += term *= x / (a + k);
        double step = (target - (a * *log_x - x + log(series))) * series / a;
        *log_x += step;
        if (step < 1e-7)
            break;
    }
    return exp(*log_x);
}

void sfabc_model_set_shape(sfabc_model *model, double shape)
{
    double log_x = -HUGE_VAL, total = 0, log_factorial = sfabc_log_gamma(shape + 1);
    for (int k = 0; k < model->categories; k++)
        total += model->rate[k] = gamma_quantile(shape, log_factorial, (k + 0.5) / model->categories, &log_x);
    for (int k = 0; k < model->categories; k++)
        model->rate[k] *= model->categories / total;
}
