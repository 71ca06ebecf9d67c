#include "plan/ledgers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/noise.h"
#include "base/notice.h"
#include "base/units.h"
#include "plan/plan.h"

struct file_ledger {
    struct file_ledger *next;
    uint64_t dev, ino;
    struct ledger ledger;
    struct region units;
    struct ledger_census census;
};

/* What the finished runs of a resumed batch left in a file that this process has yet to open. */
struct inheritance {
    char *path;
    char *identity;
    char *stamped; /* NULL once it is used */
};

struct ledgers {
    struct file_ledger *first;
    struct inheritance *inherited;
    size_t inherited_count;
    bool attached;
};

struct ledgers *ledgers_new(void)
{
    return memory_zeroed(1, sizeof(struct ledgers));
}

static struct file_ledger **link_to(struct ledgers *ledgers, const struct target_file *file)
{
    struct file_ledger **link = &ledgers->first;

    while (*link && ((*link)->dev != file->dev || (*link)->ino != file->ino))
        link = &(*link)->next;
    return link;
}

static void drop(struct file_ledger **link)
{
    struct file_ledger *dropped = *link;

    if (!dropped)
        return;
    *link = dropped->next;
    region_unmap(&dropped->units);
    free(dropped);
}

void ledgers_free(struct ledgers *ledgers)
{
    if (!ledgers || ledgers->attached)
        return;
    while (ledgers->first)
        drop(&ledgers->first);
    for (size_t i = 0; i < ledgers->inherited_count; i++) {
        free(ledgers->inherited[i].path);
        free(ledgers->inherited[i].identity);
        free(ledgers->inherited[i].stamped);
    }
    free(ledgers->inherited);
    free(ledgers);
}

void ledgers_inherit(struct ledgers *ledgers, const char *path, const char *identity,
                     const char *stamped)
{
    *ARRAY_APPEND(ledgers->inherited, ledgers->inherited_count) =
        (struct inheritance){ text_copy(path), text_copy(identity), text_copy(stamped) };
}

static uint64_t fresh_bits(unsigned count)
{
    return rng_fresh_seed() >> (64 - count);
}

/* Gives the file a ledger of this shape, with all that its present one knows. */
static bool reshape(struct file_ledger **link, const struct target_file *file, struct ledger shape,
                    struct error *err)
{
    size_t bytes = ledger_unit_count(&shape) * sizeof *shape.units;
    struct region units;

    if (!plan_check_memory(bytes, "Verify, which keeps 8 bytes for each block", err))
        return false;
    if (!region_map(&units, bytes, 0))
        return error_system(err, errno, "cannot allocate %s for Verify", units_size(bytes).text);
    shape.units = (void *)units.start;
    if (*link) {
        ledger_copy(&shape, &(*link)->ledger);
        region_unmap(&(*link)->units);
    } else {
        *link = memory_zeroed(1, sizeof **link);
        (*link)->dev = file->dev;
        (*link)->ino = file->ino;
    }
    shape.census = &(*link)->census;
    (*link)->ledger = shape;
    (*link)->units = units;
    return true;
}

/* "TAG:OFFSET:BYTES:UNIT", as ledgers_detach writes it. */
static bool parse_stamped(const char *text, struct ledger *shape)
{
    uint64_t numbers[4];

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end = NULL;

        numbers[i] = strtoull(text, &end, 10);
        if (*end != (i + 1 < COUNT_OF(numbers) ? ':' : '\0') || numbers[i] > INT64_MAX ||
            (i > 0 && numbers[i] % NOISE_SECTOR_BYTES != 0))
            return false;
        text = end + 1;
    }
    *shape = (struct ledger){
        .start_offset = numbers[1],
        .length_bytes = numbers[2],
        .unit_bytes = numbers[3],
        .writer = numbers[0] << LEDGER_PROCESS_BITS | fresh_bits(LEDGER_PROCESS_BITS),
        .writers_range = { numbers[1], numbers[1] + numbers[2] },
    };
    return numbers[0] >> LEDGER_TAG_BITS == 0 && shape->length_bytes > 0 && shape->unit_bytes > 0;
}

static void take_inheritance(struct ledgers *ledgers, const struct target_spec *target,
                             const struct target_file *file)
{
    struct file_ledger **link = link_to(ledgers, file);

    for (size_t i = 0; i < ledgers->inherited_count; i++) {
        struct inheritance *left = &ledgers->inherited[i];
        /* An identity that is known only in part can be that of several files. */
        bool named = strcmp(left->path, target->place.path) == 0;
        struct ledger shape;
        struct error err = { .text = "the result's Stamped attribute is damaged" };

        if (!left->stamped || strcmp(left->identity, file->identity) != 0 ||
            (!named && !target_changes_data(target)))
            continue;
        if (named && !*link) {
            if (parse_stamped(left->stamped, &shape) && reshape(link, file, shape, &err))
                ledger_inherit(&(*link)->ledger);
            else
                notice_warning("%s: Verify cannot check that the stamps of the finished runs are "
                               "still there: %s",
                               file->path, err.text);
        }
        free(left->stamped);
        left->stamped = NULL;
    }
}

/* Over all the ranks that share the file, each of which has a part of it. */
static struct byte_range whole_range(const struct target_spec *target,
                                     const struct target_file *file)
{
    return target_range(target, file->usable_bytes);
}

/* What was stamped stays known unless this target is about to change it, on this rank without
 * Verify or on any other. */
static void forget_changes(struct ledger *ledger, const struct target_spec *target,
                           const struct target_file *file, const struct pattern *own)
{
    struct byte_range whole = whole_range(target, file);
    struct byte_range *writers = &ledger->writers_range;

    if (target->data.verify && file->sharers > 1) {
        ledger_forget(ledger, (struct byte_range){ whole.start, own->base_offset }, false);
        ledger_forget(ledger, (struct byte_range){ pattern_end_offset(own), whole.end }, false);
    } else if (!target->data.verify) {
        ledger_forget(ledger, whole,
                      (targets_verify_unit(target) | whole.start) % NOISE_SECTOR_BYTES != 0);
        if (whole.start < writers->end && writers->start < whole.end)
            *writers = (struct byte_range){ 0 };
    }
}

static bool was_rebuilt(const struct target_spec *target, const struct target_file *file)
{
    if (!target_rebuilds_file(target) || file->is_device)
        return false;
    /* Only the first of the ranks that share a file prepares it, and knows what came of that. */
    return file->sharer > 0 || strcmp(file->preparation, "reused") != 0;
}

static bool catch_up(struct ledgers *ledgers, const struct plan *plan,
                     const struct plan_request *request, size_t index, struct error *err)
{
    const struct target_spec *target = &request->span->targets[index];
    const struct target_file *file = &request->files[index];

    if (target_has_scenarios(target))
        return true;
    take_inheritance(ledgers, target, file);

    struct file_ledger **link = link_to(ledgers, file);

    if (was_rebuilt(target, file))
        drop(link);
    if (!*link)
        return true;

    uint64_t lost_end = ledger_stamped_beyond(&(*link)->ledger, file->size_bytes);

    if (lost_end > 0)
        return error_set(err,
                         "%s: verification failed at offset %" PRIu64
                         ": the target ends there, but was written up to offset %" PRIu64,
                         file->path, file->size_bytes, lost_end);
    if (target_changes_data(target))
        forget_changes(&(*link)->ledger, target, file, &plan->resources[index].block.pattern);
    return true;
}

static bool verifies_file(const struct plan_request *request, size_t index,
                          const struct target_file *file)
{
    return request->span->targets[index].data.verify &&
           targets_same_file(&request->files[index], file);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

static struct byte_range span_both(struct byte_range a, struct byte_range b)
{
    return a.end == 0 ? b : (struct byte_range){ min_u64(a.start, b.start), max_u64(a.end, b.end) };
}

/* Covers the file's present ledger, if any, and all that its verifying targets touch, in units that
 * suit them all. */
static struct ledger shape_for(const struct ledger *present, const struct plan *plan,
                               const struct plan_request *request, size_t first)
{
    const struct target_file *file = &request->files[first];
    struct ledger shape =
        present ? *present
                : (struct ledger){ .start_offset = plan->resources[first].block.pattern.base_offset,
                                   .writer = fresh_bits(LEDGER_TAG_BITS + LEDGER_PROCESS_BITS) };
    uint64_t origin = shape.start_offset, present_end = origin + shape.length_bytes;
    struct byte_range all = { origin, present_end };
    uint64_t unit = shape.unit_bytes;

    for (size_t i = first; i < plan->engine.target_count; i++) {
        const struct target_spec *target = &request->span->targets[i];
        const struct pattern *own = &plan->resources[i].block.pattern;

        if (!verifies_file(request, i, file))
            continue;
        unit = common_divisor(unit, targets_verify_unit(target));
        unit = common_divisor(unit, distance(own->base_offset, origin));
        all = span_both(all, (struct byte_range){ own->base_offset, pattern_end_offset(own) });
        if (target_changes_data(target))
            shape.writers_range =
                span_both(shape.writers_range, whole_range(target, &request->files[i]));
    }
    /* A pass ends with a short I/O, which may leave part of a unit out only at the ledger's end. */
    for (size_t i = first; i < plan->engine.target_count; i++) {
        const struct pattern *own = &plan->resources[i].block.pattern;

        if (verifies_file(request, i, file) && own->passes > 0 && pattern_end_offset(own) < all.end)
            unit = common_divisor(unit, own->length_bytes);
    }
    if (present && present_end < all.end && ledger_stamped_beyond(present, present_end - 1) > 0)
        unit = common_divisor(unit, present->length_bytes);
    shape.start_offset = all.start;
    shape.length_bytes = all.end - all.start;
    shape.unit_bytes = unit;
    return shape;
}

static bool share_ledger(struct ledgers *ledgers, struct plan *plan,
                         const struct plan_request *request, size_t first, struct error *err)
{
    const struct target_file *file = &request->files[first];
    struct file_ledger **link = link_to(ledgers, file);
    struct ledger *present = *link ? &(*link)->ledger : NULL;
    struct ledger shape = shape_for(present, plan, request, first);

    if (present && shape.length_bytes == present->length_bytes &&
        shape.unit_bytes == present->unit_bytes)
        *present = shape;
    else if (!reshape(link, file, shape, err))
        return false;
    (*link)->census.stamped_sectors = (*link)->census.unstamped_sectors = 0;
    for (size_t i = first; i < plan->engine.target_count; i++)
        if (verifies_file(request, i, file))
            plan->resources[i].block.ledger = &(*link)->ledger;
    return true;
}

static bool share_ledgers(struct ledgers *ledgers, struct plan *plan,
                          const struct plan_request *request, struct error *err)
{
    for (size_t i = 0; i < plan->engine.target_count; i++)
        plan->resources[i].block.ledger = NULL;
    for (size_t i = 0; i < plan->engine.target_count; i++)
        if (request->span->targets[i].data.verify &&
            !target_has_scenarios(&request->span->targets[i]) && !plan->resources[i].block.ledger &&
            !share_ledger(ledgers, plan, request, i, err))
            return false;
    return true;
}

bool ledgers_attach(struct ledgers *ledgers, struct plan *plan, const struct plan_request *request,
                    struct error *err)
{
    for (size_t i = 0; i < plan->engine.target_count; i++)
        if (!catch_up(ledgers, plan, request, i, err))
            return false;

    bool remembers = ledgers->first != NULL;

    ledgers->attached = share_ledgers(ledgers, plan, request, err);
    if (ledgers->attached || !remembers)
        return ledgers->attached;
    notice_warning("Verify forgets what earlier runs wrote, and cannot tell if that is lost: %s",
                   err->text);
    while (ledgers->first)
        drop(&ledgers->first);
    ledgers->attached = share_ledgers(ledgers, plan, request, err);
    return ledgers->attached;
}

/* Where the batch writes a part of the file, the rest is under suspicion only if it has stamps. */
static uint64_t suspect_sectors(const struct file_ledger *kept)
{
    return kept->ledger.writers_range.end == 0 || kept->census.stamped_sectors > 0
               ? kept->census.unstamped_sectors
               : 0;
}

static void close_run(struct file_ledger *kept, const struct plan_request *request, size_t first,
                      struct outcome *outcome)
{
    struct byte_range longest = ledger_end_run(&kept->ledger);
    uint64_t unstamped = suspect_sectors(kept);

    kept->census.unstamped_sectors = 0;
    for (size_t i = first; i < outcome->target_count; i++) {
        const struct target_spec *target = &request->span->targets[i];

        if (!targets_same_file(&request->files[i], &request->files[first]))
            continue;
        /* The count is the file's, so it goes to the first target that reads it. */
        if (target->data.verify && target->block.write_percent < 100) {
            outcome->targets[i].unstamped_sectors = unstamped;
            unstamped = 0;
        }
        if (longest.end > 0)
            outcome->targets[i].stamped =
                text_format("%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%" PRIu64,
                            kept->ledger.writer >> LEDGER_PROCESS_BITS, longest.start,
                            longest.end - longest.start, kept->ledger.unit_bytes);
    }
}

void ledgers_detach(struct ledgers *ledgers, const struct plan_request *request,
                    struct outcome *outcome)
{
    for (struct file_ledger *kept = ledgers->first; kept; kept = kept->next) {
        for (size_t i = 0; i < request->span->target_count; i++) {
            if (request->files[i].dev == kept->dev && request->files[i].ino == kept->ino) {
                close_run(kept, request, i, outcome);
                break;
            }
        }
    }
    ledgers->attached = false;
}
