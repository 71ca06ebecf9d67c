#include "e2e/trees.h"

#include <stdlib.h>

#include "target/path.h"

const char *tree_target(const char *path, const char *sets, const char *steps, const char *elements)
{
    return test_format("<Target><Path>%s</Path>%s<FileSets>%s</FileSets><Scenarios><Scenario "
                       "Name='work'>%s</Scenario></Scenarios></Target>\n",
                       path, elements, sets, steps);
}

const char *tree_span(const char *targets)
{
    return test_format("<TimeSpan>%s<Targets>%s</Targets></TimeSpan>\n",
                       strstr(targets, "<Passes>") ? "<Warmup>0</Warmup>" : BRIEF_SPAN, targets);
}

void tree_profile(const char *file, const char *sets, const char *steps, const char *elements)
{
    write_profile(file, tree_span(tree_target("*1", sets, steps, elements)));
    shell_ok("mkdir -p d");
}

void tree_leave_box(void)
{
    tree_profile("read.xml", BOX, READ_BOX, ONE_PASS);
    shell_ok("diskspd -X read.xml d --set RemoveAfter=false");
}

const char *tree_file(const char *set_path, unsigned index)
{
    const char *path = shell_ok("find %s -name '*-%08x' -printf %%p", set_path, index).out;

    if (!*path)
        test_fail("%s has no file number %u", set_path, index);
    return path;
}

const char *tree_leaf_of(const char *set_path, unsigned index)
{
    return test_keep(path_parent(tree_file(set_path, index)));
}

const char *found(const char *arguments)
{
    return shell_ok("find %s | LC_ALL=C sort", arguments).out;
}

int count_found(const char *arguments)
{
    return (int)strtol(shell_ok("find %s | wc -l", arguments).out, NULL, 10);
}

const char *snapshot(const char *path)
{
    return test_format("%s%s", found(test_format("%s -printf '%%p %%y %%s %%m %%C@\\n'", path)),
                       found(test_format("%s -type f -exec cksum {} +", path)));
}
