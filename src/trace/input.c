#include "trace/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"

enum { PIECE_BYTES = 1 << 16, MAX_EMPTY_MIB = 64 };

void trace_input_open(struct trace_input *input, int fd, const char *name, bool is_live)
{
    *input = (struct trace_input){ .name = text_copy(name), .newline = '\n', .unit = "line" };
    input->buffer = memory_resize(NULL, TRACE_LINE_BYTES + PIECE_BYTES + 1, 1);
    input->at = input->end = input->buffer;
    *input->end = '\0';
    input->fd = fd;
    input->file = is_live ? NULL : gzdopen(fd, "rb");
    if (!is_live && !input->file)
        memory_exhausted();
}

void trace_input_close(struct trace_input *input)
{
    if (input->file)
        gzclose(input->file);
    else
        close(input->fd);
    free(input->buffer);
    free(input->name);
}

void trace_input_note(const struct trace_input *input, struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    error_note(err, STATUS_BAD_INPUT, "%s, %s %" PRIu64 ": %s", input->name, input->unit,
               input->line, text);
    free(text);
}

static bool read_live(struct trace_input *input, struct error *err)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, input->end, PIECE_BYTES));

    if (got > 0)
        input->end += got;
    *input->end = '\0';
    input->ended = got == 0;
    return got >= 0 || error_system(err, errno, "cannot read %s", input->name);
}

static bool read_piece(struct trace_input *input, struct error *err)
{
    size_t waiting = (size_t)(input->end - input->at);
    int problem;

    memmove(input->buffer, input->at, waiting);
    input->at = input->buffer;
    input->end = input->at + waiting;
    if (!input->file)
        return read_live(input, err);

    int got = gzread(input->file, input->end, PIECE_BYTES), errnum = errno;

    if (got > 0)
        input->end += got;
    *input->end = '\0';
    gzerror(input->file, &problem);
    if (problem == Z_MEM_ERROR)
        memory_exhausted();
    if (problem == Z_ERRNO)
        return error_system(err, errnum, "cannot read %s", input->name);
    if (problem != Z_OK && problem != Z_BUF_ERROR)
        return error_input(err, "%s: the gzip data is damaged after %s %" PRIu64, input->name,
                           input->unit, input->line);
    input->ended = got < PIECE_BYTES;
    input->cut |= input->ended && problem == Z_BUF_ERROR;
    return true;
}

bool trace_input_fill(struct trace_input *input, size_t bytes, struct error *err)
{
    while ((size_t)(input->end - input->at) < bytes && !input->ended)
        if (!read_piece(input, err))
            return false;
    return true;
}

bool trace_input_fill_head(struct trace_input *input, struct error *err)
{
    while (input->end - input->at < TRACE_HEAD_BYTES && !input->ended &&
           (input->file || !strchr(input->at, '\n')))
        if (!read_piece(input, err))
            return false;
    return true;
}

bool trace_input_count_empty(struct trace_input *input, size_t bytes, struct error *err)
{
    input->empty_bytes += bytes;
    return input->empty_bytes <= (uint64_t)MAX_EMPTY_MIB << 20 ||
           trace_input_error(input, err, "the trace has more than %d MiB of empty lines",
                             MAX_EMPTY_MIB);
}

/* Finds the end of the next line: a newline, or a NUL at the end of the trace. */
static bool find_end(struct trace_input *input, char **stop, struct error *err)
{
    for (size_t seen = 0;;) {
        *stop = strchrnul(input->at + seen, input->newline);
        seen = (size_t)(*stop - input->at);
        if (seen > TRACE_LINE_BYTES) {
            input->line++;
            return trace_input_error(input, err, "the line is longer than the limit of 1 MiB");
        }
        if (**stop || (*stop == input->end && input->ended))
            return true;
        if (*stop != input->end) {
            input->line++;
            return trace_input_error(input, err, "there is binary data in the text");
        }
        if (!read_piece(input, err))
            return false;
    }
}

bool trace_input_line(struct trace_input *input, struct trace_text *line, struct error *err)
{
    for (char *stop;;) {
        if (!find_end(input, &stop, err))
            return false;
        *line = (struct trace_text){ input->at, (size_t)(stop - input->at), !*stop };
        input->at = stop + !line->is_open;
        if (line->is_open && (line->bytes == 0 || input->cut)) {
            *line = (struct trace_text){ 0 };
            return true;
        }
        input->line++;

        size_t taken = line->bytes + 1;

        while (stop > line->text && (stop[-1] == '\r' || stop[-1] == ' '))
            stop--;
        *stop = '\0';
        line->bytes = (size_t)(stop - line->text);
        if (line->bytes)
            return true;
        if (!trace_input_count_empty(input, taken, err))
            return false;
    }
}

bool trace_input_whole_line(struct trace_input *input, const char *const endings[],
                            struct trace_text *line, struct error *err)
{
    if (!trace_input_line(input, line, err))
        return false;
    for (; line->is_open && *endings; endings++)
        line->is_open = line->bytes < strlen(*endings) ||
                        strcmp(line->text + line->bytes - strlen(*endings), *endings) != 0;
    if (line->is_open) {
        input->cut = true;
        *line = (struct trace_text){ 0 };
    }
    return true;
}
