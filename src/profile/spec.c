#include "profile/spec.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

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

static void read_target(const struct node *node, struct target_spec *target)
{
    const struct node *random = node_find(node, F_RANDOM);

    fill(target, node);
    target->name = text_copy(node_name(node).text);
    if (random && target->block.random_percent == 0)
        target->block.random_percent = 100;
    target->block.align_bytes = random ? random->number : node_number(node, F_STRIDE);
    FOR_EACH_NODE (size, node, F_SIZE) {
        fill(ARRAY_APPEND(target->block.sizes, target->block.size_count), size);
        if (!random && (target->block.size_count == 1 || size->number < target->block.align_bytes))
            target->block.align_bytes = size->number;
    }
    if (node_find(node, F_DISTRIBUTION))
        read_distribution(node_find(node, F_DISTRIBUTION), target);
    FOR_EACH_NODE (entry, node, F_THREAD_TARGET)
        fill(ARRAY_APPEND(target->threads.chosen, target->threads.chosen_count), entry);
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

void spec_read_span(const struct node *node, struct span_spec *span)
{
    fill(span, node);
    span->name = text_copy(node_name(node).text);
    if (!node_find(node, F_DURATION))
        span->duration_ns = TIME_NEVER;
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
        read_target(target, ARRAY_APPEND(span->targets, span->target_count));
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
    }
    free_texts(span, F_SPAN);
    free(span->targets);
    free(span->affinity);
    free(span->name);
    *span = (struct span_spec){ .experiment = span->experiment };
}
