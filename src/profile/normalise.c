#include "profile/normalise.h"

#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "profile/profile.h"
#include "profile/replay.h"

static bool is_omitted(struct node *node, void *context)
{
    /* A group that would be left empty counts as absent when it is read again. */
    if (fields[node->id].kind == KIND_GROUP && fields[node->id].parent == F_TARGET) {
        FOR_EACH_CHILD (child, node)
            if (!is_omitted(child, context))
                return false;
        return node->first != NULL;
    }
    return field_is(node->id, OMIT_DEFAULT) && node->number == fields[node->id].fallback;
}

static void apply_defaults(struct node *node)
{
    bool present[FIELD_COUNT] = { false };

    if (!field_next_child(node->id, F_NONE))
        return;
    node_remove_if(node, is_omitted, NULL);
    FOR_EACH_CHILD (child, node)
        present[child->id] = true;

    bool has_scenarios = present[F_SCENARIOS];
    FOR_EACH_FIELD (id, node->id)
        if (field_is(id, ALWAYS) && !present[id] && !(has_scenarios && field_is(id, BLOCK_ONLY)) &&
            !(present[F_REPLAY] && replay_overrides(id)))
            node_add(node, id, node->origin);
    FOR_EACH_CHILD (child, node)
        if (child->id != F_SPANS && child->id != F_VARIANTS)
            apply_defaults(child);
}

static char *collapsed(const char *text)
{
    char *result = text_copy(text);
    char *end = result;

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        size_t length = strcspn(text, BLANKS);

        if (end > result)
            *end++ = ' ';
        end = mempcpy(end, text, length);
        text += length;
    }
    *end = '\0';
    return result;
}

void normalise_profile(struct document *document, bool has_experiment)
{
    struct node *root = document->root;
    struct node *description = node_find(root, F_DESCRIPTION);

    if (description)
        description->text = document_keep(document, collapsed(description->text));
    if (has_experiment && !node_find(root, F_RESULT_FORMAT))
        node_set_text(node_add(root, F_RESULT_FORMAT, root->origin), "summary", root->origin);
    apply_defaults(root);
}

static void normalise_cache(struct node *target, const bool *pending, struct diagnostics *list)
{
    static const enum field_id implied[] = { F_NO_OS_CACHE, F_WRITE_THROUGH };
    const struct node *legacy = node_find(target, F_LEGACY_NO_CACHE);

    if (legacy && legacy->number && !pending[F_LEGACY_NO_CACHE]) {
        for (size_t i = 0; i < COUNT_OF(implied); i++) {
            const struct node *stated = node_find(target, implied[i]);

            if (stated && !stated->number)
                diagnose_warning(list, stated->origin,
                                 "%s false has no effect beside DisableAllCache [W20]",
                                 fields[implied[i]].name);
            node_put(target, implied[i], true)->origin = legacy->origin;
        }
    }
    node_remove(target, F_LEGACY_NO_CACHE);
    if (node_number(target, F_NO_LOCAL_CACHE) && !pending[F_NO_LOCAL_CACHE])
        node_remove(target, F_NO_OS_CACHE);
}

static void normalise_content(struct node *content, const bool *pending, struct diagnostics *list)
{
    if (!content || pending[F_PATTERN] || pending[F_SOURCE_SIZE])
        return;
    if (node_number(content, F_PATTERN) == PATTERN_RANDOM &&
        node_number(content, F_SOURCE_SIZE) == 0) {
        diagnose_warning(list, node_find(content, F_PATTERN)->origin,
                         "Pattern random has no RandomDataSource with a size, so it counts as "
                         "sequential, the bytes 0 to 255 repeated; give a size (-Z1M), or use the "
                         "Pattern unique [W14]");
        node_put(content, F_PATTERN, PATTERN_SEQUENTIAL);
    }
    if (node_number(content, F_PATTERN) != PATTERN_RANDOM)
        node_remove(content, F_SOURCE);
}

/* Makes BlockSize the largest size of a mix, and returns the smallest. */
static uint64_t normalise_sizes(struct node *target, const bool *pending, struct diagnostics *list)
{
    const struct node *block = node_find(target, F_BLOCK_SIZE);
    uint64_t smallest = UINT64_MAX;
    uint64_t largest = 0;

    FOR_EACH_NODE (size, target, F_SIZE) {
        smallest = min_u64(smallest, size->number);
        largest = max_u64(largest, size->number);
        if (size->number > 0)
            largest = max_u64(largest, round_down(node_number(size, F_SIZE_UP_TO), size->number));
    }
    if (largest == 0)
        return node_number(target, F_BLOCK_SIZE);
    if (block && block->text && block->number != largest && !pending[F_SIZE])
        diagnose_warning(list, block->origin, "BlockSize has no effect beside BlockSizes");
    node_put(target, F_BLOCK_SIZE, largest);
    return smallest;
}

static void normalise_access(struct node *target, uint64_t block_bytes)
{
    if (node_find(target, F_RANDOM) || node_find(target, F_RANDOM_RATIO)) {
        if (node_number(target, F_RANDOM) == 0)
            node_put(target, F_RANDOM, block_bytes);
        if (!node_number(target, F_INTERLOCKED))
            node_remove(target, F_INTERLOCKED);
        return;
    }
    if (node_number(target, F_STRIDE) == 0 && node_find(target, F_BLOCK_SIZES))
        node_remove(target, F_STRIDE);
    else if (node_number(target, F_STRIDE) == 0)
        node_put(target, F_STRIDE, block_bytes);
    if (!node_find(target, F_INTERLOCKED))
        node_put(target, F_INTERLOCKED, false);
}

/* Adds the range that takes whatever I/O the stated ones leave. */
static void complete_ranges(struct node *ranges, enum field_id range_id, enum field_id io_id)
{
    bool in_percent = range_id == F_PERCENT_RANGE;
    uint64_t io_percent = 0;
    uint64_t extent = 0;

    if (!ranges)
        return;
    FOR_EACH_CHILD (range, ranges) {
        io_percent += node_number(range, io_id);
        extent = add_capped(extent, range->number);
    }
    if (io_percent >= 100 || (in_percent && extent >= 100))
        return;

    struct node *rest = node_add(ranges, range_id, ranges->origin);
    rest->number = in_percent ? 100 - extent : 0;
    rest->valid = true;
    node_put(rest, io_id, 100 - io_percent);
}

/* A variant must give at a point what --variant gives, so the defaults that it bears on stay open.
 */
static bool variant_may_set(const bool *pending, enum field_id id)
{
    return pending[F_VARIANT] && pending[id];
}

/* No error, since Defaults and flags such as -o also reach the block targets beside it. */
static bool drop_block_setting(struct node *setting, void *list)
{
    if (!field_is(setting->id, BLOCK_ONLY))
        return false;
    diagnose_warning(list, setting->origin, "%s has no effect on a target with Scenarios%s [W21]",
                     fields[setting->id].name,
                     setting->id == F_REQUESTS      ? ", whose load is ThreadsPerFile"
                     : setting->id == F_WRITE_RATIO ? ", whose steps say what is written"
                                                    : "");
    return true;
}

/* As with Scenarios. DiskSpd's own profiles state every default, and those ask for nothing. */
static bool drop_pattern_setting(struct node *setting, void *list)
{
    if (!replay_overrides(setting->id))
        return false;
    if (!fields[setting->id].has_default || setting->number != fields[setting->id].fallback ||
        setting->origin.line == 0)
        diagnose_warning(list, setting->origin,
                         "%s has no effect on a target with Replay, whose trace gives the requests "
                         "[W72]",
                         fields[setting->id].name);
    return true;
}

static void normalise_target(struct node *target, const bool *pending, struct diagnostics *list)
{
    bool is_file_target = node_is_file_target(target);

    if (is_file_target)
        node_remove_if(target, drop_block_setting, list);
    if (is_file_target && !node_find(target, F_REMOVE_AFTER))
        node_put(target, F_REMOVE_AFTER, true);

    bool replays = node_find(target, F_REPLAY) != NULL;

    if (replays)
        node_remove_if(target, drop_pattern_setting, list);
    if (replays && !node_find(target, F_REQUESTS))
        node_put(target, F_REQUESTS, REPLAY_USUAL_REQUESTS);
    normalise_cache(target, pending, list);
    normalise_content(node_find(target, F_CONTENT), pending, list);
    if (!is_file_target && !replays && !variant_may_set(pending, F_BLOCK_SIZE) &&
        !variant_may_set(pending, F_BLOCK_SIZES) && !variant_may_set(pending, F_RANDOM) &&
        !variant_may_set(pending, F_RANDOM_RATIO))
        normalise_access(target, normalise_sizes(target, pending, list));
    complete_ranges(node_find(target, F_PERCENT), F_PERCENT_RANGE, F_PERCENT_IO);
    complete_ranges(node_find(target, F_ABSOLUTE), F_ABSOLUTE_RANGE, F_ABSOLUTE_IO);
    if (node_number(target, F_PRIORITY) == 0)
        node_put(target, F_PRIORITY, fields[F_PRIORITY].fallback);
    if (node_number(target, F_THROUGHPUT) == 0 && !pending[F_THROUGHPUT])
        node_remove(node_find(target, F_THROUGHPUT), F_THROUGHPUT_UNIT);
}

static void normalise_affinity(struct node *span, const bool *pending)
{
    struct node *affinity = node_find(span, F_AFFINITY);
    const struct node *traversal = node_find(span, F_TRAVERSAL);

    FOR_EACH_NODE (legacy, affinity, F_LEGACY_CPU) {
        struct node *cpu = node_add(affinity, F_CPU, legacy->origin);
        uint64_t group = legacy->number > UINT8_MAX ? legacy->number / 64 : 0;

        node_put(cpu, F_CPU_GROUP, group);
        node_put(cpu, F_CPU_NUMBER, legacy->number - group * 64);
    }
    node_remove(affinity, F_LEGACY_CPU);
    node_remove(span, F_LEGACY_GROUP_AFFINITY);

    /* DiskSpd 2.3 writes the default policy into every profile, where it asks for nothing. */
    if (traversal && traversal->origin.line && !traversal->number &&
        !node_number(traversal, F_TRAVERSAL_GROUP) &&
        !node_number(traversal, F_TRAVERSAL_EFFICIENCY) &&
        (node_number(span, F_DISABLE_AFFINITY) || pending[F_DISABLE_AFFINITY]))
        node_remove(span, F_TRAVERSAL);
}

void normalise_span(struct node *span, bool in_experiment, const bool pending[FIELD_COUNT],
                    struct diagnostics *list)
{
    bool passes_are_open =
        variant_may_set(pending, F_PASSES) || variant_may_set(pending, F_TOTAL_BYTES) ||
        variant_may_set(pending, F_TOTAL_IOS) || variant_may_set(pending, F_RUN_TIME);
    bool states_warmup = node_find(span, F_WARMUP) != NULL;
    bool has_passes = false;

    FOR_EACH_NODE (target, span, F_TARGET) {
        normalise_target(target, pending, list);
        has_passes = has_passes || node_ends_by_itself(target);
    }
    normalise_affinity(span, pending);
    if (has_passes && !states_warmup)
        node_put(span, F_WARMUP, 0);
    if (!has_passes && !passes_are_open && !node_find(span, F_DURATION))
        node_add(span, F_DURATION, span->origin);
    if (in_experiment) {
        node_put(span, F_MEASURE_LATENCY, true);
        node_put(span, F_MEASURE_SERIES, true);
    }
    apply_defaults(span);
    if (passes_are_open && !states_warmup)
        node_remove(span, F_WARMUP);
}
