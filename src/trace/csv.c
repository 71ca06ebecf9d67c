#include "trace/csv.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "trace/cell.h"
#include "trace/scan.h"

enum column { TIME, OP, OFFSET, LENGTH, DISK, PATH, HOST, RESPONSE, COLUMN_COUNT };

enum {
    MAX_CELLS = 1024,
    ABSENT = MAX_CELLS, /* a cell that is always empty */
    MAX_TITLE_LINES = 100,
    MAX_EARLY_ROWS = 256,
    MAX_EARLY_MS = 100,
    MSR_CELLS = 7,
    MSR_TICK_NS = 100,
    SECTOR_BYTES = 512,
};

static const char *const column_names[COLUMN_COUNT] = { "time", "op",   "offset", "length",
                                                        "disk", "file", "host",   "response time" };

struct row {
    const char *cells[MAX_CELLS + 1];
    size_t count;
    size_t filled; /* up to the last cell that is not empty */
    bool is_in_quotes;
};

struct table {
    char separator;
    size_t width;
    size_t places[COLUMN_COUNT];
    struct cell_times times;
    struct row row;
    char *joined; /* a row of several lines */

    char name[TRACE_PATH_BYTES];
    uint64_t key;

    uint64_t first_time, last_time; /* in nanoseconds, or MSR's ticks */
    uint64_t early_rows;
    size_t last_count;           /* of cells */
    uint64_t bits[COLUMN_COUNT]; /* that any offset or length has had */
};

/* Cuts the text into cells, in place, without their quotes and outer blanks. If `is_dry`, it only
 * finds out whether the text ends within quotes. */
static void split(char *text, char separator, bool is_dry, struct row *row)
{
    row->count = row->filled = 0;
    row->cells[ABSENT] = "";
    for (char *at = text, stop = separator; stop; at++) {
        while (*at == ' ' || (*at == '\t' && separator != '\t'))
            at++;

        char *start = at, *out = at;

        row->is_in_quotes = *at == '"';
        for (at += row->is_in_quotes; row->is_in_quotes && *at; at++)
            if (*at == '"' && *++at != '"') {
                row->is_in_quotes = false;
                break;
            } else if (!is_dry && (*at != ' ' || out != start)) {
                *out++ = *at;
            }
        for (; *at && *at != separator; at++)
            if (!is_dry)
                *out++ = *at;
        stop = *at;
        if (is_dry)
            continue;
        while (out > start && (out[-1] == ' ' || out[-1] == '\t'))
            out--;
        *out = '\0';
        if (row->count < MAX_CELLS)
            row->cells[row->count] = start;
        row->count++;
        if (*start)
            row->filled = row->count;
    }
}

static const char *cell(const struct table *table, enum column column)
{
    return table->row
        .cells[table->places[column] < table->row.count ? table->places[column] : ABSENT];
}

/* Adds lines to one that ends within quotes, as a note in another column may. */
static bool join_lines(struct table *table, struct trace_input *input, struct trace_text *line,
                       struct error *err)
{
    uint64_t first = input->line;
    size_t bytes = 0;

    table->joined = memory_resize(table->joined, TRACE_HEAD_BYTES, 1);
    for (int lines = 0; lines < 100 && bytes + line->bytes + 1 < TRACE_HEAD_BYTES; lines++) {
        memcpy(table->joined + bytes, line->text, line->bytes + 1);
        bytes += line->bytes;
        split(table->joined, table->separator, true, &table->row);
        if (!table->row.is_in_quotes || line->is_open) {
            line->text = table->joined;
            return true;
        }
        table->joined[bytes++] = '\n';
        if (!trace_input_line(input, line, err))
            return false;
        if (!line->text && input->cut)
            return true;
        if (!line->text)
            break;
    }
    input->line = first;
    return trace_input_error(input, err, "a quotation mark is not closed");
}

/* The next row that is not empty; `line->text` is NULL at the end. */
static bool take_row(struct table *table, struct trace_input *input, struct trace_text *line,
                     struct error *err)
{
    for (;;) {
        if (!trace_input_line(input, line, err))
            return false;
        if (line->text && memchr(line->text, '"', line->bytes)) {
            uint64_t first = input->line;

            split(line->text, table->separator, true, &table->row);
            if (table->row.is_in_quotes && !join_lines(table, input, line, err))
                return false;
            if (table->row.is_in_quotes && line->text && input->line != first) {
                input->line = first;
                return trace_input_error(input, err, "a quotation mark is not closed");
            }
        }
        if (!line->text)
            return true;
        split(line->text, table->separator, false, &table->row);
        if (table->row.filled)
            return true;
        if (!trace_input_count_empty(input, line->bytes, err))
            return false;
    }
}

/* Keeps the letters and digits, in lower case, as far as they fit. */
static void simplify(const char *text, char word[32])
{
    size_t length = 0;

    for (; *text && length < 31; text++)
        if (*text == '\xb5') /* the end of a micro sign */
            word[length++] = 'u';
        else if (scan_is_digit(*text) || ((*text | 0x20) >= 'a' && (*text | 0x20) <= 'z'))
            word[length++] = (char)(*text | 0x20);
    word[length] = '\0';
}

struct header {
    size_t places[COLUMN_COUNT];
    int unit_exponent;
    int known;           /* how many of the four main columns it has */
    size_t unknown_time; /* a column, from 1, whose name only resembles "time" */
    const char *repeated;
};

static void read_header(const struct row *row, struct header *header)
{
    static const struct {
        const char *word;
        enum column column;
        int unit_exponent;
    } words[] = {
        { "time", TIME, 9 },          { "times", TIME, 9 },
        { "timesec", TIME, 9 },       { "timeseconds", TIME, 9 },
        { "timems", TIME, 6 },        { "timeus", TIME, 3 },
        { "timens", TIME, 0 },        { "op", OP, 0 },
        { "operation", OP, 0 },       { "offset", OFFSET, 0 },
        { "offsetbytes", OFFSET, 0 }, { "length", LENGTH, 0 },
        { "disk", DISK, 0 },          { "lengthbytes", LENGTH, 0 },
        { "device", DISK, 0 },        { "file", PATH, 0 },
        { "filename", PATH, 0 },      { "path", PATH, 0 },
    };

    *header = (struct header){ 0 };
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        header->places[i] = ABSENT;
    for (size_t place = 0; place < min_u64(row->count, MAX_CELLS); place++) {
        char word[32];

        simplify(row->cells[place], word);
        if (text_starts_with(word, "time") || text_starts_with(word, "start") ||
            strcmp(word, "seconds") == 0 || strcmp(word, "ts") == 0)
            header->unknown_time = place + 1;
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            enum column column = words[i].column;

            if (strcmp(word, words[i].word) != 0)
                continue;
            if (header->places[column] != ABSENT)
                header->repeated = column_names[column];
            else
                header->known += column <= LENGTH;
            header->places[column] = place;
            if (column == TIME)
                header->unit_exponent = words[i].unit_exponent;
        }
    }
}

/* The line, from 1 and without empty ones, that is most like a header, or 0. */
static int find_header(const char *head, char *separator)
{
    int found = 0, most = 1;

    for (int line = 1; *head && line <= MAX_TITLE_LINES; head = scan_next_line(head)) {
        size_t length = strcspn(head, "\r\n");

        for (const char *tried = ",;\t|"; *tried; tried++) {
            char *text = text_format("%.*s", (int)length, head);
            struct header header;
            struct row row;

            split(text, *tried, false, &row);
            read_header(&row, &header);
            free(text);
            if (header.known > most) {
                most = header.known;
                found = line;
                *separator = *tried;
            }
        }
        if (most >= 3)
            break;
        line += strspn(head, " ") < length;
    }
    return found;
}

static bool csv_recognises(const char *head)
{
    char separator;

    return find_header(head, &separator) != 0;
}

static bool check_header(const struct header *header, const struct trace_input *input,
                         struct error *err)
{
    for (enum column column = OP; column <= LENGTH; column++)
        if (header->places[column] == ABSENT)
            return trace_input_error(input, err,
                                     "the header has no column named %s; a trace needs op, offset "
                                     "and length, both in bytes, and may have time, in seconds",
                                     column_names[column]);
    if (header->repeated)
        return trace_input_error(input, err, "two columns give the %s; remove or rename one",
                                 header->repeated);
    if (header->places[TIME] == ABSENT && header->unknown_time)
        return trace_input_error(input, err,
                                 "column %zu seems to hold times, in an unknown unit; name it time "
                                 "for seconds, or time_ms, time_us or time_ns, or remove it",
                                 header->unknown_time);
    if (header->places[DISK] != ABSENT && header->places[PATH] != ABSENT)
        return trace_input_error(input, err,
                                 "the offsets could be in the disk or in the file; remove or "
                                 "rename one of those columns");
    return true;
}

static bool csv_open(void *state, struct trace_source *source, const char *head, struct error *err)
{
    struct table *table = state;
    struct trace_text line = { 0 };
    struct header header;

    for (int lines = find_header(head, &table->separator); lines > 0; lines--)
        if (!trace_input_line(&source->input, &line, err))
            return false;
    if (!line.text)
        return error_input(err, "%s ends within its header", source->input.name);
    split(line.text, table->separator, false, &table->row);
    read_header(&table->row, &header);
    memcpy(table->places, header.places, sizeof table->places);
    table->width = table->row.filled;
    table->times.unit_exponent = header.unit_exponent;
    table->times.usual_mark = table->separator == ';' ? ',' : '.';
    source->facts.has_times = header.places[TIME] != ABSENT;
    source->facts.has_disks = header.places[PATH] == ABSENT;
    return check_header(&header, &source->input, err);
}

static const char *read_op(const char *text, enum trace_op *op)
{
    static const struct {
        const char *word;
        enum trace_op op;
    } words[] = {
        { "read", TRACE_READ },    { "write", TRACE_WRITE },
        { "r", TRACE_READ },       { "w", TRACE_WRITE },
        { "flush", TRACE_FLUSH },  { "sync", TRACE_FLUSH },
        { "fsync", TRACE_FLUSH },  { "fdatasync", TRACE_FLUSH_DATA },
        { "trim", TRACE_TRIM },    { "datasync", TRACE_FLUSH_DATA },
        { "discard", TRACE_TRIM }, { "unmap", TRACE_TRIM },
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((*text | 0x20) == *words[i].word && strcasecmp(text, words[i].word) == 0) {
            *op = words[i].op;
            return NULL;
        }
    return "is not read, write, flush or trim";
}

/* Gives what is wrong with the column's cell, or NULL. */
static const char *read_cell(struct table *table, enum column column, bool is_msr,
                             struct trace_event *event)
{
    const char *text = cell(table, column);
    bool is_flush = event->op == TRACE_FLUSH || event->op == TRACE_FLUSH_DATA;

    switch (column) {
    case TIME:
        return is_msr ? cell_read_count(text, &event->time_ns)
                      : cell_read_time(text, &table->times, &event->time_ns);
    case OP:
        return read_op(text, &event->op);
    case OFFSET:
    case LENGTH:
        if (is_flush && (!*text || strcmp(text, "-") == 0))
            return NULL;
        return cell_read_count(text, column == OFFSET ? &event->offset : &event->length);
    case RESPONSE:
        return cell_read_count(text, &event->duration_ns);
    default:
        if (!*text)
            return "is missing";
        return strlen(text) < TRACE_PATH_BYTES / (is_msr ? 2 : 1) ? NULL : "is too long";
    }
}

/* A last row with no newline is usual, and one that was cut in its last cell can still be read.
 * Only the rows before it can tell the two apart. */
static bool looks_cut(const struct table *table, const struct trace_event *event)
{
    size_t last = table->row.count - 1;

    if (table->row.count < table->last_count && table->places[OP] != last)
        return true;
    if (table->places[TIME] == last)
        return event->time_ns < table->last_time;
    if (table->places[DISK] == last || table->places[PATH] == last)
        return text_starts_with(table->name, table->row.cells[last]) &&
               strcmp(table->name, table->row.cells[last]) != 0;
    if (table->places[OFFSET] == last)
        return table->bits[OFFSET] % SECTOR_BYTES == 0 && event->offset % SECTOR_BYTES != 0;
    return table->places[LENGTH] == last && table->bits[LENGTH] % SECTOR_BYTES == 0 &&
           event->length % SECTOR_BYTES != 0;
}

static void name_file(struct table *table, struct trace_event *event)
{
    const char *name = cell(table, table->places[PATH] != ABSENT ? PATH : DISK);
    char joined[TRACE_PATH_BYTES];

    if (table->places[HOST] != ABSENT) {
        stpcpy(stpcpy(stpcpy(joined, cell(table, HOST)), "_"), name);
        name = joined;
    }
    if (strcmp(name, table->name) != 0) {
        stpcpy(table->name, name);
        if (table->places[PATH] != ABSENT)
            trace_path_tidy(table->name);
        table->key = trace_key(table->name);
    }
    event->file = (struct trace_file){ table->name, table->key };
}

/* Requests that are listed as they end are a little out of order. In a table that has been sorted
 * by another column, many would seem to be due at once. */
static bool count_from_first(struct table *table, struct trace_source *source, uint64_t tick_ns,
                             struct trace_event *event, struct error *err)
{
    table->last_time = event->time_ns;
    if (source->facts.events == 0)
        table->first_time = event->time_ns;
    if (event->time_ns < table->first_time &&
        (table->first_time - event->time_ns > MAX_EARLY_MS * NS_PER_MS / tick_ns ||
         ++table->early_rows > MAX_EARLY_ROWS))
        return trace_input_error(&source->input, err,
                                 "the time is before that of the first row; sort the rows by time");
    event->time_ns = multiply_capped(counter_change(table->first_time, event->time_ns), tick_ns);
    event->duration_ns = multiply_capped(event->duration_ns, tick_ns);
    return (event->time_ns | event->duration_ns) <= INT64_MAX ||
           trace_input_error(&source->input, err, "the time is too large");
}

static bool end_at_cut(struct trace_input *input, struct trace_event *event)
{
    input->cut = true;
    event->op = TRACE_OP_COUNT;
    return true;
}

static bool table_next(void *state, struct trace_source *source, struct trace_event *event,
                       struct error *err)
{
    struct table *table = state;
    struct trace_input *input = &source->input;
    const struct row *row = &table->row;
    bool is_msr = source->facts.format == TRACE_MSR;
    struct trace_text line;

    if (!take_row(table, input, &line, err))
        return false;
    if (!line.text)
        return true;
    if (row->filled > table->width)
        return trace_input_error(
            input, err, "the row has %zu cells, and should have %zu%s", row->filled, table->width,
            table->separator == ',' ? "; a number with a comma needs quotes" : "");
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *problem =
            table->places[column] == ABSENT ? NULL : read_cell(table, column, is_msr, event);

        if (problem && line.is_open && table->places[column] + 1 >= row->count)
            return end_at_cut(input, event);
        if (problem)
            return trace_input_error(input, err, "the %s %s", column_names[column], problem);
    }
    if (line.is_open &&
        (row->is_in_quotes || (source->facts.events > 0 && looks_cut(table, event))))
        return end_at_cut(input, event);
    if (event->op == TRACE_FLUSH || event->op == TRACE_FLUSH_DATA)
        event->offset = event->length = 0;
    if (!trace_range_is_valid(event->offset, event->length))
        return trace_input_error(input, err, "the offset is too large");
    table->last_count = row->count;
    table->bits[OFFSET] |= event->offset;
    table->bits[LENGTH] |= event->length;
    name_file(table, event);
    return count_from_first(table, source, is_msr ? MSR_TICK_NS : 1, event, err);
}

static void table_close(void *state)
{
    free(((struct table *)state)->joined);
}

const struct trace_parser trace_csv_parser = {
    .format = TRACE_CSV,
    .state_bytes = sizeof(struct table),
    .recognises = csv_recognises,
    .open = csv_open,
    .next = table_next,
    .close = table_close,
};

/* Finds a row of an MSR trace among the first lines, and counts the titles before the data. */
static bool find_msr_row(const char *head, char *separator, int *titles)
{
    *titles = 0;
    for (int line = 0; *head && line < MAX_TITLE_LINES; line++, head = scan_next_line(head)) {
        size_t length = strcspn(head, "\r\n");
        bool is_title = true;

        for (const char *tried = ",;\t|"; *tried; tried++) {
            char *text = text_format("%.*s", (int)length, head);
            enum trace_op op;
            struct row row;

            split(text, *tried, false, &row);

            bool is_row = row.filled == MSR_CELLS && scan_is_digit(*row.cells[0]) &&
                          scan_is_digit(*row.cells[2]) && !read_op(row.cells[3], &op);

            is_title &= !scan_is_digit(*row.cells[0]) &&
                        (row.filled < MSR_CELLS || strcasecmp(row.cells[0], "Timestamp") == 0);
            free(text);
            *separator = *tried;
            if (is_row)
                return true;
        }
        if (strspn(head, " ") >= length)
            line--;
        else if (is_title && *titles == line)
            ++*titles;
    }
    return false;
}

static bool msr_recognises(const char *head)
{
    char separator;
    int titles;

    return find_msr_row(head, &separator, &titles);
}

static bool msr_open(void *state, struct trace_source *source, const char *head, struct error *err)
{
    static const size_t places[COLUMN_COUNT] = {
        [TIME] = 0,   [HOST] = 1,   [DISK] = 2,     [OP] = 3,
        [OFFSET] = 4, [LENGTH] = 5, [RESPONSE] = 6, [PATH] = ABSENT,
    };
    struct table *table = state;
    struct trace_text title;
    int titles;

    for (find_msr_row(head, &table->separator, &titles); titles > 0; titles--)
        if (!trace_input_line(&source->input, &title, err))
            return false;
    table->width = MSR_CELLS;
    memcpy(table->places, places, sizeof places);
    source->facts.has_disks = source->facts.has_times = source->facts.has_durations = true;
    return true;
}

const struct trace_parser trace_msr_parser = {
    .format = TRACE_MSR,
    .state_bytes = sizeof(struct table),
    .recognises = msr_recognises,
    .open = msr_open,
    .next = table_next,
    .close = table_close,
};
