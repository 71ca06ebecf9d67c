#include "stats/steady.h"

#include <math.h>

bool steady_reached(const double rates[STEADY_WINDOW_ROUNDS])
{
    const double middle = (STEADY_WINDOW_ROUNDS - 1) / 2.0;
    double low = rates[0], high = rates[0];
    double sum = 0, moment = 0, spread = 0;

    for (int i = 0; i < STEADY_WINDOW_ROUNDS; i++) {
        low = fmin(low, rates[i]);
        high = fmax(high, rates[i]);
        sum += rates[i];
        moment += (i - middle) * rates[i];
        spread += (i - middle) * (i - middle);
    }

    double mean = sum / STEADY_WINDOW_ROUNDS;
    double movement = fabs(moment / spread) * (STEADY_WINDOW_ROUNDS - 1);
    return mean > 0 && high - low <= 0.2 * mean && movement <= 0.1 * mean;
}
