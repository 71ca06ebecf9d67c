/* The bytes or lines of a trace, which may be gzipped and may come through a pipe. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    TRACE_HEAD_BYTES = 1 << 16, /* in which a text format has to show itself */
    TRACE_LINE_BYTES = 1 << 20,
};

struct trace_input {
    char *name;
    int fd;
    struct gzFile_s *file; /* NULL if the input is live */
    char *buffer;
    char *at, *end;   /* what has been read and not yet taken; a NUL follows */
    bool ended;       /* nothing will come after `end` */
    bool cut;         /* the trace is known to end in the middle */
    char newline;     /* '\r' in a CSV from a Mac */
    uint64_t line;    /* the number of the last line or record that was taken */
    const char *unit; /* "line" or "record" */
    uint64_t empty_bytes;
};

struct trace_text {
    char *text; /* without the line's end, and with a NUL; valid until the input is read again */
    size_t bytes;
    bool is_open; /* the trace ends here without a newline */
};

/* Takes over the descriptor. zlib waits until it has a whole piece, so a live input, which gives
 * each line as it arrives, cannot be gzipped. */
void trace_input_open(struct trace_input *input, int fd, const char *name, bool is_live);
void trace_input_close(struct trace_input *input);

/* Reads until `bytes` are waiting, at most TRACE_LINE_BYTES, or the trace ends. */
bool trace_input_fill(struct trace_input *input, size_t bytes, struct error *err);

/* Reads enough to tell the format by, which is one line if the input is live. */
bool trace_input_fill_head(struct trace_input *input, struct error *err);

/* The next line that is not empty. At the end, `text` is NULL. The half line at the end of a cut
 * gzip file is left out. */
bool trace_input_line(struct trace_input *input, struct trace_text *line, struct error *err);

/* The same for a format whose writer ends every line, so that an open one has been cut, unless it
 * has one of the `endings`. NULL follows the last of those. */
bool trace_input_whole_line(struct trace_input *input, const char *const endings[],
                            struct trace_text *line, struct error *err);

/* Counts bytes that hold nothing, and refuses more than any real trace has. */
bool trace_input_count_empty(struct trace_input *input, size_t bytes, struct error *err);

PRINTF_LIKE(3)
void trace_input_note(const struct trace_input *input, struct error *err, const char *format, ...);

/* Bad input, with the trace's name and the line or record. Gives false. */
#define trace_input_error(input, err, ...)                                                         \
    (trace_input_note((input), (err), __VA_ARGS__), error_false())
