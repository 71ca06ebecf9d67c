/* Checks on how the devices behind a target are set up: whether their schedulers heed a priority,
 * and whether their arrays are whole and at rest. */
#include <string.h>

#include "analysis/check_rules.h"

/* The values of IOPriority that change anything: the idle class, and the lowest level of the
 * class that all processes are in. */
enum { PRIORITY_IDLE = 1, PRIORITY_LOW = 2 };

static const struct device *device_at(const struct checked_target *target,
                                      const struct index_list *list, size_t i)
{
    return &target->run->evidence->storage.devices[list->items[i]];
}

/* bfq weighs classes and the levels within them. mq-deadline keeps a queue for each class only. */
static bool heeds(const char *scheduler, uint32_t priority)
{
    return scheduler && (strcmp(scheduler, "bfq") == 0 ||
                         (priority == PRIORITY_IDLE && strcmp(scheduler, "mq-deadline") == 0));
}

/* The last device on a way down from `list` on which no scheduler heeds the priority; NULL if there
 * is no such way. A loop device issues its file's I/O anew, from a thread of the kernel. */
static const struct device *find_heedless(const struct checked_target *target,
                                          const struct index_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct device *device = device_at(target, list, i);

        if (heeds(device->scheduler, target->spec->access.io_priority))
            continue;
        if (device->kind != DEVICE_LOOP && device->below.count > 0)
            device = find_heedless(target, &device->below);
        if (device)
            return device;
    }
    return NULL;
}

static struct finding judge_schedulers(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    unsigned priority = target->spec->access.io_priority;

    if (volume->in_user_space || volume->direct_access ||
        (volume->kind != VOLUME_LOCAL && volume->kind != VOLUME_DEVICE))
        return finding_of(CHECK_SUSPECT,
                          "-I%u had no effect: only the scheduler of a block device heeds a "
                          "priority, and %s passes none to one. Leave it out.",
                          priority, volume->file_system ? volume->file_system : "the target");
    if (volume->top.count == 0)
        return finding_of(CHECK_NOT_CHECKED,
                          "The device cannot be seen from here, nor whether its scheduler heeds "
                          "-I%u. That takes bfq%s.",
                          priority, priority == PRIORITY_IDLE ? " or mq-deadline" : "");

    const struct device *device = find_heedless(target, &volume->top);
    if (!device)
        return finding_of(CHECK_OK, "The device's scheduler heeds -I%u.", priority);
    if (heeds(device->scheduler, PRIORITY_IDLE))
        return finding_of(CHECK_SUSPECT,
                          "-I%u had no effect on %s: mq-deadline tells classes of priority apart, "
                          "but not levels within one. Use -I1, or select bfq in its "
                          "queue/scheduler in /sys/block.",
                          priority, device->name);
    return finding_of(CHECK_SUSPECT,
                      "-I%u had no effect on %s: its scheduler is %s, which ignores priorities. "
                      "Select bfq in its queue/scheduler in /sys/block.",
                      priority, device->name, device->scheduler ? device->scheduler : "none");
}

/* A write that is flushed is issued by the thread that flushes it, with that thread's priority. */
static bool leaves_writes_to_the_kernel(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;

    return outcome_completed(target->seen, OPS_WRITING).count > 0 &&
           !asks_uncached(spec, DIRECTION_WRITE) &&
           !(target->volume && target->volume->writes_through && !spec->access.mapped) &&
           spec->block.flush_every == 0 &&
           !(spec->access.mapped && spec->access.flush_type == FLUSH_VIEW);
}

struct finding check_priority(const struct checked_target *target)
{
    unsigned priority = target->spec->access.io_priority;
    struct finding cached = DOES_NOT_APPLY;

    if (priority != PRIORITY_IDLE && priority != PRIORITY_LOW)
        return DOES_NOT_APPLY;
    if (leaves_writes_to_the_kernel(target))
        cached = finding_of(CHECK_SUSPECT,
                            "-I%u had no effect on the cached writes: the kernel writes them back "
                            "later, at its own priority. Add -Su.",
                            priority);
    return finding_worse(target->volume ? judge_schedulers(target) : finding_without_evidence(),
                         cached);
}

static struct finding judge_array(const char *name, const struct array_state *state)
{
    struct finding finding = finding_of(CHECK_OK, "The array %s is whole and at rest.", name);

    if (state->missing > 0)
        finding = finding_worse(
            finding, finding_of(CHECK_SUSPECT,
                                "The array %s is degraded, with %u member%s missing: a whole one "
                                "reads and writes differently. Repair it, and repeat.",
                                name, state->missing, state->missing == 1 ? "" : "s"));
    if (state->action)
        finding = finding_worse(
            finding, finding_of(CHECK_SUSPECT,
                                "The array %s was busy with its own upkeep (%s), which competed "
                                "with the test. Wait until that has finished, and repeat.",
                                name, state->action));
    return finding;
}

struct finding check_array(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    struct finding finding = DOES_NOT_APPLY;

    if (!volume)
        return finding_without_evidence();
    if (volume->btrfs_id &&
        (volume->top.count > 1 || volume->array.missing > 0 || volume->array.action))
        finding = judge_array("of btrfs", &volume->array);
    for (size_t i = 0; i < volume->devices.count; i++) {
        const struct device *device = device_at(target, &volume->devices, i);

        if (device->kind == DEVICE_RAID)
            finding = finding_worse(finding, judge_array(device->name, &device->array));
        /* LVM names the members of its own arrays so, and sysfs shows nothing of their state. */
        else if (device->kind == DEVICE_MAPPER && strstr(device->detail, "_rimage_") &&
                 finding.status < CHECK_NOT_CHECKED)
            finding = finding_worse(
                finding, finding_of(CHECK_NOT_CHECKED,
                                    "LVM does not show here whether its array is whole and at "
                                    "rest. See lvs -o +lv_health_status,sync_percent."));
    }
    return finding;
}
