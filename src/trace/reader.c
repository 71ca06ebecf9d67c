#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "trace/blkparse.h"
#include "trace/csv.h"
#include "trace/iolog.h"
#include "trace/native.h"
#include "trace/parser.h"
#include "trace/strace.h"

struct trace_reader {
    struct trace_source source;
    const struct trace_parser *parser;
    void *state;
    uint64_t origin_ns;
    bool ended;
};

/* The tables come last, since they may start with any title. */
static const struct trace_parser *const text_parsers[] = { &trace_iolog_parser,
                                                           &trace_blkparse_parser,
                                                           &trace_strace_parser, &trace_csv_parser,
                                                           &trace_msr_parser };

static bool refuse_binary(const struct trace_input *input, struct error *err)
{
    static const struct {
        const char *start;
        const char *advice;
    } kinds[] = {
        { "\xff\xfe", "is in UTF-16; save it as UTF-8" },
        { "\xfe\xff", "is in UTF-16; save it as UTF-8" },
        { "\x07tae", "is blktrace's binary output; give what blkparse prints for it" },
        { "PK\3\4", "is a zip file or a workbook; unpack it, or save it as CSV" },
        { "\x1f\x8b", "is gzipped twice; unpack it once" },
        { "\3757zXZ", "is compressed with xz; unpack it, or use gzip" },
        { "\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it, or use gzip" },
        { "BZh", "is compressed with bzip2; unpack it, or use gzip" },
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_starts_with(input->at, kinds[i].start))
            return error_input(err, "%s %s", input->name, kinds[i].advice);
    return error_input(err, "%s is not a trace: it holds binary data of no known format",
                       input->name);
}

static bool choose_parser(struct trace_reader *reader, struct error *err)
{
    struct trace_input *input = &reader->source.input;

    if (!trace_input_fill_head(input, err))
        return false;
    if (input->at == input->end)
        return error_input(err, "%s is empty", input->name);
    if (trace_native_parser.recognises(input->at)) {
        reader->parser = &trace_native_parser;
        return true;
    }
    if (text_starts_with(input->at, "\xef\xbb\xbf"))
        input->at += 3;
    if (!strchr(input->at, '\n') && strchr(input->at, '\r'))
        input->newline = '\r';
    for (size_t i = 0; i < COUNT_OF(text_parsers); i++)
        if (text_parsers[i]->recognises(input->at + strspn(input->at, "\r\n"))) {
            reader->parser = text_parsers[i];
            return true;
        }
    if (input->at + strlen(input->at) != input->end)
        return refuse_binary(input, err);
    return error_input(
        err,
        "%s, line 1: this is not the start of a trace. A trace comes from "
        "diskspd-record, strace -f -ttt -T -y, fio's write_iolog or blkparse, or is "
        "an MSR Cambridge CSV, or a CSV with the columns time, op, offset and length",
        input->name);
}

static struct trace_reader *open_reader(int fd, const char *name, bool is_live, struct error *err)
{
    struct trace_reader *reader = memory_zeroed(1, sizeof *reader);
    struct trace_source *source = &reader->source;

    trace_input_open(&source->input, fd, name, is_live);
    if (choose_parser(reader, err)) {
        const char *head = source->input.at;

        source->facts.format = reader->parser->format;
        reader->state = memory_zeroed(1, reader->parser->state_bytes);
        if (reader->parser->open(reader->state, source, head + strspn(head, "\r\n"), err))
            return reader;
    }
    trace_close(reader);
    return NULL;
}

struct trace_reader *trace_open_fd(int fd, const char *name, struct error *err)
{
    return open_reader(fd, name, false, err);
}

struct trace_reader *trace_open_live(int fd, const char *name, struct error *err)
{
    return open_reader(fd, name, true, err);
}

struct trace_reader *trace_open(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        fd = -1;
        errno = EISDIR;
    }
    if (fd >= 0)
        return trace_open_fd(fd, path, err);
    error_note_system(err, errno, "cannot open the trace %s", path);
    err->status = STATUS_BAD_INPUT;
    return NULL;
}

void trace_close(struct trace_reader *reader)
{
    if (!reader)
        return;
    if (reader->state && reader->parser->close)
        reader->parser->close(reader->state);
    free(reader->state);
    trace_input_close(&reader->source.input);
    free(reader);
}

enum trace_next trace_next(struct trace_reader *reader, struct trace_event *event,
                           struct error *err)
{
    struct trace_source *source = &reader->source;
    struct trace_facts *facts = &source->facts;

    *event = (struct trace_event){
        .op = TRACE_OP_COUNT, .file_bytes = TRACE_UNKNOWN, .file.path = "", .to.path = ""
    };
    if (!reader->ended && !reader->parser->next(reader->state, source, event, err))
        return TRACE_ERROR;
    if (event->op == TRACE_OP_COUNT) {
        reader->ended = true;
        if (source->input.cut)
            facts->caveats |= TRACE_CUT;
        return TRACE_END;
    }
    if (facts->events++ == 0 && facts->format != TRACE_NATIVE)
        reader->origin_ns = event->time_ns;
    event->time_ns = counter_change(reader->origin_ns, event->time_ns);
    facts->span_ns = max_u64(facts->span_ns, add_capped(event->time_ns, event->duration_ns));
    return TRACE_EVENT;
}

const struct trace_facts *trace_facts(const struct trace_reader *reader)
{
    return &reader->source.facts;
}

uint64_t trace_line(const struct trace_reader *reader)
{
    return reader->source.event_line ? reader->source.event_line : reader->source.input.line;
}
