/* The plain members of an outcome's structs, as tables. Merging, the stored result and the messages
 * between hosts all loop over them, so a new counter is a member and a row. The tables are
 * constant. */
#pragma once
#include <stddef.h>

enum member_type { MEMBER_U64, MEMBER_U32, MEMBER_INT, MEMBER_BOOL, MEMBER_DOUBLE, MEMBER_TEXT };

/* How the values of two hosts, or two threads, become one. */
enum merge_rule {
    MERGE_FIRST, /* also for what outcome/merge.c works out from several members */
    MERGE_SUM,
    MERGE_MAX,  /* of a bool: whether either is true */
    MERGE_LEAST /* of the values above zero */
};

struct member {
    const char *name; /* of its attribute in a result: once released, it cannot change */
    size_t offset;
    enum member_type type;
    enum merge_rule merge;
};

/* For struct outcome, outcome_target and so on. Each ends with a row whose name is NULL. */
extern const struct member run_members[], target_members[], range_members[], thread_members[],
    row_members[], tally_members[], outages_members[], outage_members[];

/* `into` and `from` are structs of the type that the table describes. */
void members_merge(const struct member *table, void *into, const void *from);
