#include "profile/spec.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "profile/load.h"
#include "profile/own_files.h"
#include "profile/replay.h"
#include "profile/scenarios.h"

static void store(void *base, enum field_id id, uint64_t number, const char *text)
{
    void *member = (char *)base + fields[id].offset;

    if (fields[id].bytes == 0)
        return;
    if (field_holds_text(id))
        *(char **)member = text ? text_copy(text) : NULL;
    else if (fields[id].bytes == sizeof(bool))
        *(bool *)member = number != 0;
    else if (fields[id].bytes == sizeof(uint32_t))
        memcpy(member, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t)); /* it may be an enum */
    else
        *(uint64_t *)member = number;
}

static void store_defaults(void *base, enum field_id parent)
{
    FOR_EACH_FIELD (id, parent) {
        if (!field_is(id, REPEATS)) {
            store(base, id, fields[id].fallback, NULL);
            store_defaults(base, id);
        }
    }
}

static void store_stated(void *base, const struct node *node)
{
    store(base, node->id, node->number, node->text);
    FOR_EACH_CHILD (child, node)
        if (!field_is(child->id, REPEATS))
            store_stated(base, child);
}

/* Fills the struct that belongs to the root, or to an element that repeats. */
static void fill(void *base, const struct node *node)
{
    store_defaults(base, node->id);
    store_stated(base, node);
}

/* Frees the texts that `fill` has copied. */
static void free_texts(void *base, enum field_id parent)
{
    FOR_EACH_FIELD (id, parent) {
        if (field_is(id, REPEATS))
            continue;
        if (field_holds_text(id) && fields[id].bytes > 0)
            free(*(char **)((char *)base + fields[id].offset));
        free_texts(base, id);
    }
}

void spec_read_profile(const struct node *root, struct profile *profile)
{
    fill(profile, root);
    profile->etw.on = node_find(root, F_ETW) != NULL;
}

void spec_free_profile(struct profile *profile)
{
    free_texts(profile, F_PROFILE);
}

static void read_distribution(const struct node *node, struct target_spec *target)
{
    bool in_percent = node_find(node, F_PERCENT) != NULL;

    target->block.zipf_exponent = (double)node_number(node, F_ZIPF) / DECIMAL_ONE;
    target->block.distribution = in_percent                ? DISTRIBUTION_PERCENT
                                 : node_find(node, F_ZIPF) ? DISTRIBUTION_ZIPF
                                                           : DISTRIBUTION_ABSOLUTE;
    FOR_EACH_NODE (range, node, in_percent ? F_PERCENT_RANGE : F_ABSOLUTE_RANGE)
        fill(ARRAY_APPEND(target->block.ranges, target->block.range_count), range);
}

static struct size_range range_of(const struct node *size, uint32_t weight)
{
    struct size_range range = { .weight = weight };

    if (size)
        value_parse_range(size->text, &range.least_bytes, &range.most_bytes);
    return range;
}

static void read_set(const struct node *node, const char *target_path, struct set_spec *set)
{
    const char *from = node_typed(node, F_FILES_FROM);

    fill(set, node);
    set->zipf_exponent = (double)node_number(node, F_FILES_ZIPF) / DECIMAL_ONE;
    if (from) {
        own_files_locate(from, target_path, set);
        return;
    }
    FOR_EACH_NODE (size, node, F_FILES_MIX)
        *ARRAY_APPEND(set->sizes, set->size_count) =
            range_of(size, (uint32_t)node_number(size, F_FILES_MIX_WEIGHT));
    if (set->size_count == 0)
        *ARRAY_APPEND(set->sizes, set->size_count) = range_of(node_find(node, F_FILES_SIZE), 1);
}

static void read_step(const struct node *node, const struct node *target, struct step_spec *step)
{
    const struct node *bytes = node_find(node, field_find(node->id, "Bytes"));

    step->repeat = 1;
    fill(step, node);
    step->kind = scenarios_step_kind(node);
    step->set = scenarios_set_index(target, node_typed(node, field_find(node->id, "Set")));
    step->to_set =
        scenarios_set_index(target, node->id == F_DO_COPY     ? node_typed(node, F_DO_COPY_TO)
                                    : node->id == F_DO_RENAME ? node_typed(node, F_DO_RENAME_OVER)
                                                              : NULL);
    step->has_bytes = bytes != NULL;
    step->bytes = range_of(bytes, 1);
}

static bool read_files(const struct node *node, struct target_spec *target,
                       struct diagnostics *list)
{
    struct files_spec *files = &target->files;

    if (!scenarios_check_shape(node, list))
        return false;
    FOR_EACH_NODE (set, node, F_FILE_SET)
        read_set(set, target->place.path, ARRAY_APPEND(files->sets, files->set_count));
    FOR_EACH_NODE (stated, node, F_SCENARIO) {
        struct scenario_spec *scenario = ARRAY_APPEND(files->scenarios, files->scenario_count);

        fill(scenario, stated);
        FOR_EACH_CHILD (step, stated)
            if (field_is_step(step->id))
                read_step(step, node, ARRAY_APPEND(scenario->steps, scenario->step_count));
    }
    target->threads.request_count = 1;
    target->block.align_bytes = target->block.block_bytes;
    return scenarios_follow(node, files, list);
}

static void free_files(struct files_spec *files)
{
    for (struct set_spec *set = files->sets; files->set_count > 0; set++, files->set_count--) {
        free_texts(set, F_FILE_SET);
        free(set->sizes);
        free(set->from_path);
        free(set->from_root);
        free(set->from_below);
    }
    for (size_t i = 0; i < files->scenario_count; i++) {
        struct scenario_spec *scenario = &files->scenarios[i];

        for (size_t step = 0; step < scenario->step_count; step++)
            free(scenario->steps[step].label);
        free_texts(scenario, F_SCENARIO);
        free(scenario->steps);
        free(scenario->picks);
    }
    free(files->sets);
    free(files->scenarios);
}

/* Stops just over the limit, which the rules then report. */
static void read_size(const struct node *node, struct block_spec *block)
{
    struct weighted_size size = { 0 };

    fill(&size, node);
    do {
        *ARRAY_APPEND(block->sizes, block->size_count) = size;
        size.bytes += node->number;
    } while (size.bytes <= node_number(node, F_SIZE_UP_TO) &&
             block->size_count <= LIMIT_BLOCK_SIZES);
}

/* Where reads and writes differ, the target's share of jumps is their mean. */
static void read_random_ratios(const struct node *node, struct block_spec *block)
{
    const struct node *reads = node_find(node, F_READ_RANDOM_RATIO);
    const struct node *writes = node_find(node, F_WRITE_RANDOM_RATIO);

    block->read_random_percent = reads ? (uint32_t)reads->number : block->random_percent;
    block->write_random_percent = writes ? (uint32_t)writes->number : block->random_percent;
    if (block->random_percent == 0 || (!reads && !writes))
        return;

    uint32_t sum = block->read_random_percent * (100 - block->write_percent) +
                   block->write_random_percent * block->write_percent;
    block->random_percent = (uint32_t)max_u64(sum / 100, 1);
}

static bool read_target(const struct node *node, struct target_spec *target,
                        struct diagnostics *list)
{
    const struct node *random = node_find(node, F_RANDOM);

    fill(target, node);
    target->name = text_copy(node_name(node).text);
    target->place.keep_after = node_find(node, F_REMOVE_AFTER) && !target->place.remove_after;
    target->place.refuses_directory = !node_number(node, F_ALLOW_DIRECTORY);
    target->place.limits_directories = node_find(node, F_NEW_DIRECTORIES) != NULL;
    if (random && target->block.random_percent == 0)
        target->block.random_percent = 100;
    read_random_ratios(node, &target->block);
    target->block.independent = node_find(node, F_SHUFFLE) && !target->block.shuffled;
    target->block.fresh_seed = node_find(node, F_TARGET_SEED) && target->block.seed == 0;
    target->block.align_bytes = random ? random->number : node_number(node, F_STRIDE);
    FOR_EACH_NODE (size, node, F_SIZE) {
        if (!random && (target->block.size_count == 0 || size->number < target->block.align_bytes))
            target->block.align_bytes = size->number;
        read_size(size, &target->block);
    }
    if (node_find(node, F_DISTRIBUTION))
        read_distribution(node_find(node, F_DISTRIBUTION), target);
    FOR_EACH_NODE (entry, node, F_THREAD_TARGET)
        fill(ARRAY_APPEND(target->threads.chosen, target->threads.chosen_count), entry);
    FOR_EACH_NODE (percentile, node, F_PERCENTILE)
        *ARRAY_APPEND(target->reporting.percentiles, target->reporting.percentile_count) =
            percentile->number / 100;
    if (target_replays(target))
        replay_read(node, target);
    return (!node_find(node, F_FILE_SETS) && !node_find(node, F_SCENARIOS)) ||
           read_files(node, target, list);
}

static void read_affinity(const struct node *affinity, struct span_spec *span)
{
    FOR_EACH_CHILD (node, affinity) {
        struct affinity_spec *entry = ARRAY_APPEND(span->affinity, span->affinity_count);

        fill(entry, node);
        entry->by_mask = node->id == F_CPU_SET;
        if (entry->group == 0) {
            entry->group = entry->processor / 64;
            entry->processor %= 64;
        }
    }
}

static void link_sharers(struct span_spec *span)
{
    for (uint32_t i = 1; i < span->target_count; i++) {
        struct threads_spec *own = &span->targets[i].threads;

        for (uint32_t before = i; own->shared_queue && !own->is_guest && before-- > 0;) {
            struct threads_spec *other = &span->targets[before].threads;

            if (other->shared_queue && strcmp(other->shared_queue, own->shared_queue) == 0) {
                other->next_sharer = i;
                own->is_guest = true;
                own->first_sharer = other->is_guest ? other->first_sharer : before;
            }
        }
    }
}

bool spec_read_span(const struct node *node, struct span_spec *span, struct diagnostics *list)
{
    bool valid = true;

    fill(span, node);
    span->name = text_copy(node_name(node).text);
    if (!node_find(node, F_DURATION))
        span->duration_ns = TIME_NEVER;
    if (span->prepare_only)
        span->duration_ns = span->warmup_ns = span->cooldown_ns = span->steady_round_ns = 0;
    span->io_ring = node_find(node, F_IO_RING) != NULL;
    if (span->io_ring) {
        span->backend = BACKEND_IO_URING;
        *(node_number(node, F_RING_PERCENT) ? &span->batch_percent : &span->submit_batch) =
            (uint32_t)node_number(node, F_RING_BATCH);
    }
    if (span->completion_routines)
        span->submit_batch = 1;
    if (node_find(node, F_AFFINITY))
        read_affinity(node_find(node, F_AFFINITY), span);
    FOR_EACH_NODE (target, node, F_TARGET)
        valid &= read_target(target, ARRAY_APPEND(span->targets, span->target_count), list);
    link_sharers(span);
    for (size_t i = 0; span->prepare_only && i < span->target_count; i++)
        span->targets[i].times = (struct times_spec){ 0 };
    span->has_load = node_find(node, F_LOAD) != NULL;
    load_apply(span);
    return valid;
}

void spec_free_span(struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++) {
        struct target_spec *target = &span->targets[i];

        free_texts(target, F_TARGET);
        free(target->name);
        free(target->block.sizes);
        free(target->block.ranges);
        free(target->threads.chosen);
        free(target->reporting.percentiles);
        free_files(&target->files);
    }
    free_texts(span, F_SPAN);
    free(span->targets);
    free(span->affinity);
    free(span->name);
    *span = (struct span_spec){ .experiment = span->experiment };
}
