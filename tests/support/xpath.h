/* Questions about XML text. Text that is not well formed fails the test. Expressions take printf
 * arguments. */
#pragma once
#include "support/test.h"

/* As XPath's number(), but a result that is absent or no number fails the test. */
#define xpath_number(xml, ...) (mark_point(), query_number((xml), test_format(__VA_ARGS__)))

/* As XPath's string(): "" when nothing matches. */
#define xpath_text(xml, ...) (mark_point(), query_text((xml), test_format(__VA_ARGS__)))

/* The number of nodes that match. */
#define xpath_count(xml, ...) (int)xpath_number((xml), "count(%s)", test_format(__VA_ARGS__))

/* A metric of the first run in a result, such as "read.p99". */
#define xpath_metric(xml, name)                                                                    \
    xpath_number((xml), "/Results/TimeSpan[1]/Summary/Metric[@Name='%s']/@Value", (name))

/* `schema` is relative to the source root: "schema/results.xsd". */
#define assert_valid(xml, schema) (mark_point(), expect_valid((xml), (schema)))

double query_number(const char *xml, const char *expression);
const char *query_text(const char *xml, const char *expression);
void expect_valid(const char *xml, const char *schema);
