/* What the kernel knows of traced threads and strace does not print: their descriptors, with
 * flags and positions, and their working directories. Each is shared or copied as clone says. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What open() makes, and dup() and fork() share. */
struct open_file {
    size_t users;
    uint64_t key; /* of its path */
    uint64_t position;
    uint64_t renamings; /* how many the trace had when the path was last seen */
    uint32_t flags;     /* enum trace_flag */
    bool has_position;
    bool lacks_flags;
    bool was_seen_opened;
    bool was_closed_by_stranger;
};

struct descriptor {
    int number;
    bool closes_on_exec;
    uint64_t line; /* at which it was made */
    struct open_file *file;
};

struct descriptor_table {
    size_t users;
    struct descriptor *items; /* by number */
    size_t count;
};

struct working_directory {
    size_t users;
    char *path; /* NULL while it is not known */
};

/* A call whose line was interrupted by another thread's. */
struct unfinished_call {
    const struct call_rule *rule; /* NULL if there is none */
    char *text;
    size_t bytes;
    uint64_t time_ns, line;
};

struct task {
    uint32_t pid;    /* 0 until a line gives it */
    uint32_t thread; /* as events name it, which stays the same */
    uint64_t first_line, last_line;
    struct descriptor_table *descriptors;
    struct working_directory *directory;
    /* Numbers for its address space, and for those that are forks of one another. A stranger, whose
     * start is not in the trace, has 0 for both: it may be a thread of any other. */
    uint64_t space, lineage;
    struct unfinished_call unfinished;
    uint32_t early_child; /* that spoke before the unfinished clone returned */
};

/* Starts as zeroes. */
struct tasks {
    struct task **items; /* by pid */
    size_t count;
    size_t bytes; /* of descriptors, directories and unfinished calls */
    size_t unfinished_calls;
    uint64_t spaces;
    struct descriptor_table opened_by_strangers;
};

enum task_sharing { SHARE_FILES = 1 << 0, SHARE_DIRECTORY = 1 << 1, SHARE_MEMORY = 1 << 2 };

void tasks_free(struct tasks *tasks);
struct task *tasks_find(const struct tasks *tasks, uint32_t pid);

/* Replaces any other task of that pid. `parent` may be NULL. */
struct task *tasks_add(struct tasks *tasks, uint32_t pid, const struct task *parent,
                       unsigned sharing, uint64_t line);
void tasks_remove(struct tasks *tasks, struct task *task);
void tasks_set_pid(struct tasks *tasks, struct task *task, uint32_t pid);

/* A trace need not show the ends of tasks. When there are too many, forgets the longest silent. */
void tasks_thin_out(struct tasks *tasks, uint64_t line);

void task_unshare(struct tasks *tasks, struct task *task, unsigned sharing);
void task_exec(struct tasks *tasks, struct task *task);

/* `path` may be NULL. */
void task_set_directory(struct tasks *tasks, struct task *task, const char *path);

/* Takes over the text, and frees that of the call before. */
void task_set_unfinished(struct tasks *tasks, struct task *task, struct unfinished_call call);

/* Valid until the table changes; NULL if there is none. */
struct descriptor *descriptors_find(const struct descriptor_table *table, int number);
void descriptors_put(struct tasks *tasks, struct descriptor_table *table,
                     struct descriptor descriptor);
void descriptors_close(struct tasks *tasks, struct descriptor_table *table, uint64_t first,
                       uint64_t last);
