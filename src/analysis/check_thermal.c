#include "analysis/check_thermal.h"

#include <inttypes.h>
#include <stdlib.h>

#define REMEDY " Cool it better, or let it rest between runs."

static bool is_too_hot(const struct health *health)
{
    return health->has_temperature && health->has_limit && health->celsius >= health->limit_celsius;
}

static struct finding check_drive(const char *name, const struct health *before,
                                  const struct health *after)
{
    bool has_logs = before->has_log && after->has_log;
    uint64_t seconds = counter_change(before->throttled_seconds, after->throttled_seconds);
    const struct health *hot = is_too_hot(after) ? after : is_too_hot(before) ? before : NULL;

    if (has_logs && seconds > 0)
        return finding_of(CHECK_SUSPECT,
                          "%s throttled itself for %" PRIu64 " s to cool down." REMEDY, name,
                          seconds);
    if (has_logs && after->throttlings > before->throttlings)
        return finding_of(CHECK_SUSPECT, "%s began to throttle itself to cool down." REMEDY, name);
    if (hot)
        return finding_of(CHECK_SUSPECT,
                          "%s was at %.0f °C, and its warning temperature is %.0f °C." REMEDY, name,
                          hot->celsius, hot->limit_celsius);
    if (before->alarm || after->alarm || (has_logs && after->hot_minutes > before->hot_minutes))
        return finding_of(CHECK_SUSPECT, "%s warned of its temperature." REMEDY, name);
    if (!after->has_temperature)
        return finding_of(CHECK_NOT_CHECKED, "%s gave no temperature after the load.", name);
    if (after->is_nvme && !has_logs)
        return finding_of(CHECK_NOT_CHECKED,
                          "%s was at %.0f °C after the load. Only its health log tells whether it "
                          "throttled, and that needs root.",
                          name, after->celsius);
    if (has_logs)
        return finding_of(CHECK_OK,
                          "%s was at %.0f °C after the load, and logged no throttling or warning.",
                          name, after->celsius);
    if (!after->has_limit)
        return finding_of(CHECK_NOT_CHECKED,
                          "%s was at %.0f °C after the load, and states no limit.", name,
                          after->celsius);
    return finding_of(CHECK_OK, "%s was at %.0f °C after the load, under its limit of %.0f °C.",
                      name, after->celsius, after->limit_celsius);
}

struct finding check_thermal(const struct checked_target *target)
{
    struct finding worst = DOES_NOT_APPLY;
    bool has_evidence = false;

    for (size_t i = 0; target->volume && i < target->volume->bottom.count; i++) {
        const struct index_list *drives = &target->volume->bottom;
        const struct device_evidence *seen = &target->run->evidence->devices[drives->items[i]];
        struct finding own =
            check_drive(device_at(target, drives, i)->name, &seen->before, &seen->after);

        has_evidence |= seen->before.has_temperature || seen->after.has_temperature ||
                        own.status == CHECK_SUSPECT;
        worst = i ? finding_worse(worst, own) : own;
    }
    if (has_evidence)
        return worst;
    free(worst.text);
    return DOES_NOT_APPLY;
}
