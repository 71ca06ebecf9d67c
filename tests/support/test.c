#include "support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/runner.h"

__attribute__((format(printf, 1, 0))) _Noreturn static void end_test(const char *format,
                                                                     va_list args)
{
    vsnprintf(test_verdict->text, sizeof test_verdict->text, format, args);
    fflush(NULL);
    _exit(test_verdict->skipped ? EXIT_SUCCESS : EXIT_FAILURE);
}

void test_skip(const char *format, ...)
{
    va_list args;

    test_verdict->skipped = true;
    va_start(args, format);
    end_test(format, args);
}

void test_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    end_test(format, args);
}

void skip_unless_root(void)
{
    if (geteuid() != 0)
        test_skip("needs root");
}

void *test_keep(void *allocation)
{
    static void **kept;
    static size_t count;

    *ARRAY_APPEND(kept, count) = allocation;
    return allocation;
}

char *test_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);

    va_end(args);
    return test_keep(text);
}

const char *source_path(const char *relative)
{
    return test_format("%s/%s", SOURCE_ROOT, relative);
}

const char *build_path(const char *relative)
{
    return test_format("%s/%s", BUILD_ROOT, relative);
}

const char *scratch_path(const char *relative)
{
    return test_format("%s/%s", test_scratch, relative);
}

void write_bytes(const char *path, const void *bytes, size_t count)
{
    FILE *file = fopen(path, "we");

    if (!file || fwrite(bytes, 1, count, file) != count || fclose(file) != 0)
        test_fail("cannot write %s: %s", path, strerror(errno));
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *read_bytes(const char *path, size_t *count)
{
    FILE *file = fopen(path, "re");
    char *bytes = NULL;
    size_t used = 0;

    if (!file)
        test_fail("cannot open %s: %s", path, strerror(errno));
    for (size_t room = 4096;; room *= 2) {
        bytes = memory_resize(bytes, room, 1);
        used += fread(bytes + used, 1, room - used, file);
        if (used < room)
            break;
    }
    if (ferror(file))
        test_fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    bytes[used] = '\0';
    if (count)
        *count = used;
    return test_keep(bytes);
}

char *read_text(const char *path)
{
    return read_bytes(path, NULL);
}

void expect_part(const char *text, const char *part, bool present)
{
    if (!text || (strstr(text, part) != NULL) != present)
        test_fail("%s \"%s\" in:\n%.4000s", present ? "no" : "unwanted", part,
                  text ? text : "(null)");
}

void expect_between(const char *name, double value, double low, double high)
{
    if (!(value >= low && value <= high))
        test_fail("%s is %.12g, outside %.12g to %.12g", name, value, low, high);
}

void sleep_ms(unsigned ms)
{
    clock_sleep_until(clock_now_ns() + ms * NS_PER_MS);
}

void test_pause(uint64_t began_ns, const char *condition)
{
    if (clock_now_ns() - began_ns > 30 * NS_PER_S)
        test_fail("gave up waiting until %s", condition);
    sleep_ms(5);
}
