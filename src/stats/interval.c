#include "stats/interval.h"

#include <math.h>

enum { EXACT_FREEDOM = 60 };

/* The probability inside +-t, where t = sqrt(freedom) * tan(angle). For whole degrees of freedom
 * it is a finite series in the angle's cosine. */
static double central_probability(double angle, size_t freedom)
{
    double cosine = cos(angle);
    bool odd = freedom % 2;
    double term = odd ? cosine : 1;
    double sum = 0;

    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* Newton's method, which climbs to the root since erf is concave there. */
static double normal_quantile(double confidence)
{
    double x = 0;
    double step = 1;

    while (step > 1e-12) {
        step = (erfc(x) - (1 - confidence)) * exp(x * x) / M_2_SQRTPI;
        x += step;
    }
    return x * M_SQRT2;
}

/* The Cornish-Fisher expansion around the normal quantile. */
static double student_expanded(double freedom, double confidence)
{
    const double z = normal_quantile(confidence);
    const double zz = z * z;
    double first = z * (zz + 1) / 4;
    double second = z * ((5 * zz + 16) * zz + 3) / 96;
    double third = z * (((3 * zz + 19) * zz + 17) * zz - 15) / 384;

    return z + (first + (second + third / freedom) / freedom) / freedom;
}

double interval_student(size_t freedom, double confidence)
{
    double low = 0;
    double high = M_PI_2;

    if (freedom > EXACT_FREEDOM)
        return student_expanded((double)freedom, confidence);
    for (int i = 0; i < 44; i++) {
        double middle = (low + high) / 2;

        if (central_probability(middle, freedom) < confidence)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

/* Summed around the first sample, so that equal samples give exactly their value. */
static double mean_of(const double *samples, size_t count)
{
    double sum = 0;

    for (size_t i = 1; i < count; i++)
        sum += samples[i] - samples[0];
    return samples[0] + sum / (double)count;
}

/* The squared standard error of the mean; 0 for one sample. */
static double variance_of_mean(const double *samples, size_t count, double mean)
{
    double squares = 0;

    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - mean) * (samples[i] - mean);
    return count > 1 ? squares / (double)(count - 1) / (double)count : 0;
}

static struct estimate exactly(double value, size_t count)
{
    return (struct estimate){ .count = count, .value = value, .low = value, .high = value };
}

struct estimate interval_of_mean(const double *samples, size_t count, double confidence)
{
    if (count < 2)
        return exactly(count ? samples[0] : 0, count);

    double mean = mean_of(samples, count);
    double margin =
        interval_student(count - 1, confidence) * sqrt(variance_of_mean(samples, count, mean));

    return (struct estimate){ count, mean, mean - margin, mean + margin, confidence };
}

static struct estimate ratio_with_zero(double mean, double reference_mean, size_t count)
{
    if (reference_mean > 0)
        return exactly(0, count);
    return mean > 0 ? exactly(0, 0) : exactly(1, count);
}

/* The interval is laid out on the logarithm of the ratio, so that it stays positive and swapping
 * the two sides gives its reciprocal. */
static struct estimate ratio_around(double ratio, size_t count, double relative_variance,
                                    size_t freedom, double confidence)
{
    double factor = exp(interval_student(freedom, confidence) * sqrt(relative_variance));

    return (struct estimate){ count, ratio, ratio / factor, ratio * factor, confidence };
}

struct estimate interval_of_paired_ratio(const double *samples, const double *reference,
                                         size_t count, double confidence)
{
    if (count < 2)
        return interval_of_ratio(samples, count, reference, count, confidence);

    double mean = mean_of(samples, count);
    double reference_mean = mean_of(reference, count);
    double squares = 0;

    if (mean <= 0 || reference_mean <= 0)
        return ratio_with_zero(mean, reference_mean, count);
    for (size_t i = 0; i < count; i++)
        squares += pow(samples[i] / mean - reference[i] / reference_mean, 2);
    return ratio_around(mean / reference_mean, count, squares / (double)(count - 1) / (double)count,
                        count - 1, confidence);
}

static size_t welch_freedom(double variance, size_t count, double other_variance,
                            size_t other_count)
{
    if (other_variance == 0)
        return count - 1;

    double freedom = pow(variance + other_variance, 2) /
                     (variance * variance / (double)(count - 1) +
                      other_variance * other_variance / (double)(other_count - 1));

    return (size_t)fmax(1, round(freedom));
}

struct estimate interval_of_ratio(const double *samples, size_t count, const double *reference,
                                  size_t reference_count, double confidence)
{
    if (count == 0 || reference_count == 0)
        return exactly(0, 0);

    double mean = mean_of(samples, count);
    double reference_mean = mean_of(reference, reference_count);

    if (mean <= 0 || reference_mean <= 0)
        return ratio_with_zero(mean, reference_mean, count);
    if (count == 1)
        return exactly(mean / reference_mean, 1);

    double ours = variance_of_mean(samples, count, mean) / pow(mean, 2);
    double theirs =
        variance_of_mean(reference, reference_count, reference_mean) / pow(reference_mean, 2);

    return ratio_around(mean / reference_mean, count, ours + theirs,
                        welch_freedom(ours, count, theirs, reference_count), confidence);
}

struct estimate interval_of_ratio_of_means(const struct estimate *mean,
                                           const struct estimate *reference)
{
    if (mean->count == 0 || reference->count == 0)
        return exactly(0, 0);
    if (mean->value <= 0 || reference->value <= 0)
        return ratio_with_zero(mean->value, reference->value, mean->count);

    double ratio = mean->value / reference->value;

    if (mean->count == 1)
        return exactly(ratio, 1);

    double factor = exp((mean->high / mean->value - 1) + (reference->high / reference->value - 1));

    return (struct estimate){ mean->count, ratio, ratio / factor, ratio * factor,
                              mean->confidence };
}

/* The deviation of single samples that the interval implies, on the side of the limit. */
static double deviation_towards(const struct estimate *estimate, double limit)
{
    double margin = limit > estimate->value ? estimate->high - estimate->value
                                            : estimate->value - estimate->low;

    return margin / interval_student(estimate->count - 1, estimate->confidence) *
           sqrt((double)estimate->count);
}

static double margin_with(double deviation, size_t count, double confidence)
{
    return interval_student(count - 1, confidence) * deviation / sqrt((double)count);
}

bool interval_would_exclude(const struct estimate *estimate, double limit, size_t count)
{
    return margin_with(deviation_towards(estimate, limit), count, estimate->confidence) <
           fabs(limit - estimate->value);
}

size_t interval_samples_to_exclude(const struct estimate *estimate, double limit)
{
    double deviation = deviation_towards(estimate, limit);

    for (size_t count = estimate->count + 1; count <= INTERVAL_MOST_SAMPLES; count++)
        if (margin_with(deviation, count, estimate->confidence) < fabs(limit - estimate->value))
            return count;
    return 0;
}
