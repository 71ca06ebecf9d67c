#include "xml/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/notice.h"
#include "xml/utf8.h"

enum { LONGEST_CHARACTER_BYTES = 4, ENCODING_NAME_BYTES = 41 };

static bool starts_with(const struct xml_source *source, const char *prefix, size_t bytes)
{
    return source->bytes >= bytes && memcmp(source->text, prefix, bytes) == 0;
}

/* By its mark, or by the zero byte that an ASCII first character has in it. */
static const char *utf16_flavour(const struct xml_source *source)
{
    const char *text = source->text;

    if (source->bytes < 2)
        return NULL;
    if (starts_with(source, "\xff\xfe", 2) || (text[0] && !text[1]))
        return "UTF-16LE";
    if (starts_with(source, "\xfe\xff", 2) || (!text[0] && text[1]))
        return "UTF-16BE";
    return NULL;
}

/* A file that was cut, by us or by a crash, may end in part of a character. */
static bool is_utf8(const struct xml_source *source)
{
    for (size_t at = 0; at < source->bytes;) {
        uint32_t code;
        size_t length = utf8_decode(source->text + at, &code);

        if (!length)
            return source->bytes - at < LONGEST_CHARACTER_BYTES && !strchr(source->text + at, '>');
        at += length;
    }
    return true;
}

/* False also when the declaration names Unicode, which by now is known to be untrue. */
static bool declared_encoding(const char *text, char name[ENCODING_NAME_BYTES])
{
    text += strspn(text, " \t\r\n");
    if (strncmp(text, "<?xml", 5) != 0)
        return false;

    const char *word = memmem(text, strcspn(text, ">"), "encoding", 8);
    if (!word || sscanf(word, "encoding = %*1[\"']%40[-A-Za-z0-9._]", name) != 1)
        return false;
    return strncasecmp(name, "utf", 3) != 0 && strncasecmp(name, "ucs", 3) != 0 &&
           strcasecmp(name, "unicode") != 0;
}

static size_t count_lines(const char *text, const char *end)
{
    size_t lines = 1;

    for (; text < end; text++)
        lines += *text == '\n';
    return lines;
}

static bool convert(struct xml_source *source, const char *encoding, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_input(err, "%s: the encoding %s is not known here; save the file as UTF-8",
                           source->name, encoding);

    size_t in_left = source->bytes;
    size_t out_left = 3 * source->bytes;
    char *text = memory_zeroed(out_left + 1, 1);
    char *in = source->text;
    char *out = text;
    bool ok = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == EINVAL;

    iconv_close(converter);
    free(source->text);
    source->text = text;
    source->bytes = (size_t)(out - text);
    return ok || error_input(err, "%s:%zu: this is not valid %s text; save the file as UTF-8",
                             source->name, count_lines(text, out), encoding);
}

static bool decode(struct xml_source *source, struct error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    char declared[ENCODING_NAME_BYTES];
    const char *encoding = utf16_flavour(source);

    if (!encoding && !starts_with(source, mark, 3) && !is_utf8(source)) {
        source->guessed_encoding = !declared_encoding(source->text, declared);
        encoding = source->guessed_encoding ? "WINDOWS-1252" : declared;
    }
    if (encoding && !convert(source, encoding, err)) {
        xml_source_free(source);
        return false;
    }
    if (starts_with(source, mark, 3)) {
        source->bytes -= 3;
        memmove(source->text, source->text + 3, source->bytes + 1);
    }
    return true;
}

/* Reads one byte past the limit, to learn whether the file ends there. */
static bool read_up_to(int fd, size_t limit_bytes, size_t expected_bytes, struct xml_source *source,
                       struct error *err)
{
    size_t capacity = min_u64(max_u64(expected_bytes, 64 * KIB), limit_bytes) + 1;

    for (ssize_t got = 1; got != 0 && source->bytes <= limit_bytes;) {
        if (source->bytes == capacity)
            capacity = min_u64(2 * capacity, limit_bytes + 1);
        source->text = memory_resize(source->text, capacity + 1, 1);
        got = read(fd, source->text + source->bytes, capacity - source->bytes);
        if (got < 0 && errno != EINTR)
            return error_input(err, "cannot read %s: %s", source->name, strerror(errno));
        source->bytes += got > 0 ? (size_t)got : 0;
        source->text[source->bytes] = '\0';
        /* No text has these, and a device would otherwise be read up to the limit. */
        if (starts_with(source, "\0\0\0\0", 4))
            return error_input(err, "%s is not an XML file", source->name);
    }
    source->cut = source->bytes > limit_bytes;
    return true;
}

static bool refuse_size(const char *name, struct error *err)
{
    return error_input(err, "%s is over the limit of %s for a result", name,
                       units_size(XML_RESULT_LIMIT_BYTES).text);
}

static bool read_file(const char *path, bool whole, struct xml_source *source, struct error *err)
{
    bool from_stdin = strcmp(path, "-") == 0;
    int fd = from_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    size_t limit_bytes = whole ? XML_RESULT_LIMIT_BYTES : XML_PROFILE_LIMIT_BYTES;
    struct stat status;

    *source = (struct xml_source){ 0 };
    if (fd < 0)
        return error_input(err, "cannot open %s: %s", path, strerror(errno));
    source->name = text_copy(from_stdin ? "standard input" : path);

    size_t bytes = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    bool ok = bytes <= XML_RESULT_LIMIT_BYTES || !whole
                  ? read_up_to(fd, limit_bytes, bytes, source, err)
                  : refuse_size(source->name, err);
    if (ok && whole && source->cut)
        ok = refuse_size(source->name, err);
    if (!from_stdin)
        close(fd);
    if (!ok)
        xml_source_free(source);
    return ok && decode(source, err);
}

/* A page or a text, where the parser's complaint would send the user the wrong way. */
static bool is_other_report(const struct xml_source *source)
{
    const char *start = source->text + strspn(source->text, " \t\r\n");

    return *start && (*start != '<' || strncasecmp(start, "<!DOCTYPE html", 14) == 0) &&
           !strstr(start, "<Results");
}

bool xml_source_read_result(const char *path, struct xml_source *source, struct error *err)
{
    if (!read_file(path, true, source, err))
        return false;
    if (is_other_report(source)) {
        error_record(err, STATUS_BAD_INPUT,
                     "%s is not an XML result. No other report can be read back: keep a run with "
                     "--out FILE.xml",
                     source->name);
        xml_source_free(source);
        return false;
    }
    if (source->guessed_encoding)
        notice_warning("%s: " XML_GUESSED_ENCODING, source->name);
    return true;
}

bool xml_source_read_head(const char *path, struct xml_source *source, struct error *err)
{
    return read_file(path, false, source, err);
}

bool xml_source_from_bytes(const char *name, const void *bytes, size_t count,
                           struct xml_source *source, struct error *err)
{
    *source = (struct xml_source){ .name = text_copy(name), .bytes = count };
    source->text = memory_zeroed(count + 1, 1);
    if (count)
        memcpy(source->text, bytes, count);
    return decode(source, err);
}

void xml_source_free(struct xml_source *source)
{
    free(source->name);
    free(source->text);
    *source = (struct xml_source){ 0 };
}
