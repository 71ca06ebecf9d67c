#include "trace/tasks.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

enum {
    MAX_TASKS = 1 << 15,
    DESCRIPTOR_BYTES = sizeof(struct descriptor) + sizeof(struct open_file),
};

/* The place of the first descriptor whose number is at least this. */
static size_t descriptor_place(const struct descriptor_table *table, uint64_t number)
{
    size_t low = 0;

    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if ((uint64_t)table->items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct descriptor *descriptors_find(const struct descriptor_table *table, int number)
{
    size_t place = descriptor_place(table, (uint64_t)number);

    return place < table->count && table->items[place].number == number ? &table->items[place]
                                                                        : NULL;
}

static void release_file(struct tasks *tasks, struct open_file *file)
{
    tasks->bytes -= DESCRIPTOR_BYTES;
    if (--file->users == 0)
        free(file);
}

void descriptors_put(struct tasks *tasks, struct descriptor_table *table,
                     struct descriptor descriptor)
{
    size_t place = descriptor_place(table, (uint64_t)descriptor.number);

    descriptor.file->users++;
    tasks->bytes += DESCRIPTOR_BYTES;
    if (place < table->count && table->items[place].number == descriptor.number) {
        release_file(tasks, table->items[place].file);
    } else {
        table->items =
            memory_resize(table->items, round_up(table->count + 1, 16), sizeof *table->items);
        memmove(table->items + place + 1, table->items + place,
                (table->count++ - place) * sizeof *table->items);
    }
    table->items[place] = descriptor;
}

void descriptors_close(struct tasks *tasks, struct descriptor_table *table, uint64_t first,
                       uint64_t last)
{
    size_t start = descriptor_place(table, first), end = start;

    for (; end < table->count && (uint64_t)table->items[end].number <= last; end++)
        release_file(tasks, table->items[end].file);
    if (end == start)
        return;
    memmove(table->items + start, table->items + end, (table->count - end) * sizeof *table->items);
    table->count -= end - start;
}

static void release_descriptors(struct tasks *tasks, struct descriptor_table *table)
{
    if (--table->users > 0)
        return;
    descriptors_close(tasks, table, 0, UINT64_MAX);
    free(table->items);
    free(table);
}

static void replace_descriptors(struct tasks *tasks, struct task *task, bool is_exec)
{
    struct descriptor_table *old = task->descriptors, *copy = memory_zeroed(1, sizeof *copy);

    copy->users = 1;
    for (size_t i = 0; i < old->count; i++)
        if (!is_exec || !old->items[i].closes_on_exec)
            descriptors_put(tasks, copy, old->items[i]);
    task->descriptors = copy;
    release_descriptors(tasks, old);
}

void task_set_directory(struct tasks *tasks, struct task *task, const char *path)
{
    char *old = task->directory->path;

    if (old && path && strcmp(old, path) == 0)
        return;
    task->directory->path = path ? text_copy(path) : NULL;
    tasks->bytes += (path ? strlen(path) : 0) - (old ? strlen(old) : 0);
    free(old);
}

void task_set_unfinished(struct tasks *tasks, struct task *task, struct unfinished_call call)
{
    tasks->bytes += call.bytes - task->unfinished.bytes;
    tasks->unfinished_calls += call.rule != NULL;
    tasks->unfinished_calls -= task->unfinished.rule != NULL;
    free(task->unfinished.text);
    task->unfinished = call;
}

void task_unshare(struct tasks *tasks, struct task *task, unsigned sharing)
{
    struct working_directory *shared = task->directory;

    if (sharing & SHARE_FILES)
        replace_descriptors(tasks, task, false);
    if (sharing & SHARE_DIRECTORY && shared->users > 1) {
        shared->users--;
        task->directory = memory_zeroed(1, sizeof *task->directory);
        task->directory->users = 1;
        task_set_directory(tasks, task, shared->path);
    }
    if (sharing & SHARE_MEMORY)
        task->space = ++tasks->spaces;
}

void task_exec(struct tasks *tasks, struct task *task)
{
    replace_descriptors(tasks, task, true);
    task->space = task->lineage = ++tasks->spaces;
}

static size_t task_place(const struct tasks *tasks, uint32_t pid)
{
    size_t low = 0;

    for (size_t high = tasks->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (tasks->items[middle]->pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct task *tasks_find(const struct tasks *tasks, uint32_t pid)
{
    size_t place = task_place(tasks, pid);

    return place < tasks->count && tasks->items[place]->pid == pid ? tasks->items[place] : NULL;
}

static void free_task(struct tasks *tasks, struct task *task)
{
    task_set_unfinished(tasks, task, (struct unfinished_call){ 0 });
    release_descriptors(tasks, task->descriptors);
    if (--task->directory->users == 0) {
        task_set_directory(tasks, task, NULL);
        free(task->directory);
    }
    free(task);
}

static void unlist(struct tasks *tasks, const struct task *task)
{
    size_t place = task_place(tasks, task->pid);

    memmove(tasks->items + place, tasks->items + place + 1,
            (--tasks->count - place) * sizeof(struct task *));
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
    unlist(tasks, task);
    free_task(tasks, task);
}

static void list(struct tasks *tasks, struct task *task)
{
    struct task *other = tasks_find(tasks, task->pid);

    if (other)
        tasks_remove(tasks, other);

    size_t place = task_place(tasks, task->pid);

    tasks->items =
        memory_resize(tasks->items, round_up(tasks->count + 1, 64), sizeof(struct task *));
    memmove(tasks->items + place + 1, tasks->items + place,
            (tasks->count++ - place) * sizeof(struct task *));
    tasks->items[place] = task;
}

void tasks_set_pid(struct tasks *tasks, struct task *task, uint32_t pid)
{
    unlist(tasks, task);
    task->pid = pid;
    list(tasks, task);
}

struct task *tasks_add(struct tasks *tasks, uint32_t pid, const struct task *parent,
                       unsigned sharing, uint64_t line)
{
    struct task *task = memory_zeroed(1, sizeof *task);

    *task = (struct task){ .pid = pid, .thread = pid, .first_line = line, .last_line = line };
    task->descriptors = parent ? parent->descriptors : memory_zeroed(1, sizeof *task->descriptors);
    task->directory = parent ? parent->directory : memory_zeroed(1, sizeof *task->directory);
    task->descriptors->users++;
    task->directory->users++;
    if (parent) {
        task->space = parent->space;
        task->lineage = parent->lineage;
        task_unshare(tasks, task, ~sharing);
    }
    list(tasks, task);
    return task;
}

void tasks_thin_out(struct tasks *tasks, uint64_t line)
{
    uint64_t oldest = line;
    size_t kept = 0;

    if (tasks->count < MAX_TASKS)
        return;
    for (size_t i = 0; i < tasks->count; i++)
        oldest = min_u64(oldest, tasks->items[i]->last_line);
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->items[i]->last_line > oldest + (line - oldest) / 2)
            tasks->items[kept++] = tasks->items[i];
        else
            free_task(tasks, tasks->items[i]);
    tasks->count = kept;
}

void tasks_free(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->count; i++)
        free_task(tasks, tasks->items[i]);
    free(tasks->items);
    descriptors_close(tasks, &tasks->opened_by_strangers, 0, UINT64_MAX);
    free(tasks->opened_by_strangers.items);
}
