#include "trace/calls.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "trace/parser.h"
#include "trace/scan.h"

/* One call as it is being applied. */
struct call {
    struct calls *calls;
    const struct finished_call *finished;
    const struct call_rule *rule;
    struct task *task;
    struct strace_call parsed;
    struct trace_event *event;
    const char *problem;
};

struct call_rule {
    const char *name;
    void (*apply)(struct call *call);
    enum trace_op op;
    /* Which arguments are what, from 1, or 0 if the call has none such. With a path, `fd` is the
     * directory that it is relative to. */
    uint8_t fd, path, to_fd, to_path, offset, to_offset, length, flags, status;
};

/* The file that a call works on. */
struct subject {
    struct trace_file name;
    struct open_file *open; /* NULL if it was given by its path */
    int number;
    bool is_deleted; /* so its path may be another file's by now */
    bool is_borrowed;
};

static const char unreadable[] = "the call's arguments are not as strace prints them";
static const char needs_y[] = "the descriptor has no path; run strace with -y";

/* Arguments */

static struct strace_span arg(const struct call *call, unsigned place)
{
    return place ? call->parsed.args[place - 1] : STRACE_NOTHING;
}

static bool is_empty(struct strace_span span)
{
    return span.at == span.end;
}

/* A call that failed may have had any number, which is given as 0. */
static uint64_t read_number(struct call *call, struct strace_span span)
{
    uint64_t number;

    scan_char(&span.at, '[');
    if (scan_number(&span.at, &number) && number <= INT64_MAX)
        return number;
    if (!call->parsed.has_failed)
        call->problem = unreadable;
    return 0;
}

static uint64_t number_arg(struct call *call, unsigned place)
{
    return place ? read_number(call, arg(call, place)) : 0;
}

static bool has_flag(const struct call *call, const char *flag)
{
    return strace_has_word(arg(call, call->rule->flags), flag);
}

static bool succeeded(const struct call *call)
{
    return !call->parsed.has_failed;
}

/* What is known of files by their paths */

static struct known_file *find_known(const struct call *call, uint64_t key)
{
    struct known_file *known = &call->calls->files[key % CALLS_KNOWN_FILES];

    return key && known->key == key ? known : NULL;
}

static void set_known(const struct call *call, uint64_t key, bool exists, uint64_t bytes)
{
    call->calls->files[key % CALLS_KNOWN_FILES] = (struct known_file){ key, bytes, exists, false };
}

static void set_directory(const struct call *call, uint64_t key)
{
    call->calls->files[key % CALLS_KNOWN_FILES] =
        (struct known_file){ key, TRACE_UNKNOWN, .exists = true, .is_directory = true };
}

static uint64_t size_of(const struct call *call, const struct subject *subject)
{
    const struct known_file *known = find_known(call, subject->name.key);

    return known && !subject->is_deleted ? known->bytes : TRACE_UNKNOWN;
}

static void set_size(const struct call *call, const struct subject *subject, uint64_t bytes)
{
    if (!subject->is_deleted)
        set_known(call, subject->name.key, true, bytes);
}

/* Finding a call's file */

static bool read_descriptor(struct call *call, struct strace_span span,
                            struct strace_descriptor *descriptor, char *path)
{
    if (!strace_read_descriptor(span, descriptor, path)) {
        call->problem = unreadable;
        return false;
    }
    call->calls->has_seen_path |= descriptor->has_path;
    if (!descriptor->has_path && descriptor->number >= 0 && succeeded(call)) {
        /* strace may not look into a process that has changed its user. */
        if (!call->calls->has_seen_path)
            call->problem = needs_y;
        call->calls->facts->lost_events++;
    }
    return descriptor->has_path;
}

static bool is_storage(const struct strace_descriptor *descriptor, const char *path)
{
    return *path == '/' && !descriptor->is_character_device &&
           (descriptor->is_block_device || trace_path_is_storage(path));
}

static struct open_file *put_file(struct call *call, const struct strace_descriptor *descriptor,
                                  struct trace_file name, bool closes_on_exec)
{
    struct open_file *file = memory_zeroed(1, sizeof *file);

    file->key = name.key;
    file->renamings = call->calls->renamings;
    if (descriptor->is_block_device || trace_path_is_disk(name.path))
        file->flags = TRACE_DEVICE;
    descriptors_put(
        &call->calls->tasks, call->task->descriptors,
        (struct descriptor){ descriptor->number, closes_on_exec, call->finished->last_line, file });
    return file;
}

/* A path that has changed without a renaming means that the trace misses a close and an open. */
static bool is_same_file(const struct calls *calls, struct open_file *file, uint64_t key)
{
    if (file->was_closed_by_stranger || (file->key != key && file->renamings == calls->renamings))
        return false;
    file->key = key;
    file->renamings = calls->renamings;
    return true;
}

/* A trace does not tell which of the tasks that strace attached to are threads of one process. So
 * one that uses a descriptor which another has opened, with the same path, borrows it. */
static struct open_file *find_open(const struct call *call, struct subject *subject)
{
    struct calls *calls = call->calls;
    const struct descriptor *own = descriptors_find(call->task->descriptors, subject->number);
    struct open_file *file =
        own && is_same_file(calls, own->file, subject->name.key) ? own->file : NULL;

    if (call->task->space || (file && file->was_seen_opened))
        return file;

    const struct descriptor *other =
        descriptors_find(&calls->tasks.opened_by_strangers, subject->number);

    subject->is_borrowed = other && other->file->key == subject->name.key;
    return subject->is_borrowed ? other->file : file;
}

/* These give false for what is not storage. `which` of the event's two paths it is to be. */
static bool by_descriptor(struct call *call, struct strace_span span, int which,
                          struct subject *subject)
{
    char *path = call->calls->paths[which];
    struct strace_descriptor descriptor;

    if (!read_descriptor(call, span, &descriptor, path) || !is_storage(&descriptor, path))
        return false;
    *subject = (struct subject){ .name = { path, trace_key(path) },
                                 .number = descriptor.number,
                                 .is_deleted = descriptor.is_deleted };
    if (descriptor.number < 0)
        return false;
    subject->open = find_open(call, subject);
    if (!subject->open) {
        subject->open = put_file(call, &descriptor, subject->name, false);
        subject->open->lacks_flags = true;
    }
    return true;
}

/* A leading ".." can be taken off the directory, which the kernel gives without symbolic links. */
static bool join_path(char *directory, const char *name)
{
    size_t length = *name == '/' ? 0 : strlen(directory);

    while (*directory == '/' && length && name[0] == '.' && name[1] == '.' &&
           (name[2] == '/' || !name[2]) && !strstr(directory, "/..")) {
        length = max_u64((size_t)(strrchr(directory, '/') - directory), 1);
        directory[length] = '\0';
        name += name[2] ? 3 : 2;
    }
    if (length + 1 + strlen(name) >= TRACE_PATH_BYTES)
        return false;
    if (length)
        directory[length++] = '/';
    stpcpy(directory + length, name);
    trace_path_tidy(directory);
    return true;
}

/* `fd` and `place` are arguments, as in a rule. */
static bool resolve(struct call *call, unsigned fd, unsigned place, char *path)
{
    struct strace_descriptor descriptor = { .number = -1 };
    char name[TRACE_PATH_BYTES];

    if (!strace_read_string(arg(call, place), name))
        return false;
    trace_path_tidy(name);
    *path = '\0';
    if (fd && read_descriptor(call, arg(call, fd), &descriptor, path) && descriptor.number < 0)
        task_set_directory(&call->calls->tasks, call->task, path);
    if (!descriptor.has_path && descriptor.number >= 0 && *name != '/')
        return false;
    if (!descriptor.has_path && call->task->directory->path)
        stpcpy(path, call->task->directory->path);
    return join_path(path, name);
}

static bool by_path(struct call *call, unsigned fd, unsigned place, int which,
                    struct subject *subject)
{
    char *path = call->calls->paths[which];

    if (!resolve(call, fd, place, path) || !trace_path_is_storage(path))
        return false;
    *subject = (struct subject){ .name = { path, trace_key(path) }, .number = -1 };
    return true;
}

static bool find_opened(struct call *call, struct subject *subject)
{
    return by_descriptor(call, arg(call, call->rule->fd), 0, subject);
}

/* A call that takes a directory and a path works on the descriptor itself if the path is empty. */
static bool find_subject(struct call *call, struct subject *subject)
{
    const struct call_rule *rule = call->rule;
    const char *path = arg(call, rule->path).at;

    if (!rule->path || (rule->fd && scan_is_digit(*arg(call, rule->fd).at) &&
                        (scan_text(&path, "\"\"") || scan_text(&path, "NULL"))))
        return find_opened(call, subject);
    return by_path(call, rule->fd, rule->path, 0, subject);
}

static struct trace_event *emit(struct call *call, enum trace_op op, const struct subject *subject)
{
    struct trace_event *event = call->event;

    event->op = op;
    event->file = subject->name;
    event->file_bytes = size_of(call, subject);
    if (subject->open)
        event->flags |= subject->open->flags;
    else if (op == TRACE_STAT || op == TRACE_TOUCH || op == TRACE_TRUNCATE)
        event->flags |= TRACE_BY_NAME;
    return event;
}

/* Data */

/* Works out where a read or write took place, and moves the position and the size on. `given` is
 * the offset, unless it is missing, NULL or -1. */
static void transfer(struct call *call, const struct subject *subject, struct strace_span given,
                     struct trace_event *event)
{
    struct open_file *file = subject->open;
    uint64_t size = size_of(call, subject);
    bool moves = is_empty(given) || strace_has_word(given, "NULL") || strace_has_word(given, "-1");
    bool is_known = moves ? file->has_position && !subject->is_borrowed : *given.at != '-';

    event->flags |= file->flags | (file->lacks_flags ? TRACE_NO_FLAGS : 0);
    event->offset = moves ? file->position : read_number(call, given);
    /* Linux appends even where pwrite gives an offset. */
    if (event->op == TRACE_WRITE && event->flags & TRACE_APPEND) {
        is_known = size != TRACE_UNKNOWN;
        event->offset = is_known ? size : file->position;
        moves |= !is_known;
    }
    if (!is_known)
        event->flags |= TRACE_NO_OFFSET;
    if (!trace_range_is_valid(event->offset, event->length)) {
        call->problem = unreadable;
        return;
    }

    uint64_t end = event->offset + event->length;

    if (moves && event->length) {
        file->position = end;
        file->has_position = is_known;
    }
    if (event->length && event->op == TRACE_WRITE)
        set_size(call, subject, is_known ? max_u64(size, end) : TRACE_UNKNOWN);
    else if (event->length && is_known && end > size && !(event->flags & TRACE_ASYNC))
        set_size(call, subject, TRACE_UNKNOWN); /* something that is not traced has written */
    event->file_bytes = size_of(call, subject);
}

static uint32_t write_flags(struct strace_span flags)
{
    return (strace_has_word(flags, "RWF_DSYNC") || strace_has_word(flags, "RWF_SYNC") ? TRACE_SYNC
                                                                                      : 0) |
           (strace_has_word(flags, "RWF_APPEND") ? TRACE_APPEND : 0);
}

static void apply_transfer(struct call *call)
{
    const struct call_rule *rule = call->rule;
    struct subject subject;

    if (!find_opened(call, &subject))
        return;

    struct trace_event *event = emit(call, rule->op, &subject);

    event->length = call->parsed.value;
    if (rule->flags)
        event->flags |= write_flags(arg(call, rule->flags));
    transfer(call, &subject, arg(call, rule->offset), event);
}

static void apply_copy(struct call *call)
{
    const struct call_rule *rule = call->rule;
    struct trace_event written = { .op = TRACE_WRITE, .length = call->parsed.value };
    struct trace_event *event = call->event;
    struct subject from, to;
    bool writes = by_descriptor(call, arg(call, rule->to_fd), 1, &to);

    /* Both ends may be one descriptor, which the second look-up can then replace. */
    if (writes)
        transfer(call, &to, arg(call, rule->to_offset), &written);
    if (find_opened(call, &from)) {
        emit(call, TRACE_READ, &from)->length = written.length;
        transfer(call, &from, arg(call, rule->offset), event);
        if (writes) {
            event->op = TRACE_COPY;
            event->to = to.name;
        }
    } else if (writes) {
        emit(call, TRACE_WRITE, &to)->length = written.length;
        event->offset = written.offset;
        event->flags |= written.flags;
    }
}

static void apply_seek(struct call *call)
{
    struct subject subject;

    if (!succeeded(call) || !find_opened(call, &subject))
        return;

    const char *distance = arg(call, 2).at;

    subject.open->position =
        call->rule->status ? number_arg(call, call->rule->status) : call->parsed.value;
    subject.open->has_position = true;
    if (!has_flag(call, "SEEK_END") || !scan_text(&distance, "0,"))
        return;
    /* This is how PostgreSQL asks for a file's size, and on NFS it goes to the server. */
    if (!(subject.open->flags & TRACE_DIRECTORY) && subject.open->position < INT64_MAX)
        set_size(call, &subject, subject.open->position);
    emit(call, TRACE_STAT, &subject);
}

/* For a call that needs no more than its rule. */
static void apply_plain(struct call *call)
{
    struct subject subject;

    if (!find_subject(call, &subject))
        return;
    emit(call, call->rule->op, &subject);
    call->event->offset = number_arg(call, call->rule->offset);
    call->event->length = number_arg(call, call->rule->length);
}

static void apply_sync(struct call *call)
{
    struct subject subject;

    if (!call->rule->fd)
        call->event->op = TRACE_FLUSH;
    else if (find_opened(call, &subject))
        emit(call, TRACE_FLUSH, &subject);
    call->event->flags |= TRACE_FILE_SYSTEM;
}

static void apply_allocate(struct call *call)
{
    struct subject subject;

    if (!find_subject(call, &subject))
        return;

    uint64_t offset = number_arg(call, 3), length = number_arg(call, 4);
    bool is_hole = has_flag(call, "FALLOC_FL_PUNCH_HOLE");

    if (succeeded(call) && !has_flag(call, "FALLOC_FL_KEEP_SIZE"))
        set_size(call, &subject,
                 has_flag(call, "FALLOC_FL_COLLAPSE_RANGE") ||
                         has_flag(call, "FALLOC_FL_INSERT_RANGE")
                     ? TRACE_UNKNOWN
                     : max_u64(size_of(call, &subject), offset + length));
    emit(call, is_hole ? TRACE_TRIM : TRACE_ALLOCATE, &subject)->offset = offset;
    call->event->length = length;
}

static void apply_truncate(struct call *call)
{
    uint64_t length = number_arg(call, 2);
    struct subject subject;

    if (!find_subject(call, &subject))
        return;
    if (succeeded(call))
        set_size(call, &subject, length);
    emit(call, TRACE_TRUNCATE, &subject)->length = length;
}

/* Descriptors */

static uint32_t open_file_flags(struct strace_span flags)
{
    bool is_sync = strace_has_word(flags, "O_SYNC") || strace_has_word(flags, "O_DSYNC");

    return (strace_has_word(flags, "O_DIRECT") ? TRACE_DIRECT : 0) | (is_sync ? TRACE_SYNC : 0) |
           (strace_has_word(flags, "O_APPEND") ? TRACE_APPEND : 0) |
           (strace_has_word(flags, "O_DIRECTORY") && !strace_has_word(flags, "O_TMPFILE")
                ? TRACE_DIRECTORY
                : 0);
}

static struct strace_span flags_of_open(const struct call *call)
{
    static const char creat[] = "O_WRONLY|O_CREAT|O_TRUNC";
    struct strace_span flags = arg(call, call->rule->flags);

    if (!call->rule->flags)
        return (struct strace_span){ creat, creat + strlen(creat) };
    return *flags.at == '{' ? strace_member(flags, "flags") : flags;
}

/* `known` is what the trace has shown of the path before, or NULL. */
static uint32_t creation_flags(const struct call *call, struct strace_span flags,
                               const struct known_file *known)
{
    if (strace_has_word(flags, "O_TMPFILE"))
        return succeeded(call) ? TRACE_CREATED : 0;
    if (!succeeded(call) || !strace_has_word(flags, "O_CREAT"))
        return 0;
    if (strace_has_word(flags, "O_EXCL") || (known && !known->exists))
        return TRACE_CREATED;
    return known ? 0 : TRACE_MAY_CREATE;
}

static void note_absence(const struct call *call, const struct subject *subject)
{
    if (!subject->open && strace_has_word(call->parsed.result, "ENOENT"))
        set_known(call, subject->name.key, false, TRACE_UNKNOWN);
}

/* Older versions of strace do not give the directory with AT_FDCWD. */
static void infer_directory(struct call *call, const char *relative, const char *absolute)
{
    size_t tail = strlen(relative), length = strlen(absolute);

    if (*relative == '/' || length <= tail || absolute[length - tail - 1] != '/' ||
        strcmp(absolute + length - tail, relative) != 0)
        return;

    char *directory = text_format("%.*s", (int)max_u64(length - tail - 1, 1), absolute);

    task_set_directory(&call->calls->tasks, call->task, directory);
    free(directory);
}

/* A program that flushes a directory, as SQLite does, need not open it with O_DIRECTORY. */
static void note_opened(struct call *call, const struct subject *opened, bool is_blank)
{
    const struct known_file *known = find_known(call, opened->name.key);
    char *path = call->calls->paths[0], *slash = strrchr(path, '/');

    if (known && known->is_directory && !is_blank)
        opened->open->flags |= TRACE_DIRECTORY;
    *slash = '\0';
    set_directory(call, trace_key(path));
    *slash = '/';
    if (opened->open->flags & TRACE_DIRECTORY)
        set_directory(call, opened->name.key);
    else
        set_size(call, opened,
                 is_blank && !(opened->open->flags & TRACE_DEVICE) ? 0 : size_of(call, opened));
}

/* False if what was opened is not storage. */
static bool install_opened(struct call *call, struct strace_span flags, struct subject *subject)
{
    struct tasks *tasks = &call->calls->tasks;
    char *path = call->calls->paths[0];
    struct strace_descriptor descriptor;

    if (!read_descriptor(call, call->parsed.result, &descriptor, path) || descriptor.number < 0 ||
        !is_storage(&descriptor, path)) {
        descriptors_close(tasks, call->task->descriptors, call->parsed.value, call->parsed.value);
        return false;
    }
    *subject =
        (struct subject){ .name = { path, trace_key(path) }, .is_deleted = descriptor.is_deleted };
    subject->open = put_file(call, &descriptor, subject->name, strace_has_word(flags, "O_CLOEXEC"));
    subject->open->flags |= open_file_flags(flags);
    subject->open->has_position = subject->open->was_seen_opened = true;
    if (!call->task->space)
        descriptors_put(tasks, &tasks->opened_by_strangers,
                        (struct descriptor){ .number = descriptor.number, .file = subject->open });
    return true;
}

static void apply_open(struct call *call)
{
    struct strace_span flags = flags_of_open(call);
    struct subject asked = { .name.path = "" }, opened;
    bool has_name = by_path(call, call->rule->fd, call->rule->path, 1, &asked);
    uint32_t traits = creation_flags(call, flags, find_known(call, asked.name.key)) |
                      (strace_has_word(flags, "O_TRUNC") ? TRACE_EMPTIED : 0) |
                      (strace_has_word(flags, "O_RDONLY") ? 0 : TRACE_WRITABLE);

    if (scan_is_digit(*flags.at) && !memchr(flags.at, 'O', (size_t)(flags.end - flags.at)) &&
        succeeded(call)) {
        call->problem = "the flags are numbers; run strace without -X raw and -e raw";
    } else if (!succeeded(call) && has_name) {
        note_absence(call, &asked);
        emit(call, TRACE_OPEN, &asked)->flags |= traits | open_file_flags(flags);
    } else if (succeeded(call) && install_opened(call, flags, &opened)) {
        if (has_name && !call->task->directory->path)
            infer_directory(call, asked.name.path, opened.name.path);
        /* Through a symbolic link, the two names differ. */
        if (has_name && asked.name.key != opened.name.key)
            set_size(call, &asked, TRACE_UNKNOWN);
        note_opened(call, &opened, traits & (TRACE_CREATED | TRACE_EMPTIED));
        emit(call, TRACE_OPEN, &opened)->flags |= traits;
    }
}

static void apply_close(struct call *call)
{
    struct tasks *tasks = &call->calls->tasks;
    char *path = call->calls->paths[0];
    struct strace_descriptor descriptor;
    bool has_path = read_descriptor(call, arg(call, 1), &descriptor, path);
    const struct descriptor *own = descriptors_find(call->task->descriptors, descriptor.number);
    uint64_t number = (uint64_t)descriptor.number;
    /* While the call was unfinished, another thread may have been given its number. */
    bool is_reused = own && own->line > call->finished->first_line;

    if (has_path && is_storage(&descriptor, path)) {
        struct subject subject = { .name = { path, trace_key(path) },
                                   .number = descriptor.number,
                                   .is_deleted = descriptor.is_deleted };

        subject.open = is_reused ? NULL : find_open(call, &subject);
        emit(call, TRACE_CLOSE, &subject);
        if (subject.is_borrowed)
            subject.open->was_closed_by_stranger = true;

        const struct descriptor *lent =
            descriptors_find(&tasks->opened_by_strangers, descriptor.number);

        if (lent && lent->file == subject.open && !call->task->space)
            descriptors_close(tasks, &tasks->opened_by_strangers, number, number);
    }
    if (!is_reused)
        descriptors_close(tasks, call->task->descriptors, number, number);
}

static void apply_close_range(struct call *call)
{
    const char *end = arg(call, 2).at;
    uint64_t first = number_arg(call, 1), last;

    if (!succeeded(call))
        return;
    if (!scan_number(&end, &last))
        last = UINT64_MAX;
    if (has_flag(call, "CLOSE_RANGE_UNSHARE"))
        task_unshare(&call->calls->tasks, call->task, SHARE_FILES);

    struct descriptor_table *table = call->task->descriptors;

    if (!has_flag(call, "CLOSE_RANGE_CLOEXEC"))
        descriptors_close(&call->calls->tasks, table, first, last);
    for (size_t i = 0; i < table->count; i++)
        if ((uint64_t)table->items[i].number >= first && (uint64_t)table->items[i].number <= last)
            table->items[i].closes_on_exec = true;
}

static void duplicate(struct call *call, bool closes_on_exec)
{
    struct tasks *tasks = &call->calls->tasks;
    uint64_t number = call->parsed.value;
    struct subject subject;

    if (!succeeded(call) || number > INT32_MAX)
        return;
    if (!find_opened(call, &subject))
        descriptors_close(tasks, call->task->descriptors, number, number);
    else if (subject.number != (int)number)
        descriptors_put(tasks, call->task->descriptors,
                        (struct descriptor){ (int)number, closes_on_exec, call->finished->last_line,
                                             subject.open });
}

static void apply_dup(struct call *call)
{
    duplicate(call, has_flag(call, "O_CLOEXEC"));
}

static void apply_fcntl(struct call *call)
{
    const uint32_t settable = TRACE_DIRECT | TRACE_APPEND;
    struct subject subject;

    if (has_flag(call, "F_DUPFD") || has_flag(call, "F_DUPFD_CLOEXEC")) {
        duplicate(call, has_flag(call, "F_DUPFD_CLOEXEC"));
        return;
    }

    bool sets = has_flag(call, "F_SETFL"), gets = has_flag(call, "F_GETFL");

    if (!(sets || gets || has_flag(call, "F_SETFD")) || !succeeded(call) ||
        !find_opened(call, &subject))
        return;

    struct descriptor *own = descriptors_find(call->task->descriptors, subject.number);
    uint32_t *flags = &subject.open->flags;

    subject.open->lacks_flags &= !gets;
    if (sets)
        *flags = (*flags & ~settable) | (open_file_flags(arg(call, 3)) & settable);
    else if (gets)
        *flags = (*flags & ~settable) | open_file_flags(call->parsed.result);
    else if (own)
        own->closes_on_exec = strace_has_word(arg(call, 3), "FD_CLOEXEC");
}

/* Names and attributes */

static void apply_stat(struct call *call)
{
    struct strace_span status = arg(call, call->rule->status);
    bool is_statx = text_starts_with(status.at, "{stx");
    struct strace_span mode = strace_member(status, is_statx ? "stx_mode" : "st_mode");
    struct strace_span size = strace_member(status, is_statx ? "stx_size" : "st_size");
    uint64_t bytes = TRACE_UNKNOWN;
    uint32_t flags = 0;
    struct subject subject;

    if (!find_subject(call, &subject))
        return;
    if (strace_has_word(mode, "S_IFREG"))
        bytes = is_empty(size) ? TRACE_UNKNOWN : read_number(call, size);
    else if (strace_has_word(mode, "S_IFDIR"))
        flags = TRACE_DIRECTORY;
    else if (strace_has_word(mode, "S_IFBLK"))
        flags = TRACE_DEVICE;
    if (subject.open)
        subject.open->flags |= flags;
    if (!succeeded(call))
        note_absence(call, &subject);
    else if (bytes != TRACE_UNKNOWN)
        set_size(call, &subject, bytes);
    else if (flags == TRACE_DIRECTORY)
        set_directory(call, subject.name.key);
    emit(call, TRACE_STAT, &subject)->flags |= flags;
    if (bytes != TRACE_UNKNOWN)
        call->event->file_bytes = bytes;
}

static void apply_rename(struct call *call)
{
    const struct call_rule *rule = call->rule;
    struct subject from, to;

    if (!find_subject(call, &from) || !by_path(call, rule->to_fd, rule->to_path, 1, &to))
        return;
    emit(call, TRACE_RENAME, &from)->to = to.name;
    if (!succeeded(call))
        return;

    bool is_exchange = has_flag(call, "RENAME_EXCHANGE");

    call->calls->renamings++;
    set_known(call, from.name.key, is_exchange, is_exchange ? size_of(call, &to) : TRACE_UNKNOWN);
    set_size(call, &to, call->event->file_bytes);
}

/* Makes or removes a name. */
static void apply_name(struct call *call)
{
    enum trace_op op = has_flag(call, "AT_REMOVEDIR") ? TRACE_REMOVE_DIRECTORY : call->rule->op;
    struct subject subject;

    if (!find_subject(call, &subject))
        return;
    if (succeeded(call) && op == TRACE_MAKE_DIRECTORY)
        set_directory(call, subject.name.key);
    else if (succeeded(call))
        set_known(call, subject.name.key, op == TRACE_LINK, TRACE_UNKNOWN);
    else if (op == TRACE_DELETE)
        note_absence(call, &subject);
    emit(call, op, &subject);
    if (op == TRACE_MAKE_DIRECTORY || op == TRACE_REMOVE_DIRECTORY)
        call->event->flags |= TRACE_DIRECTORY;
}

static void apply_list(struct call *call)
{
    struct subject subject;

    if (!find_opened(call, &subject))
        return;
    if (succeeded(call))
        subject.open->flags |= TRACE_DIRECTORY;
    emit(call, TRACE_LIST, &subject)->length = call->parsed.value;
}

static void apply_chdir(struct call *call)
{
    char *path = call->calls->paths[0];
    struct strace_descriptor descriptor;

    if (!succeeded(call))
        return;

    bool is_known = call->rule->path ? resolve(call, 0, call->rule->path, path)
                                     : read_descriptor(call, arg(call, 1), &descriptor, path);

    task_set_directory(&call->calls->tasks, call->task, is_known && *path == '/' ? path : NULL);
}

/* Mappings */

static void remove_mapping(struct calls *calls, size_t place)
{
    free(calls->mappings[place].path);
    memmove(calls->mappings + place, calls->mappings + place + 1,
            (--calls->mapping_count - place) * sizeof *calls->mappings);
}

/* A task's own comes before one that it may have inherited. */
static struct mapping *find_mapping(struct call *call)
{
    const char *at = arg(call, 1).at;
    struct mapping *inherited = NULL;
    uint64_t address;

    if (!scan_number(&at, &address))
        return NULL;
    for (size_t i = call->calls->mapping_count; i-- > 0;) {
        struct mapping *mapping = &call->calls->mappings[i];

        if (address - mapping->address >= mapping->bytes)
            continue;
        if (mapping->space == call->task->space)
            return mapping;
        if (!inherited && mapping->lineage == call->task->lineage)
            inherited = mapping;
    }
    return inherited;
}

static void apply_map(struct call *call)
{
    struct calls *calls = call->calls;
    struct subject subject;

    if (has_flag(call, "MAP_ANONYMOUS") || !find_subject(call, &subject))
        return;

    struct trace_event *event = emit(call, TRACE_MAP, &subject);

    event->length = number_arg(call, 2);
    event->offset = number_arg(call, 6);
    if (!has_flag(call, "MAP_SHARED") && !has_flag(call, "MAP_SHARED_VALIDATE"))
        return;
    if (strace_has_word(arg(call, 3), "PROT_WRITE"))
        event->flags |= TRACE_WRITABLE;
    if (!succeeded(call))
        return;
    if (calls->mapping_count == CALLS_MAPPINGS)
        remove_mapping(calls, 0);
    calls->mappings[calls->mapping_count++] =
        (struct mapping){ call->task->space, call->task->lineage, call->parsed.value, event->length,
                          text_copy(subject.name.path) };
}

static void apply_remap(struct call *call)
{
    struct mapping *mapping = succeeded(call) ? find_mapping(call) : NULL;

    if (!mapping || mapping->space != call->task->space)
        return;
    if (call->rule->length) {
        mapping->address = call->parsed.value;
        mapping->bytes = number_arg(call, call->rule->length);
    } else if (number_arg(call, 2) >= mapping->bytes) {
        remove_mapping(call->calls, (size_t)(mapping - call->calls->mappings));
    }
}

/* Linux does nothing for MS_ASYNC. */
static void apply_msync(struct call *call)
{
    const struct mapping *mapping = find_mapping(call);
    char *path = call->calls->paths[0];

    if (!has_flag(call, "MS_SYNC"))
        return;
    stpcpy(path, mapping ? mapping->path : "");
    emit(call, TRACE_FLUSH, &(struct subject){ .name = { path, trace_key(path) } });
}

/* Asynchronous I/O */

/* The items of "[...]". Nothing if strace printed an address. */
static struct strace_span items_of(struct strace_span list)
{
    list.at = scan_char(&list.at, '[') ? list.at : list.end;
    return list;
}

static uint64_t tag_of(struct strace_span value)
{
    uint64_t tag = 0;

    scan_number(&value.at, &tag);
    return tag;
}

/* Forked processes may have their contexts at one address. */
static uint64_t aio_queue(const struct call *call)
{
    return tag_of(arg(call, 1)) ^ call->task->space << 48;
}

static uint64_t aio_length(struct call *call, struct strace_span request, bool is_vector)
{
    struct strace_span list, item;
    uint64_t length = 0;

    if (!is_vector)
        return read_number(call, strace_member(request, "aio_nbytes"));
    for (list = items_of(strace_member(request, "aio_buf")); strace_take_item(&list, &item);)
        if (*item.at == '{')
            length = add_capped(length, read_number(call, strace_member(item, "iov_len")));
        else
            call->calls->facts->caveats |= TRACE_UNSEEN_AIO;
    return length;
}

static void submit_request(struct call *call, struct strace_span request)
{
    static const struct {
        const char *name;
        enum trace_op op;
        bool is_vector;
    } codes[] = {
        { "IOCB_CMD_PREAD", TRACE_READ, false },  { "IOCB_CMD_PWRITE", TRACE_WRITE, false },
        { "IOCB_CMD_PREADV", TRACE_READ, true },  { "IOCB_CMD_PWRITEV", TRACE_WRITE, true },
        { "IOCB_CMD_FSYNC", TRACE_FLUSH, false }, { "IOCB_CMD_FDSYNC", TRACE_FLUSH_DATA, false },
    };
    struct strace_span code = strace_member(request, "aio_lio_opcode");
    struct trace_event event = *call->event;
    struct subject subject;
    size_t i = 0;

    while (i < COUNT_OF(codes) && !strace_has_word(code, codes[i].name))
        i++;
    if (i == COUNT_OF(codes) ||
        !by_descriptor(call, strace_member(request, "aio_fildes"), 0, &subject))
        return;
    event.op = codes[i].op;
    event.file = subject.name;
    event.duration_ns = 0;
    event.flags = TRACE_ASYNC | subject.open->flags;
    event.file_bytes = size_of(call, &subject);
    if (event.op == TRACE_READ || event.op == TRACE_WRITE) {
        event.flags |= write_flags(strace_member(request, "aio_rw_flags"));
        event.length = aio_length(call, request, codes[i].is_vector);
        transfer(call, &subject, strace_member(request, "aio_offset"), &event);
    }

    struct held_request *held = in_flight_add(&call->calls->aio, &event, call->finished->last_line);

    held->queue = aio_queue(call);
    held->tag = tag_of(strace_member(request, "aio_data"));
}

static void apply_submit(struct call *call)
{
    struct strace_span list = items_of(arg(call, 3)), item;

    for (uint64_t left = call->parsed.value; left > 0; left--) {
        if (!strace_take_item(&list, &item) || *item.at != '{') {
            call->calls->facts->caveats |= TRACE_UNSEEN_AIO;
            break;
        }
        submit_request(call, item);
    }
}

/* strace does not print where a request is, so its end is told only by the program's own tag. Among
 * requests with one tag the oldest is taken to end first, which keeps the mean duration right. */
static bool end_request(struct call *call, struct strace_span ending)
{
    const struct in_flight *aio = &call->calls->aio;
    struct strace_span data = strace_member(ending, "data");
    uint64_t queue = aio_queue(call), tag = tag_of(data), bytes;
    struct held_request *found = NULL;
    bool is_certain = !is_empty(data);

    for (size_t i = 0; i < aio->count && (!found || is_certain); i++) {
        struct held_request *held = in_flight_at(aio, i);

        if (held->has_ended || held->queue != queue || (held->tag != tag && !is_empty(data)))
            continue;
        is_certain &= !found;
        found = found ? found : held;
    }
    if (!found)
        return false;
    in_flight_end(found, add_capped(call->event->time_ns, call->event->duration_ns));

    const char *result = strace_member(ending, "res").at;

    if (is_certain && *result == '-') {
        found->event.flags |= TRACE_FAILED;
        found->event.length = 0;
    } else if (is_certain && tag && scan_number(&result, &bytes)) {
        found->event.length = min_u64(found->event.length, bytes);
    }
    return true;
}

static void apply_reap(struct call *call)
{
    struct strace_span list = items_of(arg(call, 4)), item;

    for (uint64_t left = call->parsed.value; left > 0; left--) {
        bool is_listed = strace_take_item(&list, &item);

        if (!end_request(call, item) && !is_listed)
            break;
    }
}

static void apply_uring(struct call *call)
{
    /* With a polling thread in the kernel, a program need never call io_uring_enter. */
    if (succeeded(call) && (!call->rule->flags || has_flag(call, "IORING_SETUP_SQPOLL")))
        call->calls->facts->caveats |= TRACE_UNSEEN_IO_URING;
}

/* Processes */

static unsigned sharing_of(struct strace_span flags)
{
    return (strace_has_word(flags, "CLONE_FILES") ? SHARE_FILES : 0) |
           (strace_has_word(flags, "CLONE_FS") ? SHARE_DIRECTORY : 0) |
           (strace_has_word(flags, "CLONE_VM") ? SHARE_MEMORY : 0);
}

struct task *calls_add_child(struct calls *calls, const struct task *parent, uint32_t pid,
                             struct strace_span text, uint64_t line)
{
    calls->has_seen_child = true;
    return tasks_add(&calls->tasks, pid, parent, sharing_of(text), line);
}

static void apply_clone(struct call *call)
{
    uint32_t pid = (uint32_t)call->parsed.value;
    const struct task *child = tasks_find(&call->calls->tasks, pid);

    if (pid && pid != call->task->early_child && pid != call->task->pid &&
        !(child && child->first_line > call->finished->first_line))
        calls_add_child(call->calls, call->task, pid, call->finished->text,
                        call->finished->last_line);
    call->task->early_child = 0;
}

bool calls_is_clone(const struct call_rule *rule)
{
    return rule && rule->apply == apply_clone;
}

static void apply_unshare(struct call *call)
{
    if (succeeded(call))
        task_unshare(&call->calls->tasks, call->task,
                     sharing_of(arg(call, 1)) |
                         (strace_has_word(arg(call, 1), "CLONE_NEWNS") ? SHARE_DIRECTORY : 0));
}

static void apply_exec(struct call *call)
{
    if (succeeded(call))
        task_exec(&call->calls->tasks, call->task);
}

/* With -qq, no line tells of the end. */
static void apply_exit(struct call *call)
{
    tasks_remove(&call->calls->tasks, call->task);
}

static const struct call_rule rules[] = {
    { "read", apply_transfer, TRACE_READ, .fd = 1 },
    { "readv", apply_transfer, TRACE_READ, .fd = 1 },
    { "pread64", apply_transfer, TRACE_READ, .fd = 1, .offset = 4 },
    { "pread", apply_transfer, TRACE_READ, .fd = 1, .offset = 4 },
    { "preadv", apply_transfer, TRACE_READ, .fd = 1, .offset = 4 },
    { "preadv2", apply_transfer, TRACE_READ, .fd = 1, .offset = 4 },
    { "write", apply_transfer, TRACE_WRITE, .fd = 1 },
    { "writev", apply_transfer, TRACE_WRITE, .fd = 1 },
    { "pwrite64", apply_transfer, TRACE_WRITE, .fd = 1, .offset = 4 },
    { "pwrite", apply_transfer, TRACE_WRITE, .fd = 1, .offset = 4 },
    { "pwritev", apply_transfer, TRACE_WRITE, .fd = 1, .offset = 4 },
    { "pwritev2", apply_transfer, TRACE_WRITE, .fd = 1, .offset = 4, .flags = 5 },
    { "copy_file_range", apply_copy, .fd = 1, .offset = 2, .to_fd = 3, .to_offset = 4 },
    { "splice", apply_copy, .fd = 1, .offset = 2, .to_fd = 3, .to_offset = 4 },
    { "sendfile", apply_copy, .to_fd = 1, .fd = 2, .offset = 3 },
    { "sendfile64", apply_copy, .to_fd = 1, .fd = 2, .offset = 3 },
    { "lseek", apply_seek, .fd = 1, .flags = 3 },
    { "_llseek", apply_seek, .fd = 1, .status = 3, .flags = 4 },

    { "fsync", apply_plain, TRACE_FLUSH, .fd = 1 },
    { "syncfs", apply_sync, .fd = 1 },
    { "sync", .apply = apply_sync },
    { "fdatasync", apply_plain, TRACE_FLUSH_DATA, .fd = 1 },
    { "sync_file_range", apply_plain, TRACE_FLUSH_RANGE, .fd = 1, .offset = 2, .length = 3 },
    { "sync_file_range2", apply_plain, TRACE_FLUSH_RANGE, .fd = 1, .offset = 3, .length = 4 },
    { "fallocate", apply_allocate, .fd = 1, .flags = 2 },
    { "ftruncate", apply_truncate, .fd = 1 },
    { "ftruncate64", apply_truncate, .fd = 1 },
    { "truncate", apply_truncate, .path = 1 },
    { "truncate64", apply_truncate, .path = 1 },

    { "open", apply_open, .path = 1, .flags = 2 },
    { "creat", apply_open, .path = 1 },
    { "openat", apply_open, .fd = 1, .path = 2, .flags = 3 },
    { "openat2", apply_open, .fd = 1, .path = 2, .flags = 3 },
    { "close", .apply = apply_close },
    { "close_range", apply_close_range, .flags = 3 },
    { "dup", apply_dup, .fd = 1 },
    { "dup2", apply_dup, .fd = 1 },
    { "dup3", apply_dup, .fd = 1, .flags = 3 },
    { "fcntl", apply_fcntl, .fd = 1, .flags = 2 },
    { "fcntl64", apply_fcntl, .fd = 1, .flags = 2 },

    { "stat", apply_stat, .path = 1, .status = 2 },
    { "stat64", apply_stat, .path = 1, .status = 2 },
    { "lstat", apply_stat, .path = 1, .status = 2 },
    { "lstat64", apply_stat, .path = 1, .status = 2 },
    { "fstat", apply_stat, .fd = 1, .status = 2 },
    { "fstat64", apply_stat, .fd = 1, .status = 2 },
    { "newfstatat", apply_stat, .fd = 1, .path = 2, .status = 3 },
    { "fstatat64", apply_stat, .fd = 1, .path = 2, .status = 3 },
    { "statx", apply_stat, .fd = 1, .path = 2, .status = 5 },
    { "access", apply_stat, .path = 1 },
    { "faccessat", apply_stat, .fd = 1, .path = 2 },
    { "faccessat2", apply_stat, .fd = 1, .path = 2 },
    { "readlink", apply_stat, .path = 1 },
    { "readlinkat", apply_stat, .fd = 1, .path = 2 },

    { "utime", apply_plain, TRACE_TOUCH, .path = 1 },
    { "utimes", apply_plain, TRACE_TOUCH, .path = 1 },
    { "futimesat", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },
    { "utimensat", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },
    { "utimensat_time64", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },
    { "chmod", apply_plain, TRACE_TOUCH, .path = 1 },
    { "fchmod", apply_plain, TRACE_TOUCH, .fd = 1 },
    { "fchmodat", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },
    { "fchmodat2", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },
    { "chown", apply_plain, TRACE_TOUCH, .path = 1 },
    { "chown32", apply_plain, TRACE_TOUCH, .path = 1 },
    { "lchown", apply_plain, TRACE_TOUCH, .path = 1 },
    { "lchown32", apply_plain, TRACE_TOUCH, .path = 1 },
    { "fchown", apply_plain, TRACE_TOUCH, .fd = 1 },
    { "fchown32", apply_plain, TRACE_TOUCH, .fd = 1 },
    { "fchownat", apply_plain, TRACE_TOUCH, .fd = 1, .path = 2 },

    { "rename", apply_rename, .path = 1, .to_path = 2 },
    { "renameat", apply_rename, .fd = 1, .path = 2, .to_fd = 3, .to_path = 4 },
    { "renameat2", apply_rename, .fd = 1, .path = 2, .to_fd = 3, .to_path = 4, .flags = 5 },
    { "unlink", apply_name, TRACE_DELETE, .path = 1 },
    { "unlinkat", apply_name, TRACE_DELETE, .fd = 1, .path = 2, .flags = 3 },
    { "link", apply_name, TRACE_LINK, .path = 2 },
    { "linkat", apply_name, TRACE_LINK, .fd = 3, .path = 4 },
    { "symlink", apply_name, TRACE_LINK, .path = 2 },
    { "symlinkat", apply_name, TRACE_LINK, .fd = 2, .path = 3 },
    { "mkdir", apply_name, TRACE_MAKE_DIRECTORY, .path = 1 },
    { "mkdirat", apply_name, TRACE_MAKE_DIRECTORY, .fd = 1, .path = 2 },
    { "rmdir", apply_name, TRACE_REMOVE_DIRECTORY, .path = 1 },
    { "getdents", apply_list, .fd = 1 },
    { "getdents64", apply_list, .fd = 1 },
    { "chdir", apply_chdir, .path = 1 },
    { "getcwd", apply_chdir, .path = 1 },
    { "fchdir", .apply = apply_chdir },

    { "mmap", apply_map, .flags = 4, .fd = 5 },
    { "mmap2", apply_map, .flags = 4, .fd = 5 },
    { "mremap", apply_remap, .length = 3 },
    { "munmap", .apply = apply_remap },
    { "msync", apply_msync, .flags = 3 },

    { "io_submit", .apply = apply_submit },
    { "io_getevents", .apply = apply_reap },
    { "io_pgetevents", .apply = apply_reap },
    { "io_uring_setup", apply_uring, .flags = 2 },
    { "io_uring_enter", .apply = apply_uring },

    { "fork", .apply = apply_clone },
    { "vfork", .apply = apply_clone },
    { "clone", .apply = apply_clone },
    { "clone3", .apply = apply_clone },
    { "unshare", .apply = apply_unshare },
    { "execve", .apply = apply_exec },
    { "execveat", .apply = apply_exec },
    { "exit", .apply = apply_exit },
    { "exit_group", .apply = apply_exit },
};

/* The slot that has the name's rule, or else the empty one where it would go. */
static size_t rule_slot(const struct calls *calls, const char *name, size_t length)
{
    size_t slot = 0;

    for (size_t i = 0; i < length; i++)
        slot = slot * 31 + (unsigned char)name[i];
    for (;; slot++) {
        const struct call_rule *rule = calls->rules[slot % CALLS_RULE_SLOTS];

        if (!rule || (strncmp(rule->name, name, length) == 0 && !rule->name[length]))
            return slot % CALLS_RULE_SLOTS;
    }
}

const struct call_rule *calls_find_rule(const struct calls *calls, struct strace_span name)
{
    return calls->rules[rule_slot(calls, name.at, (size_t)(name.end - name.at))];
}

void calls_open(struct calls *calls, struct trace_facts *facts)
{
    calls->facts = facts;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        calls->rules[rule_slot(calls, rules[i].name, strlen(rules[i].name))] = &rules[i];
}

void calls_close(struct calls *calls)
{
    for (size_t i = 0; i < calls->mapping_count; i++)
        free(calls->mappings[i].path);
    in_flight_free(&calls->aio);
    tasks_free(&calls->tasks);
}

const char *calls_apply(struct calls *calls, const struct finished_call *finished,
                        struct trace_event *event)
{
    struct call call = { calls, finished, finished->rule, finished->task, .event = event };

    if (!strace_read_call(finished->text, &call.parsed))
        return unreadable;
    if (!call.parsed.has_returned && call.rule->apply != apply_exit)
        return NULL;
    event->time_ns = finished->time_ns;
    event->thread = call.task->thread;
    strace_read_duration(call.parsed.result, &event->duration_ns);
    call.rule->apply(&call);
    if (event->op != TRACE_OP_COUNT && call.parsed.has_failed) {
        event->flags |= TRACE_FAILED;
        event->length = 0;
    }
    return trace_range_is_valid(event->offset, event->length) ? call.problem : unreadable;
}
