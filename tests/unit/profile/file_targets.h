/* For the tests of file sets and scenarios. */
#pragma once
#include "unit/profile/authoring.h"

#define SET(name, attributes) "<FileSet Name='" name "' " attributes "/>"
#define SCENARIO(name, steps) "<Scenario Name='" name "'>" steps "</Scenario>"
#define FILES(sets, scenarios) "<FileSets>" sets "</FileSets><Scenarios>" scenarios "</Scenarios>"
#define FILE_TARGET(name, sets, scenarios) TARGET(name, IS(Path, "dir") FILES(sets, scenarios))

#define BOX SET("box", "Count='100' Existing='50' Size='4K..64K'")
#define DELIVER SCENARIO("deliver", "<Create Set='box'/><Write/><Flush/><Write Bytes='1K'/>")
#define FETCH SCENARIO("fetch", "<Open Set='box'/><Read/><Close/>")
#define LOOK SCENARIO("look", "<Stat Set='box'/>")
#define MAIL FILE_TARGET("mail", BOX, DELIVER FETCH LOOK)

/* One time span, day. */
#define DAY(settings, targets) PROFILE(SPANS(SPAN("day", settings, targets)))

/* A target whose sets are on line 2, and whose scenarios start on line 3. */
static inline struct loaded load_files(const char *sets, const char *scenarios,
                                       const char *arguments)
{
    return load_xml(test_format(DAY("", FILE_TARGET("mail", "\n%s", "\n%s")), sets, scenarios),
                    arguments);
}

static inline const struct files_spec *files_of(struct loaded loaded)
{
    return &accepted(loaded)->spans[0].targets[0].files;
}
