/* The build names a library that is too old, and the manual and the package agree with it. */
#include "support/shell.h"

static const struct {
    const char *module, *too_old, *least, *package, *in_manual;
} libraries[] = {
    { "liburing", "2.0", "2.1", "liburing-dev", "liburing" },
    { "hwloc", "2.1.0", "2.4", "libhwloc-dev", "hwloc" },
    { "libxxhash", "0.7.3", "0.8.0", "libxxhash-dev", "xxHash" },
    { "libxml-2.0", "2.9.4", "2.9.10", "libxml2-dev", "libxml2" },
    { "libxslt", "1.1.29", "1.1.34", "libxslt1-dev", "libexslt" },
    { "blkid", "2.31.1", "2.34", "libblkid-dev", "libmount" },
    { "mount", "2.31.1", "2.34", "libmount-dev", "libmount" },
};

static struct ran check_with(const char *module, const char *version)
{
    write_text(test_format("%s.pc", module),
               test_format("Name: x\nDescription: x\nVersion: %s\n", version));
    return shell("PKG_CONFIG_PATH=. CC=cc PKG_CONFIG=pkg-config "
                 "sh \"$SOURCE_ROOT/packaging/check-libraries.sh\" %s",
                 module);
}

TEST_EACH(the_least_version_is_checked_and_stated, libraries)
{
    const char *module = libraries[_i].module;
    const char *least = libraries[_i].least;

    expect_status(check_with(module, least), 0);
    assert_contains(expect_status(check_with(module, libraries[_i].too_old), 1).err,
                    test_format("%s %s. The build needs %s", module, libraries[_i].too_old, least));
    assert_contains(read_text(source_path("packaging/debian/control")),
                    test_format("%s (>= %s)", libraries[_i].package, least));
    assert_contains(read_text(source_path("docs/install.md")),
                    test_format("%s | %s", libraries[_i].in_manual, least));
}
