#include "metric/metric.h"

#include "support/test.h"

static const struct {
    const char *text, *target, *operation, *metric;
    bool service;
} names[] = {
    { "p99.9", "", "", "p99.9", false },
    { "service.p99.99", "", "", "p99.99", true },
    { "trim.iops", "", "trim", "iops", false },
    { "log.iops", "log", "", "iops", false },
    { "p99.p99", "p99", "", "p99", false },
    { "myservice.service.max", "myservice", "", "max", true },
    { "commit.commit.mean", "commit", "commit", "mean", false },
    { "mail.deliver.service.p50", "mail", "deliver", "p50", true },
};

TEST_EACH(a_name_comes_apart, names)
{
    struct metric_name name;

    ck_assert(metric_name_parse(names[_i].text, &name));
    ck_assert_str_eq(name.target, names[_i].target);
    ck_assert_str_eq(name.operation, names[_i].operation);
    ck_assert_str_eq(name.def->name, names[_i].metric);
    ck_assert(name.service == names[_i].service);
}

static const char *const malformed[] = {
    "", "p98", "xiops", ".iops", "a..iops", "a.iops.", "service.iops", "a.b.c.iops", "a.b.c.d.mean",
};

TEST_EACH(anything_else_is_no_name, malformed)
{
    struct metric_name name;

    ck_assert(!metric_name_parse(malformed[_i], &name));
}

TEST(rows_refer_to_rows)
{
    for (const struct metric_def *def = metric_defs; def->name; def++) {
        ck_assert_ptr_eq(metric_def_of(def->name), def);
        ck_assert(def->basis ? metric_def_of(def->basis) != NULL : def->merge != MERGE_LOSSES);
        ck_assert(!def->at_end || metric_def_of(def->at_end)->basis);
        ck_assert(!(def->traits & METRIC_LATENCY) || def->scope == SCOPE_OPERATION);
    }
}

/* The first column of the table under "Metrics". */
TEST(the_manual_lists_exactly_these_metrics)
{
    char *section = strstr(read_text(source_path("docs/method.md")), "\n## Metrics\n");
    char *listed = test_format("%s", " ");

    ck_assert_ptr_nonnull(section);
    *strstr(section + 1, "\n#") = '\0';
    for (enum operation op = 0; op < OP_COUNT; op++)
        assert_contains(section, test_format("`%s`", operations[op].name));
    for (char *line; (line = strsep(&section, "\n"));) {
        if (strncmp(line, "| `", 3) != 0)
            continue;
        *strchr(line + 1, '|') = '\0';
        for (char *word; (word = strsep(&line, "|`, "));) {
            if (!*word)
                continue;
            ck_assert_msg(metric_def_of(word), "there is no metric %s", word);
            listed = test_format("%s%s ", listed, word);
        }
    }
    for (const struct metric_def *def = metric_defs; def->name; def++)
        assert_contains(listed, test_format(" %s ", def->name));
}
