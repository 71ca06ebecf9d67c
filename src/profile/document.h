/* A profile as a tree that can be edited, in which each value knows where it came from. An
 * attribute is a child like any other. Children keep the order in which they were added. A
 * document owns its nodes and the strings given to document_keep. One thread at a time. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "profile/diagnostics.h"
#include "profile/fields.h"
#include "profile/profile.h"
#include "profile/value.h"

struct node {
    enum field_id id;
    bool valid;       /* the value is one that the field allows */
    bool left_behind; /* an alignment that equalled the block size until --set changed that */
    bool is_edited;   /* a flag, --set or a variant gave the value */
    bool marked;      /* for whichever step is at work on the document */
    bool cancels;     /* it is empty on purpose, to undo what it would inherit */
    const char *text; /* as typed, or NULL if the program set it; borrowed */
    const char *strict_limit; /* of a Max or Min: the N of a '<N' or '>N' that it stands for */
    uint64_t number;          /* of a time span or a target: its position, from 1 */
    const char *group;        /* of a target that is one of many: the Name that they came from */
    uint32_t member;          /* and its number among them, from 1; else 0 */
    bool named_by_position;   /* a default or a merge has called this target targetN */
    bool from_arguments;      /* that group was made by the Path *, and not by a Count */
    struct origin origin;
    const struct script_facts *script; /* of a Replay whose trace has been read; borrowed */
    struct node *parent;
    struct node *first;
    struct node *last;
    struct node *next;
};

struct document {
    struct node *root;
    struct node **spans; /* an index, made once the tree is final */
    char **strings;
    size_t string_count;
    size_t copied_nodes;   /* by Defaults and Count, which can make a small file a huge profile */
    size_t argument_count; /* the targets of the command line, which the Path * stands for */
    struct names given_roots; /* the directories that the command line lets a From lead into */
    struct script_facts **scripts;
    size_t script_count;
    bool from_result;
};

struct document *document_new(void);
void document_free(struct document *document);

/* Takes over an allocated string, so that nodes and origins may borrow it. */
const char *document_keep(struct document *document, char *text);

/* Adds a last child, which has the field's default if there is one. */
struct node *node_add(struct node *parent, enum field_id id, struct origin origin);

/* Adds a copy of a tree, less any Experiment, to a parent that may be NULL. */
struct node *node_copy(const struct node *node, struct node *parent);

/* Counts `times` copies of a tree that are about to be made, and refuses them past the limit. */
bool document_allow_copies(struct document *document, const struct node *node, size_t times,
                           struct diagnostics *list);

/* Takes over another document's strings, so that its nodes can move here. */
void document_take_strings(struct document *document, struct document *from);

/* Takes the children away and gives the first. Each is then attached or freed. */
struct node *node_take_children(struct node *parent);
void node_attach(struct node *node, struct node *parent);

/* Frees a node that no parent lists, and all that it holds. */
void node_free(struct node *node);

/* Removes the children that the test picks, in one pass. */
void node_remove_if(struct node *parent, bool (*test)(struct node *, void *), void *context);
void node_remove(struct node *parent, enum field_id id);

void node_set_text(struct node *node, const char *text, struct origin origin);

/* Sets the child, which is added if need be. */
struct node *node_put(struct node *parent, enum field_id id, uint64_t number);

/* The first such field at any depth below the node, or NULL. The node may be NULL. */
struct node *node_find(const struct node *node, enum field_id id);

/* The next sibling of the same field, or NULL. */
struct node *node_next(const struct node *node);

#define FOR_EACH_NODE(each, below, id)                                                             \
    for (struct node * (each) = node_find((below), (id)); (each); (each) = node_next(each))
#define FOR_EACH_CHILD(each, of)                                                                   \
    for (struct node * (each) = (of)->first; (each); (each) = (each)->next)

/* The children in the order of printing, starting after NULL and ending with it. */
struct node *node_next_printed(const struct node *parent, const struct node *previous);

#define FOR_EACH_PRINTED(each, of)                                                                 \
    for (struct node * (each) = NULL; ((each) = node_next_printed((of), (each)));)

size_t node_count(const struct node *below, enum field_id id);

/* The value of a field below the node, or else its default. */
uint64_t node_number(const struct node *below, enum field_id id);

/* The text of a field below the node, or NULL. */
const char *node_typed(const struct node *below, enum field_id id);

/* The node's own value as it is printed. It may use the buffer. */
const char *node_value(const struct node *node, struct value_text *buffer);

/* The name of a time span or a target: its own, or else "span1" and so on. */
struct value_text node_name(const struct node *node);

/* The Name that a time span, a target, a variant, a file set or a scenario states, or NULL. */
const char *node_stated_name(const struct node *node);

/* Whether a target states the very Name that it would have anyway. */
bool node_name_is_implied(const struct node *target);

/* The Name of a target, unless it has none or only that of its position: then NULL. */
const char *node_chosen_name(const struct node *target);

/* What the names of a group's targets start with: its chosen name, or else "target". */
const char *node_stem(const struct node *group);

/* Gives a time span or a target another position, and has it state its name if that would change.
 */
void node_renumber(struct document *document, struct node *node, uint64_t number);

/* Whether that is the node's name, or the name of the group that it was made from. */
bool node_has_name(const struct node *node, const char *name);

/* The target's file set or scenario (`id`) of that name, or NULL. */
struct node *node_find_item(const struct node *target, enum field_id id, const char *name);

/* The targets below the root or a time span in turn, starting after NULL and ending with it. */
struct node *node_next_target(const struct node *scope, const struct node *previous);

#define FOR_EACH_TARGET(each, scope)                                                               \
    for (struct node * (each) = NULL; ((each) = node_next_target((scope), (each)));)

/* As node_find_item, in any target below the root or a time span. With NULL, one of any name. */
const struct node *node_find_item_below(const struct node *scope, enum field_id id,
                                        const char *name);

/* Whether a target has Scenarios. */
bool node_is_file_target(const struct node *target);

/* Whether a target has an amount of work or a RunTime. */
static inline bool node_ends_by_itself(const struct node *target)
{
    return node_find(target, F_PASSES) || node_find(target, F_TOTAL_BYTES) ||
           node_find(target, F_TOTAL_IOS) || node_find(target, F_RUN_TIME) ||
           node_find(target, F_REPLAY);
}

/* Whether a target has the Path *. */
bool node_is_for_each_argument(const struct node *target);

/* Whether a target still stands for several, by its Count or the Path *. See profile/groups.h. */
bool node_is_group(const struct node *target);

/* Whether an element that should hold a value is empty. It then counts as absent. */
bool node_is_blank(const struct node *node);
void node_warn_of_blank(const struct node *node, bool inherits, struct diagnostics *list);
