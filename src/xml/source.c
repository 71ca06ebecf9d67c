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

#define PIECE_BYTES MIB
#define UTF8_MARK "\xef\xbb\xbf"

enum { LONGEST_CHARACTER_BYTES = 4, ENCODING_NAME_BYTES = 41 };

struct xml_input {
    int fd;
    bool owns_fd;
    off_t offset; /* of the next read; negative to read at the descriptor's own */
    char *raw;    /* read but not decoded, NUL-terminated */
    size_t raw_bytes;
    bool ended;

    bool marked_utf8;
    char declared[ENCODING_NAME_BYTES]; /* empty if the file names no encoding that can be true */
    const char *encoding;               /* of the converter; NULL before the first piece */
    iconv_t converter;
    uint64_t lines;
};

/* By its mark, or by the zero byte that an ASCII first character has in it. */
static const char *utf16_flavour(const char *raw, size_t bytes)
{
    if (bytes < 2)
        return NULL;
    if (memcmp(raw, "\xff\xfe", 2) == 0 || (raw[0] && !raw[1]))
        return "UTF-16LE";
    if (memcmp(raw, "\xfe\xff", 2) == 0 || (!raw[0] && raw[1]))
        return "UTF-16BE";
    return NULL;
}

/* For text that turns out not to be UTF-8, so false also if the declaration names Unicode. */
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

static size_t count_lines(const char *text, size_t bytes)
{
    size_t lines = 0;

    for (size_t i = 0; i < bytes; i++)
        lines += text[i] == '\n';
    return lines;
}

static bool choose_encoding(struct xml_source *source, const char *encoding, struct error *err)
{
    struct xml_input *input = source->input;
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1)
        return error_input(err, "%s: the encoding %s is not known here; save the file as UTF-8",
                           source->name, encoding);
    if (input->encoding)
        iconv_close(input->converter);
    input->converter = converter;
    input->encoding = encoding;
    source->converted |= strcmp(encoding, "UTF-8") != 0;
    return true;
}

static bool examine_start(struct xml_source *source, struct error *err)
{
    struct xml_input *input = source->input;
    const char *utf16 = utf16_flavour(input->raw, input->raw_bytes);

    if (utf16)
        return choose_encoding(source, utf16, err);
    /* No text has a zero byte, though a crash can leave some at the end of a result. */
    if (strlen(input->raw) < input->raw_bytes && !strstr(input->raw, "<Results") &&
        !strstr(input->raw, "<Profile"))
        return error_input(err, "%s is not an XML file", source->name);
    input->marked_utf8 = strncmp(input->raw, UTF8_MARK, 3) == 0;
    if (!declared_encoding(input->raw, input->declared))
        input->declared[0] = '\0';
    return choose_encoding(source, "UTF-8", err);
}

/* Of the start that is plain ASCII, in whole words. Most results are nothing else, and iconv would
 * take longer over them than the parser does. */
static size_t ascii_length(const char *text, size_t bytes)
{
    size_t at = 0;

    for (uint64_t word; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

/* Moves what was read to the end of the window, but for a character that is not whole yet. */
static bool decode(struct xml_source *source, struct error *err)
{
    struct xml_input *input = source->input;
    size_t in_left = input->raw_bytes;
    size_t out_left = 3 * in_left;

    /* As UTF-16 it would be valid text, and be skipped like any message between results. */
    if (strncmp(input->encoding, "UTF-16", 6) == 0 && memmem(input->raw, in_left, "Results", 7))
        return error_input(
            err, "%s begins in UTF-16, and holds a result in UTF-8; save all of it in one encoding",
            source->name);
    source->text = memory_resize(source->text, source->bytes + out_left + 1, 1);

    char *in = input->raw;
    char *fresh = source->text + source->bytes;
    size_t plain = strcmp(input->encoding, "UTF-8") == 0 ? ascii_length(in, in_left) : 0;
    char *out = mempcpy(fresh, in, plain);

    in += plain;
    in_left -= plain;

    bool valid =
        iconv(input->converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == EINVAL;

    /* Windows programs mislabel their files, so text is UTF-8 until it proves not to be. Stray
     * bytes after a mark, or at the very end, prove nothing, and are left to the parser. */
    if (!valid && strcmp(input->encoding, "UTF-8") == 0) {
        const char *other = input->declared[0] ? input->declared : "WINDOWS-1252";

        if (!input->marked_utf8 && (in_left >= LONGEST_CHARACTER_BYTES || strchr(in, '>'))) {
            source->guessed_encoding = !input->declared[0];
            return choose_encoding(source, other, err) && decode(source, err);
        }
        if (input->marked_utf8 || input->ended) {
            out = mempcpy(out, in, in_left);
            in += in_left;
        }
        valid = true;
    }
    *out = '\0';
    input->raw_bytes -= (size_t)(in - input->raw);
    memmove(input->raw, in, input->raw_bytes + 1);
    if (source->passed_bytes + source->bytes == 0 && strncmp(fresh, UTF8_MARK, 3) == 0) {
        out -= 3;
        memmove(fresh, fresh + 3, (size_t)(out - fresh) + 1);
        source->converted = true;
    }
    input->lines += count_lines(fresh, (size_t)(out - fresh));
    source->bytes += (size_t)(out - fresh);
    if (!valid)
        return error_input(err, "%s:%ju: this is not valid %s text; save the file as UTF-8",
                           source->name, (uintmax_t)input->lines + 1, input->encoding);
    return !source->copy || source->copy(source->copy_context, fresh, (size_t)(out - fresh), err);
}

/* Reads until `bytes` wait to be decoded, or the file ends. */
static bool read_raw(struct xml_source *source, size_t bytes, struct error *err)
{
    struct xml_input *input = source->input;

    input->raw = memory_resize(input->raw, bytes + 1, 1);
    while (!input->ended && input->raw_bytes < bytes) {
        char *end = input->raw + input->raw_bytes;
        ssize_t got = input->offset < 0
                          ? read(input->fd, end, bytes - input->raw_bytes)
                          : pread(input->fd, end, bytes - input->raw_bytes, input->offset);

        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_input(err, "cannot read %s: %s", source->name, strerror(errno));
        input->ended = got == 0;
        input->raw_bytes += (size_t)got;
        input->offset += input->offset < 0 ? 0 : got;
    }
    input->raw[input->raw_bytes] = '\0';
    return true;
}

static void close_input(struct xml_source *source)
{
    struct xml_input *input = source->input;

    if (!input)
        return;
    if (input->owns_fd)
        close(input->fd);
    if (input->encoding)
        iconv_close(input->converter);
    free(input->raw);
    free(input);
    source->input = NULL;
}

bool xml_source_fill(struct xml_source *source, size_t count, struct error *err)
{
    while (source->input && source->bytes - source->at < count) {
        size_t old = source->at - min_u64(source->at, XML_SOURCE_HISTORY_BYTES);

        source->passed_bytes += old;
        source->bytes -= old;
        source->at -= old;
        memmove(source->text, source->text + old, source->bytes + 1);
        if (!read_raw(source, PIECE_BYTES, err) ||
            (!source->input->encoding && !examine_start(source, err)) || !decode(source, err))
            return false;
        if (source->input->ended)
            close_input(source);
    }
    return true;
}

static void start(const char *name, struct xml_input input, struct xml_source *source)
{
    *source = (struct xml_source){ .name = text_copy(name),
                                   .text = text_copy(""),
                                   .input = memory_copy(&input, 1, sizeof input) };
}

void xml_source_from_fd(const char *name, int fd, struct xml_source *source)
{
    start(name, (struct xml_input){ .fd = fd }, source);
}

bool xml_source_open(const char *path, struct xml_source *source, struct error *err)
{
    bool from_stdin = strcmp(path, "-") == 0;
    int fd = from_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;

    *source = (struct xml_source){ 0 };
    if (fd < 0)
        return error_input(err, "cannot open %s: %s", path, strerror(errno));
    start(from_stdin ? "standard input" : path,
          (struct xml_input){ .fd = fd, .owns_fd = !from_stdin, .offset = -1 }, source);
    /* A device may never end, or never answer. */
    if (from_stdin || fstat(fd, &status) != 0 || isatty(fd) ||
        !(S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
        return true;
    xml_source_free(source);
    return error_input(err, "%s is not an XML file, but a device", path);
}

/* Leaves a source whose window is all of its text, or none. */
static bool decode_once(struct xml_source *source, struct error *err)
{
    source->input->ended = true;
    if (!examine_start(source, err) || !decode(source, err)) {
        xml_source_free(source);
        return false;
    }
    close_input(source);
    return true;
}

bool xml_source_read_head(const char *path, struct xml_source *source, struct error *err)
{
    if (!xml_source_open(path, source, err))
        return false;
    /* One byte past the limit tells whether the file ends there. */
    if (!read_raw(source, XML_PROFILE_LIMIT_BYTES + 1, err)) {
        xml_source_free(source);
        return false;
    }
    source->cut = source->input->raw_bytes > XML_PROFILE_LIMIT_BYTES;
    return decode_once(source, err);
}

bool xml_source_from_bytes(const char *name, const void *bytes, size_t count,
                           struct xml_source *source, struct error *err)
{
    char *raw = memory_zeroed(count + 1, 1);

    if (count)
        memcpy(raw, bytes, count);
    start(name, (struct xml_input){ .raw = raw, .raw_bytes = count }, source);
    return decode_once(source, err);
}

void xml_source_free(struct xml_source *source)
{
    close_input(source);
    free(source->name);
    free(source->text);
    *source = (struct xml_source){ 0 };
}
