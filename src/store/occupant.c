#include "store/occupant.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/report_format.h"

/* Holds "BYTES HASH". */
#define MARK_NAME "user.diskspd.report"

enum { WINDOW_BYTES = 64 * 1024, MARK_BYTES = 48, LAST_LINES_BYTES = 256 };

/* The reports of several results, where they differ from those of one. */
#define MADE_FROM "\nReported by diskspd from "
static const struct report_shape of_several[] = {
    { "^<AllResults>\n<Results>", "</AllResults>\n*$", .once = "</AllResults>" },
    { "^<Results Count=\"[0-9]+\">\n  <Collection ", "</Stored>\n</Results>\n$",
      .once = "<Collection " },
    { "^\\{\"format\": 1, \"count\": ", "]}\n$", .once = "{\"format\": 1, " },
    { "^(Incomplete: |Failed: |Inconclusive: |Passed: |[0-9,]+ result|## Storage benchmark)",
      MADE_FROM "[0-9,]+ results?\\.\n$", .once = MADE_FROM },
};

/* Nothing but rows, of which the window may cut the first or the last. */
#define LOG_ROWS "([0-9]+, [0-9]+, [012], [0-9]+, ([0-9]+, )?0\n)+"

/* Gives the bytes read, and ends them with a NUL. */
static size_t read_window(int fd, uint64_t offset, char window[WINDOW_BYTES + 1])
{
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, window, WINDOW_BYTES, (off_t)offset));
    size_t bytes = got < 0 ? 0 : (size_t)got;

    window[bytes] = '\0';
    return bytes;
}

/* How often the text occurs in the file, up to `most`. */
static unsigned count_in(int fd, const char *text, unsigned most)
{
    char window[WINDOW_BYTES + 1];
    size_t length = strlen(text);
    unsigned count = 0;
    uint64_t offset = 0;

    for (size_t bytes; count < most && (bytes = read_window(fd, offset, window)) >= length;) {
        const char *found = memmem(window, bytes, text, length);

        count += found != NULL;
        offset += found ? (size_t)(found - window) + length : bytes - length + 1;
    }
    return count;
}

static bool matches(const char *pattern, const char *text)
{
    regex_t expression;

    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        memory_exhausted();

    bool found = regexec(&expression, text, 0, NULL, 0) == 0;

    regfree(&expression);
    return found;
}

/* The mark that a file of its first `bytes` would have. */
static void make_mark(int fd, uint64_t bytes, char mark[MARK_BYTES])
{
    char window[WINDOW_BYTES + 1];
    uint64_t hash = 0;
    uint64_t done = 0;

    for (size_t got; done < bytes && (got = read_window(fd, done, window)) > 0; done += got)
        hash = XXH3_64bits_withSeed(window, min_u64(got, bytes - done), hash);
    snprintf(mark, MARK_BYTES, "%" PRIu64 " %016" PRIx64, bytes, hash);
}

/* How many of the file's first bytes its mark vouches for. */
static uint64_t marked_bytes(int fd)
{
    char stored[MARK_BYTES] = "";
    char found[MARK_BYTES];

    if (fgetxattr(fd, MARK_NAME, stored, sizeof stored - 1) <= 0)
        return 0;

    uint64_t bytes = strtoull(stored, NULL, 10);

    make_mark(fd, bytes, found);
    return strcmp(stored, found) == 0 ? bytes : 0;
}

static bool is_xml_result(const char *head)
{
    return strncmp(head, REPORT_XML_START, strlen(REPORT_XML_START)) == 0;
}

void occupant_mark(int fd)
{
    char head[WINDOW_BYTES + 1];
    char mark[MARK_BYTES];
    struct stat file;

    /* An XML result tells for itself, and grows as its batch goes on. */
    if (read_window(fd, 0, head) == 0 || is_xml_result(head) || fstat(fd, &file) != 0)
        return;
    make_mark(fd, (uint64_t)file.st_size, mark);
    fsetxattr(fd, MARK_NAME, mark, strlen(mark), 0);
}

/* Scripts add a report's rows to a table without its header. The first row then comes again, as far
 * as the name of its target, or in a series the start of its interval. */
static bool has_added_rows(int fd, const char *head)
{
    const char *row = strchr(head, '\n');
    const char *key = strstr(head, REPORT_SERIES_START) == head ? ",start," : ",target,";
    const char *column = strstr(head, key);
    const char *end = row;

    if (strncmp(head, REPORT_CSV_START, strlen(REPORT_CSV_START)) != 0 || !row || !column)
        return false;
    for (const char *at = head; end && at < column + strlen(key); at++)
        end = *at == ',' ? strchr(end + 1, ',') : end;

    char *start = end ? text_format("%.*s", (int)(end + 1 - row), row) : NULL;
    bool repeats = start && count_in(fd, start, 2) == 2;

    free(start);
    return repeats;
}

static bool has_shape(int fd, const char *head, const char *tail, const struct report_shape *shape)
{
    return shape->head && matches(shape->head, head) && matches(shape->tail, tail) &&
           (shape->once ? count_in(fd, shape->once, 2) == 1 : !matches(shape->seam, head));
}

/* Other programs write such rows too, so they tell only where no file can have a mark. */
static bool is_unmarked_log(int fd, const char *path, const char *head, const char *tail)
{
    return fgetxattr(fd, MARK_NAME, NULL, 0) < 0 && errno == ENOTSUP &&
           matches("_(bw|iops|c?lat)(\\.[0-9]+)?\\.log$", path) &&
           matches("^" LOG_ROWS "[0-9, ]*$", head) &&
           matches("^[0-9, ]*\n"
                   "(" LOG_ROWS ")?$",
                   tail);
}

static enum occupant identify(int fd, const char *path, uint64_t bytes)
{
    char head[WINDOW_BYTES + 1];
    char tail[WINDOW_BYTES + 1];
    size_t head_bytes = read_window(fd, 0, head);
    size_t tail_bytes = read_window(fd, bytes - min_u64(bytes, WINDOW_BYTES), tail);
    size_t last_bytes = min_u64(tail_bytes, LAST_LINES_BYTES);
    const char *last = tail + tail_bytes - last_bytes;
    uint64_t marked = marked_bytes(fd);

    if (is_xml_result(head) &&
        (memmem(last, last_bytes, UNFINISHED_MARK, strlen(UNFINISHED_MARK)) ||
         count_in(fd, "</Results>", 1) == 0))
        return OCCUPANT_UNFINISHED;
    if (marked > 0)
        return marked == bytes ? OCCUPANT_REPORT : OCCUPANT_FOREIGN;
    if (strlen(head) < head_bytes || strlen(tail) < tail_bytes || has_added_rows(fd, head))
        return OCCUPANT_FOREIGN;
    /* A file without a mark may be a copy, a redirected standard output, or an earlier release's.
     */
    for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++)
        if (has_shape(fd, head, tail, &report_formats[format].shape))
            return OCCUPANT_REPORT;
    for (size_t i = 0; i < COUNT_OF(of_several); i++)
        if (has_shape(fd, head, tail, &of_several[i]))
            return OCCUPANT_REPORT;
    return is_unmarked_log(fd, path, head, tail) ? OCCUPANT_REPORT : OCCUPANT_FOREIGN;
}

enum occupant occupant_of(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return OCCUPANT_NONE;

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return OCCUPANT_FOREIGN;

    enum occupant occupant = identify(fd, path, (uint64_t)file.st_size);

    close(fd);
    return occupant;
}

/* By its bytes, since a result that is too damaged for store/stored.h may still hold runs that the
 * user wants. */
bool occupant_has_finished_run(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool has_run =
        count_in(fd, " End=\"complete\"", 1) > 0 || count_in(fd, " Provisional=\"true\"", 1) > 0;

    close(fd);
    return has_run;
}
