#include "analysis/checks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/check_rules.h"
#include "base/arith.h"
#include "base/memory.h"

/* A rule judges either each target or the whole run. */
static const struct rule {
    const char *id;
    struct finding (*of_target)(const struct checked_target *target);
    const char *if_no_target; /* said once when the rule concerns none of them */
    struct finding (*of_run)(const struct subject *run);
} rules[] = {
    { "unwritten", check_unwritten, "Nothing was read.", NULL },
    { "cache", check_cache, "Nothing was read or written.", NULL },
    { "host-cache", check_host_cache, "There is no sign of a virtual machine.", NULL },
    { "core-bound", .of_run = check_core_bound },
    { "depth", check_depth, "No target was to hold a fixed number of I/Os in flight.", NULL },
    { "rate", check_rate, "No rate was asked for.", NULL },
    { "steal", .of_run = check_steal },
    { "neighbour", check_neighbour, "No target is on a device.", NULL },
    { "drift", check_drift, "There is no target.", NULL },
    { "overlap", check_overlap, "No target has more than one sequential stream.", NULL },
    { "compressible", check_compressible, "Nothing was written.", NULL },
    { "cpu-scaling", .of_run = check_cpu_scaling },
    { "trim", check_trim, "Nothing was trimmed.", NULL },
    { "priority", check_priority, "No I/O priority was asked for.", NULL },
    { "array", check_array, "No target is on an array that the kernel manages.", NULL },
    { "durability", check_durability, "No write was to be made durable.", NULL },
    { "idle", check_idle, "Every target completed I/O in the window.", NULL },
    { "passes", check_passes, "No Passes were asked for.", NULL },
    { "verify", check_verify, "Verify was not asked for.", NULL },
    { "paused", .of_run = check_paused },
};

struct finding finding_of(enum check_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return (struct finding){ status, text };
}

struct finding finding_without_evidence(void)
{
    return finding_of(CHECK_NOT_CHECKED, "The machine's counters were not read.");
}

struct finding finding_worse(struct finding a, struct finding b)
{
    if (!a.text || (b.text && b.status > a.status)) {
        free(a.text);
        return b;
    }
    if (b.text && b.status == a.status && strcmp(a.text, b.text) != 0)
        text_append(&a.text, " %s", b.text);
    free(b.text);
    return a;
}

struct units_text share_text(double share)
{
    struct units_text out;
    double percent = 100 * share;

    snprintf(out.text, sizeof out.text, "%.*f%%", percent >= 0.05 && percent < 9.95, percent);
    return out;
}

bool asks_uncached(const struct target_spec *spec, enum direction direction)
{
    return target_is_direct(spec) ||
           (direction == DIRECTION_WRITE && spec->access.write_through && !spec->access.mapped);
}

uint64_t devices_moved_bytes(const struct evidence *evidence, const struct index_list *devices,
                             enum direction direction)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < devices->count; i++) {
        const struct device_evidence *device = &evidence->devices[devices->items[i]];

        if (!device->counted)
            return NOT_COUNTED;
        sum += direction == DIRECTION_READ ? device->total.read_bytes : device->total.write_bytes;
    }
    return devices->count > 0 ? sum : NOT_COUNTED;
}

static void count_threads(struct subject *run)
{
    const struct outcome *outcome = run->outcome;

    run->threads_of = memory_zeroed(outcome->target_count, sizeof *run->threads_of);
    for (size_t i = 0; i < outcome->thread_count; i++) {
        for (size_t j = 0; j < outcome->threads[i].row_count; j++) {
            const struct outcome_row *row = &outcome->threads[i].rows[j];
            struct target_threads *threads = &run->threads_of[row->target];

            threads->threads++;
            threads->most_ios = max_u64(
                threads->most_ios, io_stats_tally(&row->stats, OPS_TRANSFER, TIMING_SERVICE).count);
        }
    }
}

static void load_add(struct load *load, const struct target_spec *spec,
                     const struct outcome_target *seen)
{
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        double bytes = (double)outcome_completed(seen, direction_trait(direction)).bytes;

        load->bytes[direction] += bytes;
        load->uncached_bytes[direction] += asks_uncached(spec, direction) ? bytes : 0;
    }
    load->in_flight_bytes += ceil(fmax(seen->depth, 1)) * (double)spec->block.block_bytes;
}

static void sum_loads(struct subject *run)
{
    const struct storage *storage = &run->evidence->storage;

    run->volume_loads = memory_zeroed(storage->volume_count, sizeof *run->volume_loads);
    run->device_bytes = memory_zeroed(storage->device_count * DIRECTION_COUNT, sizeof(double));
    for (size_t i = 0; i < storage->target_count; i++) {
        load_add(&run->whole_load, &run->span->targets[i], &run->outcome->targets[i]);
        load_add(&run->volume_loads[storage->targets[i].volume], &run->span->targets[i],
                 &run->outcome->targets[i]);
    }
    for (size_t i = 0; i < storage->volume_count; i++) {
        const struct volume *volume = &storage->volumes[i];
        const struct load *load = &run->volume_loads[i];
        uint64_t read_bytes = devices_moved_bytes(run->evidence, &volume->top, DIRECTION_READ);

        if (read_bytes != NOT_COUNTED && !volume->in_user_space)
            run->proven_read_bytes +=
                fmin(load->uncached_bytes[DIRECTION_READ], (double)read_bytes);
        for (size_t j = 0; j < volume->devices.count; j++)
            for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
                run->device_bytes[volume->devices.items[j] * DIRECTION_COUNT + direction] +=
                    load->bytes[direction];
    }
}

static struct checked_target target_of(const struct subject *run, size_t index)
{
    struct checked_target target = { .run = run,
                                     .index = index,
                                     .spec = &run->span->targets[index],
                                     .seen = &run->outcome->targets[index] };

    if (run->evidence) {
        size_t volume = run->evidence->storage.targets[index].volume;

        target.volume = &run->evidence->storage.volumes[volume];
        target.volume_load = &run->volume_loads[volume];
    }
    return target;
}

static void add_finding(struct checks *checks, const char *id, const char *target,
                        struct finding finding)
{
    if (finding.text)
        checks_add(checks, id, finding.status, target, finding.text);
    free(finding.text);
}

static void apply(const struct rule *rule, const struct subject *run, struct checks *checks)
{
    size_t count_before = checks->count;

    if (rule->of_run) {
        add_finding(checks, rule->id, NULL, rule->of_run(run));
        return;
    }
    for (size_t i = 0; i < run->outcome->target_count; i++) {
        struct checked_target target = target_of(run, i);

        add_finding(checks, rule->id, target.spec->name, rule->of_target(&target));
    }
    if (checks->count == count_before)
        checks_add(checks, rule->id, CHECK_OK, NULL, rule->if_no_target);
}

void checks_run(const struct span_spec *span, const struct outcome *outcome, bool host_is_shared,
                struct checks *checks)
{
    struct subject run = { .span = span, .outcome = outcome, .host_is_shared = host_is_shared };

    if (outcome->window_ns == 0 || outcome->target_count != span->target_count) {
        checks_add(checks, "cache", CHECK_NOT_CHECKED, NULL, "Nothing was measured.");
        return;
    }
    count_threads(&run);
    if (outcome->evidence && outcome->evidence->storage.target_count == span->target_count) {
        run.evidence = outcome->evidence;
        sum_loads(&run);
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&rules[i], &run, checks);
    free(run.threads_of);
    free(run.volume_loads);
    free(run.device_bytes);
}

void checks_add(struct checks *checks, const char *id, enum check_status status, const char *target,
                const char *text)
{
    *ARRAY_APPEND(checks->items, checks->count) = (struct check){
        .id = text_copy(id),
        .status = status,
        .target = target ? text_copy(target) : NULL,
        .text = text_copy(text),
    };
}

void checks_free(struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        free(checks->items[i].id);
        free(checks->items[i].target);
        free(checks->items[i].text);
    }
    free(checks->items);
    *checks = (struct checks){ 0 };
}

enum check_status checks_trust(const struct checks *checks)
{
    enum check_status trust = CHECK_OK;

    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];
        bool counts = check->status != CHECK_NOT_CHECKED || strcmp(check->id, "cache") == 0;

        if (counts && check->status > trust)
            trust = check->status;
    }
    return trust;
}

const struct check *checks_raised(const struct checks *checks, const char *id)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].status >= CHECK_SUSPECT && strcmp(checks->items[i].id, id) == 0)
            return &checks->items[i];
    return NULL;
}

const char *check_status_name(enum check_status status)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok",
        [CHECK_NOT_CHECKED] = "not-checked",
        [CHECK_SUSPECT] = "suspect",
        [CHECK_INVALID] = "invalid",
    };

    return names[status];
}
