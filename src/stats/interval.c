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

/* The Cornish-Fisher expansion around the normal quantile. */
static double student_expanded(double freedom)
{
    const double z = 1.959963984540054;
    const double zz = z * z;
    double first = z * (zz + 1) / 4;
    double second = z * ((5 * zz + 16) * zz + 3) / 96;
    double third = z * (((3 * zz + 19) * zz + 17) * zz - 15) / 384;

    return z + (first + (second + third / freedom) / freedom) / freedom;
}

double interval_student(size_t freedom)
{
    double low = 0;
    double high = M_PI_2;

    if (freedom > EXACT_FREEDOM)
        return student_expanded((double)freedom);
    for (int i = 0; i < 44; i++) {
        double middle = (low + high) / 2;

        if (central_probability(middle, freedom) < 0.95)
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

struct estimate interval_of_mean(const double *samples, size_t count)
{
    if (count < 2)
        return exactly(count ? samples[0] : 0, count);

    double mean = mean_of(samples, count);
    double margin = interval_student(count - 1) * sqrt(variance_of_mean(samples, count, mean));

    return (struct estimate){ count, mean, mean - margin, mean + margin };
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
                                    size_t freedom)
{
    double factor = exp(interval_student(freedom) * sqrt(relative_variance));

    return (struct estimate){ count, ratio, ratio / factor, ratio * factor };
}

struct estimate interval_of_paired_ratio(const double *samples, const double *reference,
                                         size_t count)
{
    if (count < 2)
        return interval_of_ratio(samples, count, reference, count);

    double mean = mean_of(samples, count);
    double reference_mean = mean_of(reference, count);
    double squares = 0;

    if (mean <= 0 || reference_mean <= 0)
        return ratio_with_zero(mean, reference_mean, count);
    for (size_t i = 0; i < count; i++)
        squares += pow(samples[i] / mean - reference[i] / reference_mean, 2);
    return ratio_around(mean / reference_mean, count, squares / (double)(count - 1) / (double)count,
                        count - 1);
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
                                  size_t reference_count)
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
                        welch_freedom(ours, count, theirs, reference_count));
}

size_t interval_samples_to_exclude(const struct estimate *estimate, double limit)
{
    double margin = limit > estimate->value ? estimate->high - estimate->value
                                            : estimate->value - estimate->low;
    double deviation =
        margin / interval_student(estimate->count - 1) * sqrt((double)estimate->count);
    double distance = fabs(limit - estimate->value);

    for (size_t count = estimate->count + 1; count <= INTERVAL_MOST_SAMPLES; count++)
        if (interval_student(count - 1) * deviation / sqrt((double)count) < distance)
            return count;
    return 0;
}
