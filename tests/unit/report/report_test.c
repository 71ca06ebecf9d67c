/* Choosing a format, reading a stored result as people keep it, and failing clearly. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "profile/fields.h"
#include "report/report.h"
#include "support/shell.h"

#define WINDOWS "tests/fixtures/windows-result.xml"

static const struct {
    const char *path, *format;
} paths[] = {
    { "r.xml", "xml" },     { "R.HTML", "html" },       { "a.b/r.txt", "text" },
    { "r.md", "markdown" }, { "r.junit.xml", "junit" }, { "r.csv", "csv" },
    { "r.pdf", NULL },      { "r.json/r", NULL },       { "html", NULL },
};

TEST_EACH(extension_names_the_format, paths)
{
    enum report_format format;
    bool known = report_format_by_path(paths[_i].path, &format);

    ck_assert_pstr_eq(known ? report_formats[format].name : NULL, paths[_i].format);
}

TEST(formats_are_those_that_a_profile_can_name)
{
    for (int format = 0; format < REPORT_FORMAT_COUNT; format++)
        ck_assert_pstr_eq(fields[F_RESULT_FORMAT].choices[format], report_formats[format].name);
    ck_assert_ptr_null(fields[F_RESULT_FORMAT].choices[REPORT_FORMAT_COUNT]);
}

TEST(every_stylesheet_is_a_format_and_the_manual_lists_it)
{
    const char *manual = read_text(source_path("docs/reports.md"));
    const char *sheets = shell_ok("cd \"$SOURCE_ROOT/xslt\" && ls *.xsl").out;
    size_t bytes = 0;

    for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
        const struct report_format_desc *row = &report_formats[format];
        const char *sheet = format == REPORT_XML ? "" : test_format("%s.xsl\n", row->name);

        assert_contains(sheets, sheet);
        bytes += strlen(sheet);
        assert_contains(manual, test_format("\n| `%s` | `.", row->name));
        for (size_t i = 0; i < COUNT_OF(row->extensions) && row->extensions[i]; i++)
            assert_contains(manual, test_format("`%s`", row->extensions[i]));
    }
    ck_assert_uint_eq(strlen(sheets), bytes);
}

static bool report_from_file(const char *path, const struct report_sink *sink, struct error *err)
{
    int fd = open(path, O_RDONLY);
    bool done = report_from_fd(fd, path, sink, err);

    close(fd);
    return done;
}

static const char *rendered(const char *path, enum report_format format)
{
    struct report_sink sink = { format, fopen("out", "w"), "out", NULL, false };
    struct error err;

    ck_assert_ptr_nonnull(sink.stream);
    ck_assert_msg(report_from_file(path, &sink, &err), "%s", err.text);
    fclose(sink.stream);
    return read_text("out");
}

TEST_CASES(binary_and_xsltproc_give_the_same_bytes, REPORT_FORMAT_COUNT)
{
    enum report_format format = (enum report_format)_i;
    const char *name = report_formats[format].name;
    const char *expected =
        format == REPORT_XML
            ? shell_ok("head -c -1 \"$SOURCE_ROOT/" WINDOWS "\"").out
            : shell_ok("cd \"$SOURCE_ROOT\" && xsltproc xslt/%s.xsl " WINDOWS, name).out;

    assert_contains(expected, format == REPORT_SERIES ? ",total,0,1,1900.00," : "a.dat");
    ck_assert(strcmp(rendered(source_path(WINDOWS), format), expected) == 0);
}

static const char *const keepers[] = {
    "{ echo 'WARNING: a < b'; cat; echo 'Error generating I/O requests'; }",
    "sed 's/$/\\r/' | iconv -t UTF-16",
    "tr -d '\\n' | sed 's/> *</></g'",
};

TEST_EACH(stored_result_reads_the_same_however_it_was_kept, keepers)
{
    shell_ok("cat \"$SOURCE_ROOT/" WINDOWS "\" | %s >kept.xml", keepers[_i]);

    ck_assert(strcmp(rendered("kept.xml", REPORT_TEXT),
                     rendered(source_path(WINDOWS), REPORT_TEXT)) == 0);
}

static const struct {
    const char *text, *cause;
} refused[] = {
    { "<Profile/>", "not a result" },
    { "<Results>\n<System>\n</Results>", "the result:3:" },
    { "<!DOCTYPE Results [<!ENTITY e 'x'>]><Results>&e;</Results>", "the result:1:" },
    { "", "the result" },
};

TEST_EACH(what_is_not_a_result_is_refused_before_any_output, refused)
{
    struct report_sink sink = { REPORT_HTML, tmpfile(), "out", NULL, false };
    struct error err;

    ck_assert(!report_from_memory(refused[_i].text, strlen(refused[_i].text), &sink, &err));
    ck_assert_int_eq(err.status, STATUS_BAD_INPUT);
    assert_contains(err.text, refused[_i].cause);
    ck_assert_int_eq(ftell(sink.stream), 0);
    fclose(sink.stream);
}

static const char *const damages[] = {
    "s/>[0-9.]\\+</>many</g",   "s/>[0-9.]\\+</>-1</g",
    "s/>[0-9.]\\+</>0</g",      "s/>[0-9.]\\+</>1e300</g; s/=\"[0-9.]\\+\"/=\"1e300\"/g",
    "/<System>/,/<.Profile>/d", "2,/<.Results>/{/<.Results>/!d}",
};

TEST_EACH(result_with_absurd_content_still_renders, damages)
{
    shell_ok("sed '%s' \"$SOURCE_ROOT/" WINDOWS "\" >odd.xml", damages[_i]);

    for (int format = 0; format < REPORT_FORMAT_COUNT; format++)
        assert_between(strlen(rendered("odd.xml", (enum report_format)format)), 0, 100 * KIB);
}

TEST(full_disk_is_an_error_that_names_the_file)
{
    struct report_sink sink = { REPORT_SUMMARY, fopen("/dev/full", "w"), "r.txt", NULL, false };
    struct error err;

    ck_assert_ptr_nonnull(sink.stream);
    ck_assert(!report_from_file(source_path(WINDOWS), &sink, &err));
    ck_assert_int_eq(err.status, STATUS_FAILED);
    assert_contains(err.text, "cannot write r.txt: No space left");
    fclose(sink.stream);
}

TEST(descriptor_is_read_from_its_start_and_left_as_it_was)
{
    int fd = open(source_path(WINDOWS), O_RDONLY);
    struct report_sink sink = { REPORT_SUMMARY, fopen("out", "w"), "out", NULL, false };
    struct error err;

    ck_assert_int_eq(lseek(fd, 100, SEEK_SET), 100);
    ck_assert(report_from_fd(fd, "stored", &sink, &err));
    assert_contains(read_text("out"),
                    "2,000 IOPS and 1.95 GiB/s, mean latency 1.50 ms, p99 4.10 ms.\n");
    ck_assert_int_eq(lseek(fd, 0, SEEK_CUR), 100);
    fclose(sink.stream);
    close(fd);
}
