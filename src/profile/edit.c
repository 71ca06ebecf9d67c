#include "profile/edit.h"

#include <string.h>

#include "base/memory.h"

bool edit_removes(enum field_id id, const char *value)
{
    return !*value ||
           (strcmp(value, "none") == 0 && !field_holds_text(id) && !fields[id].has_default);
}

static bool is_another_kind(struct node *node, void *id)
{
    return node->id != *(enum field_id *)id;
}

static struct node *change_below(struct node *node, const struct change *change)
{
    enum field_id step = field_step(node->id, change->id);
    bool last_step = step == change->id;
    struct node *changed = NULL;

    if (!change->adds && edit_removes(change->id, change->value)) {
        if (!last_step)
            FOR_EACH_NODE (child, node, step)
                change_below(child, change);
        else if (node_find(node, step))
            node_remove(node, step);
        return NULL;
    }
    if (field_is(node->id, ONE_KIND) && node->last && node->last->id != step)
        node_remove_if(node, is_another_kind, &step);

    struct node *first = last_step && change->adds ? NULL : node_find(node, step);
    for (struct node *child = first ? first : node_add(node, step, change->origin); child;
         child = node_next(child)) {
        changed = last_step ? child : change_below(child, change);
        if (last_step && fields[step].kind != KIND_GROUP)
            node_set_text(child, change->value, change->origin);
    }
    return changed;
}

static bool equals_block(const struct node *node, uint64_t block_bytes)
{
    return node && node->valid && node->number == block_bytes;
}

/* A printed profile spells out the stride and the alignment even where they are only the default.
 * These must not stand in the way of a change to the block size or to the kind of access. */
static void release_alignment(struct node *target, const struct change *change)
{
    static const enum field_id alignments[] = { F_RANDOM, F_STRIDE };
    uint64_t block_bytes = node_number(target, F_BLOCK_SIZE);
    enum field_id id = change->id;

    if ((id == F_RANDOM || id == F_RANDOM_RATIO || id == F_SIZE) &&
        equals_block(node_find(target, F_STRIDE), block_bytes))
        node_remove(target, F_STRIDE);
    for (size_t i = 0; id == F_BLOCK_SIZE && i < COUNT_OF(alignments); i++) {
        struct node *alignment = node_find(target, alignments[i]);

        if (!equals_block(alignment, block_bytes))
            continue;
        if (change->varies)
            node_set_text(alignment, change->value, change->origin);
        else
            alignment->left_behind = true;
    }
}

struct node *edit_apply(struct node *owner, const struct change *change)
{
    if (owner->id == F_TARGET && !edit_removes(change->id, change->value))
        release_alignment(owner, change);
    return change_below(owner, change);
}
