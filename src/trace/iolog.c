#include "trace/iolog.h"

#include <inttypes.h>

#include "base/memory.h"
#include "trace/scan.h"

struct iolog {
    char path[TRACE_PATH_BYTES];
};

static const struct action {
    const char *name;
    enum trace_op op; /* TRACE_OP_COUNT if it makes no event */
    bool has_numbers;
    bool has_range; /* the numbers of a flush are only left over from the request before */
} actions[] = {
    { "read", TRACE_READ, true, true },
    { "write", TRACE_WRITE, true, true },
    { "trim", TRACE_TRIM, true, true },
    { "sync", TRACE_FLUSH, true, false },
    { "datasync", TRACE_FLUSH_DATA, true, false },
    { "sync_file_range", TRACE_FLUSH_RANGE, true, false },
    { "wait", TRACE_OP_COUNT, true, false },
    { "add", TRACE_OP_COUNT, false, false },
    { "open", TRACE_OPEN, false, false },
    { "close", TRACE_CLOSE, false, false },
};

static bool read_version(const char *at, uint64_t *version)
{
    return scan_text(&at, "fio version ") && scan_decimal(&at, version) && scan_text(&at, " iolog");
}

static bool iolog_recognises(const char *head)
{
    uint64_t version;

    return read_version(head, &version);
}

static bool iolog_open(void *state, struct trace_source *source, const char *head,
                       struct error *err)
{
    struct trace_text header;
    uint64_t version = 0;

    (void)state;
    read_version(head, &version);
    source->facts.has_times = version == 3;
    if (version != 2 && version != 3)
        return error_input(err,
                           "%s is fio's I/O log of version %" PRIu64 ", and only versions 2 and 3 "
                           "can be read",
                           source->input.name, version);
    return trace_input_line(&source->input, &header, err);
}

/* A file's name may have blanks in it, so the line is taken apart from its end. */
static const char *take_last_word(const char *start, char **end)
{
    char *word = *end;

    while (word > start && word[-1] != ' ' && word[-1] != '\t')
        word--;
    **end = '\0';
    for (*end = word; *end > start && ((*end)[-1] == ' ' || (*end)[-1] == '\t');)
        --*end;
    return word;
}

/* Gives what is wrong with the line, or NULL. */
static const char *read_line(struct iolog *iolog, const struct trace_text *line, bool has_times,
                             struct trace_event *event)
{
    const char *at = line->text;
    char *end = line->text + line->bytes;
    uint64_t us = 0, offset = 0, length = 0;

    if (iolog_recognises(at))
        return "another log starts here, since fio adds to a file that exists; give each job and "
               "each run a log of its own";
    scan_blanks(&at);
    if (has_times && !(scan_decimal(&at, &us) && us <= INT64_MAX / NS_PER_US && scan_blanks(&at)))
        return "the line does not start with a time in microseconds";

    const char *word = take_last_word(at, &end);
    bool has_numbers = scan_is_digit(*word);
    const struct action *action = actions;

    if (has_numbers) {
        const char *first = take_last_word(at, &end);

        if (!scan_decimal(&word, &length) || *word || !scan_decimal(&first, &offset) || *first)
            return "the line does not end with an offset and a length";
        word = take_last_word(at, &end);
    }
    while (action < actions + COUNT_OF(actions) && strcmp(action->name, word) != 0)
        action++;
    if (action == actions + COUNT_OF(actions) || action->has_numbers != has_numbers)
        return "the line has no action of fio's, such as read with an offset and a length";
    if (end == at || end - at >= TRACE_PATH_BYTES)
        return "the file's name is missing or too long";
    if (action->has_range && !trace_range_is_valid(offset, length))
        return "the offset is too large";
    *(char *)mempcpy(iolog->path, at, (size_t)(end - at)) = '\0';
    trace_path_tidy(iolog->path);
    event->op = action->op;
    event->time_ns = us * NS_PER_US;
    event->offset = action->has_range ? offset : 0;
    event->length = action->has_range ? length : 0;
    event->file = (struct trace_file){ iolog->path, trace_key(iolog->path) };
    event->flags = trace_path_is_disk(iolog->path) ? TRACE_DEVICE : 0;
    return NULL;
}

static bool iolog_next(void *state, struct trace_source *source, struct trace_event *event,
                       struct error *err)
{
    static const char *const endings[] = { " close", NULL };

    while (event->op == TRACE_OP_COUNT) {
        struct trace_text line;

        if (!trace_input_whole_line(&source->input, endings, &line, err))
            return false;
        if (!line.text)
            break;

        const char *problem = read_line(state, &line, source->facts.has_times, event);

        if (problem)
            return trace_input_error(&source->input, err, "%s", problem);
    }
    return true;
}

const struct trace_parser trace_iolog_parser = {
    .format = TRACE_FIO_LOG,
    .state_bytes = sizeof(struct iolog),
    .recognises = iolog_recognises,
    .open = iolog_open,
    .next = iolog_next,
};
