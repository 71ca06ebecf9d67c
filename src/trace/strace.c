#include "trace/strace.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "trace/calls.h"
#include "trace/scan.h"

enum { MAX_STATE_MIB = 256, LINES_TO_RECOGNISE = 20 };

#define NS_PER_DAY (NS_PER_S * 24 * 60 * 60)

struct strace {
    struct calls calls;

    enum strace_clock clock;
    bool is_relative; /* -r */
    uint64_t now_ns, midnight_ns;

    bool has_seen_pid;
    bool is_in_summary; /* of -C */
    bool has_ended;

    /* A line that a note of strace's broke in two, and a call with its resumption. */
    char *mended, *joined;
};

static bool is_summary(const char *text)
{
    return text_starts_with(text, "% time ") || text_starts_with(text, "System call usage summary");
}

/* strace's own remarks, and what -k and -e write add below a call. */
static bool is_note(const char *text)
{
    if (*text == ' ')
        return text[1] && strchr(">|*", text[1]) && text[2] == ' ';
    return !scan_is_digit(*text) &&
           (text_starts_with(text, "strace: ") || text_starts_with(text, "/usr/bin/strace: ") ||
            text_starts_with(text, "Process ") || text_starts_with(text, "[ Process PID="));
}

static bool read_head_line(const char *at, struct strace_line *line)
{
    const char *end = at + strcspn(at, "\r\n");

    while (end > at && end[-1] == ' ')
        end--;
    return strace_read_line(at, end, line) &&
           (line->kind != STRACE_CALL || strace_has_result(line->rest));
}

static bool strace_recognises(const char *head)
{
    struct strace_line line;

    for (int i = 0; i < LINES_TO_RECOGNISE && *head; i++, head = scan_next_line(head))
        if (is_summary(head) || text_starts_with(head, "strace: ") ||
            (read_head_line(head, &line) && (line.name.at || line.clock)))
            return true;
    return false;
}

static bool strace_open(void *state, struct trace_source *source, const char *head,
                        struct error *err)
{
    struct strace *strace = state;
    struct trace_facts *facts = &source->facts;
    bool has_summary = false;

    calls_open(&strace->calls, facts);
    facts->caveats = TRACE_SLOWED;
    facts->has_times = true;
    for (const char *at = head; *at; at = scan_next_line(at)) {
        struct strace_line line;
        uint64_t duration_ns;

        has_summary |= is_summary(at);
        if (!read_head_line(at, &line))
            continue;
        if (!strace->clock && !line.clock && line.name.at)
            return error_input(err, "%s has no times; run strace with -f -ttt -T -y",
                               source->input.name);
        if (!strace->clock) {
            strace->clock = line.clock;
            strace->is_relative = line.clock == STRACE_SECONDS && line.time_ns == 0;
        }
        facts->has_threads |= line.pid != 0;
        facts->has_durations |= line.name.at && strace_read_duration(line.rest, &duration_ns);
    }
    if (has_summary && !strace->clock)
        return error_input(err,
                           "%s holds only the counts of calls; run strace with -f -ttt -T -y, and "
                           "without -c",
                           source->input.name);
    return true;
}

static void strace_close(void *state)
{
    struct strace *strace = state;

    calls_close(&strace->calls);
    free(strace->mended);
    free(strace->joined);
}

/* On a terminal, "strace: Process 7 attached" may come in the middle of a line. */
static const char *find_inner_note(const struct trace_text *line)
{
    static const char start[] = "strace: Process ";

    if (line->text[line->bytes - 1] != 'd' || line->bytes < sizeof start ||
        strcmp(line->text + line->bytes - strlen("tached"), "tached") != 0)
        return NULL;

    size_t from = counter_change(sizeof start + 20, line->bytes);

    return strstr(line->text + from, start);
}

/* Leaves out the notes. `line->text` is NULL at the end. */
static bool take_line(struct strace *strace, struct trace_input *input, struct trace_text *line,
                      struct error *err)
{
    static const char *const endings[] = { " +++", NULL };

    for (size_t kept = 0;;) {
        if (!trace_input_whole_line(input, endings, line, err))
            return false;
        if (!line->text)
            return true;
        if (is_note(line->text))
            continue;

        const char *note = find_inner_note(line);
        size_t bytes = note ? (size_t)(note - line->text) : line->bytes;

        if (!note && !kept)
            return true;
        if (kept + bytes > TRACE_LINE_BYTES)
            return trace_input_error(input, err, "the line is longer than the limit of 1 MiB");
        strace->mended = memory_resize(strace->mended, kept + bytes + 1, 1);
        *(char *)mempcpy(strace->mended + kept, line->text, bytes) = '\0';
        kept += bytes;
        if (!note) {
            *line = (struct trace_text){ .text = strace->mended, .bytes = kept };
            return true;
        }
    }
}

static void advance_clock(struct strace *strace, const struct strace_line *line)
{
    if (line->clock == STRACE_TIME_OF_DAY &&
        strace->midnight_ns + line->time_ns + NS_PER_DAY / 2 < strace->now_ns)
        strace->midnight_ns += NS_PER_DAY;
    strace->now_ns =
        add_capped(strace->is_relative ? strace->now_ns : strace->midnight_ns, line->time_ns);
}

/* Which task's clone gives this pid, as far as the lines that are already in memory tell. */
static struct task *parent_ahead(const struct strace *strace, const struct trace_input *input,
                                 uint32_t pid)
{
    char result[32];

    snprintf(result, sizeof result, " = %u", pid);
    for (const char *at = input->at; (at = strstr(at, result)); at++) {
        const char *start = memrchr(input->at, '\n', (size_t)(at - input->at));
        struct strace_line line;

        if (!scan_is_digit(at[strlen(result)]) &&
            read_head_line(start ? start + 1 : input->at, &line) && line.kind == STRACE_RESUMED &&
            calls_is_clone(calls_find_rule(&strace->calls, line.name)))
            return tasks_find(&strace->calls.tasks, line.pid);
    }
    return NULL;
}

static bool awaits_child(const struct task *task)
{
    return task && calls_is_clone(task->unfinished.rule) && !task->early_child;
}

/* A child often speaks before its parent's clone has returned. */
static struct task *find_parent(const struct strace *strace, const struct trace_input *input,
                                uint32_t pid)
{
    const struct tasks *tasks = &strace->calls.tasks;
    struct task *oldest = NULL;
    size_t count = 0;

    for (size_t i = 0; tasks->unfinished_calls && i < tasks->count; i++) {
        struct task *task = tasks->items[i];

        count += awaits_child(task);
        if (awaits_child(task) && (!oldest || task->unfinished.line < oldest->unfinished.line))
            oldest = task;
    }

    struct task *ahead = count > 1 ? parent_ahead(strace, input, pid) : NULL;

    return awaits_child(ahead) ? ahead : oldest;
}

/* On a terminal, lines have no pid while there is only one task. NULL for a task that has ended. */
static struct task *find_task(struct strace *strace, const struct trace_input *input,
                              const struct strace_line *line)
{
    struct tasks *tasks = &strace->calls.tasks;
    struct task *task = tasks_find(tasks, line->pid);
    bool starts_call = line->kind == STRACE_CALL || line->kind == STRACE_UNFINISHED;

    if (task)
        return task;
    for (size_t i = 0; !line->pid && i < tasks->count; i++)
        if (!task || tasks->items[i]->first_line < task->first_line)
            task = tasks->items[i];
    if (task)
        return task;
    if (line->kind != STRACE_RESUMED && (task = find_parent(strace, input, line->pid))) {
        const char *text = task->unfinished.text;

        task->early_child = line->pid;
        return calls_add_child(&strace->calls, task, line->pid,
                               (struct strace_span){ text, text + task->unfinished.bytes },
                               input->line);
    }
    if (line->kind != STRACE_EXIT && (task = tasks_find(tasks, 0))) {
        tasks_set_pid(tasks, task, line->pid);
        return task;
    }
    return starts_call ? tasks_add(tasks, line->pid, NULL, 0, input->line) : NULL;
}

static const char *resume(struct strace *strace, struct finished_call *call,
                          struct trace_event *event)
{
    const struct unfinished_call *start = &call->task->unfinished;
    size_t more = (size_t)(call->text.end - call->text.at), bytes = start->bytes + more;

    /* Its start was before strace attached. */
    if (start->rule != call->rule)
        return NULL;
    strace->joined = memory_resize(strace->joined, bytes + 1, 1);
    *(char *)mempcpy(mempcpy(strace->joined, start->text, start->bytes), call->text.at, more) =
        '\0';
    call->text = (struct strace_span){ strace->joined, strace->joined + bytes };
    call->time_ns = start->time_ns;
    call->first_line = start->line;
    task_set_unfinished(&strace->calls.tasks, call->task, (struct unfinished_call){ 0 });
    return calls_apply(&strace->calls, call, event);
}

static void put_off(struct strace *strace, const struct finished_call *call)
{
    size_t bytes = (size_t)(call->text.end - call->text.at);
    char *text = memory_copy(call->text.at, bytes + 1, 1);

    text[bytes] = '\0';
    call->task->early_child = 0;
    task_set_unfinished(
        &strace->calls.tasks, call->task,
        (struct unfinished_call){ call->rule, text, bytes, call->time_ns, call->first_line });
}

/* Gives what is wrong with the line, or NULL. */
static const char *apply_line(struct strace *strace, const struct trace_input *input,
                              const struct strace_line *line, struct trace_event *event)
{
    struct tasks *tasks = &strace->calls.tasks;
    struct finished_call call = { .text = line->rest,
                                  .time_ns = strace->now_ns,
                                  .first_line = input->line,
                                  .last_line = input->line };

    tasks_thin_out(tasks, input->line);
    if (line->kind == STRACE_SUPERSEDED && (call.task = tasks_find(tasks, line->other_pid)))
        tasks_set_pid(tasks, call.task, line->pid);
    if (line->kind == STRACE_SUPERSEDED || line->kind == STRACE_REMARK)
        return NULL;
    /* That line follows the call of exit, after which the task is gone already. */
    if (line->kind == STRACE_EXIT) {
        if ((call.task = tasks_find(tasks, line->pid)))
            tasks_remove(tasks, call.task);
        return NULL;
    }
    call.rule = calls_find_rule(&strace->calls, line->name);
    call.task = find_task(strace, input, line);
    if (call.task)
        call.task->last_line = input->line;
    if (!call.rule || !call.task)
        return line->kind == STRACE_UNFINISHED || strace_has_result(line->rest)
                   ? NULL
                   : "the call has no result";
    if (line->kind == STRACE_RESUMED)
        return resume(strace, &call, event);
    if (line->kind == STRACE_CALL)
        return calls_apply(&strace->calls, &call, event);
    put_off(strace, &call);
    return NULL;
}

static bool read_line(struct strace *strace, struct trace_input *input,
                      const struct trace_text *text, struct trace_event *event, struct error *err)
{
    struct strace_line line;

    if (!strace_read_line(text->text, text->text + text->bytes, &line)) {
        strace->is_in_summary |= is_summary(text->text);
        return strace->is_in_summary ||
               trace_input_error(input, err,
                                 "this is not a line of strace's; run it with -o FILE, which keeps "
                                 "the program's own output apart");
    }
    if (!line.clock && strace->is_in_summary)
        return true;
    if (!line.clock || (strace->clock && line.clock != strace->clock))
        return trace_input_error(input, err,
                                 "the line has no time like the others'; run strace with -ttt");
    strace->is_in_summary = false;
    strace->has_seen_pid |= line.pid != 0;
    advance_clock(strace, &line);

    const char *problem = apply_line(strace, input, &line, event);

    if (problem)
        return trace_input_error(input, err, "%s", problem);
    return strace->calls.tasks.bytes <= (size_t)MAX_STATE_MIB << 20 ||
           trace_input_error(
               input, err, "the open files and unfinished calls take more than the limit of %d MiB",
               MAX_STATE_MIB);
}

static bool strace_next(void *state, struct trace_source *source, struct trace_event *event,
                        struct error *err)
{
    struct strace *strace = state;
    struct trace_input *input = &source->input;
    struct trace_text text;

    source->event_line = 0;
    while (event->op == TRACE_OP_COUNT &&
           !in_flight_take(&strace->calls.aio, strace->has_ended, event, &source->event_line)) {
        if (strace->has_ended)
            return !strace->calls.has_seen_child || strace->has_seen_pid ||
                   error_input(err,
                               "%s lacks the calls of the threads or processes that the program "
                               "started; run strace with -f, and not -ff",
                               input->name);
        if (!take_line(strace, input, &text, err))
            return false;
        strace->has_ended = !text.text;
        if (text.text && !read_line(strace, input, &text, event, err))
            return false;
    }
    return true;
}

const struct trace_parser trace_strace_parser = {
    .format = TRACE_STRACE,
    .state_bytes = sizeof(struct strace),
    .recognises = strace_recognises,
    .open = strace_open,
    .next = strace_next,
    .close = strace_close,
};
