#include "e2e/safety.h"

#include "support/xpath.h"

const char *const backend_flags[3] = { "-Su -o4 --set Backend=io_uring",
                                       "-Su -o4 --set Backend=libaio",
                                       "-Su -o1 --set Backend=sync" };

void write_precious(const char *path)
{
    shell_ok("seq 200000 | head -c 1048576 > '%s'", path);
}

const char *checksum(const char *path)
{
    return shell_ok("cksum < '%s'", path).out;
}

struct ran expect_refusal(const char *arguments, const char *reason, const char *kept)
{
    const char *before = checksum(kept);
    struct ran ran = shell_expect(1, "diskspd %s", arguments);

    assert_contains(ran.err, reason);
    ck_assert_str_eq(checksum(kept), before);
    return ran;
}

const char *span_xml(const char *span_elements, const char *path, const char *target_elements)
{
    return test_format("<TimeSpan>%s<Targets><Target><Path>%s</Path><BlockSize>4K</BlockSize>%s"
                       "</Target></Targets></TimeSpan>\n",
                       span_elements, path, target_elements);
}

void write_profile(const char *path, const char *spans)
{
    write_text(path, test_format("<Profile><TimeSpans>\n%s</TimeSpans></Profile>\n", spans));
}

const char *read_saved(const char *path)
{
    for (;;) {
        const char *text = read_text(path);

        if (strcmp(text, read_text(path)) == 0)
            return text;
    }
}

const char *last_end(const char *xml)
{
    return xpath_text(xml, "/Results/TimeSpan[last()]/Summary/@End");
}

const char *diskspd_as_nobody(void)
{
    skip_unless_root();
    skip_unless_installed("setpriv");
    /* The build folder may be closed to other users. */
    shell_ok("cp \"$(command -v diskspd)\" . && chmod 777 . diskspd");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups ./diskspd";
}
