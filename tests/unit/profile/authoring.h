/* For the tests of Defaults, Variants, Extends and Count, whose expected value is most often the
 * same profile written out by hand. */
#pragma once
#include "unit/profile/loading.h"

#define PROFILE(inside) "<Profile>" inside "</Profile>"
#define SPANS(inside) "<TimeSpans>" inside "</TimeSpans>"
#define SPAN(name, settings, targets)                                                              \
    "<TimeSpan Name='" name "'>" settings "<Targets>" targets "</Targets></TimeSpan>"
#define TARGET(name, inside) "<Target Name='" name "'>" inside "</Target>"
#define IS(element, value) "<" #element ">" value "</" #element ">"

/* `flat` is loaded without arguments. */
static inline void expect_flat(struct loaded loaded, const char *flat)
{
    const struct profile *profile = accepted(loaded);

    write_text("flat.xml", flat);

    const struct profile *expected = accepted(load_line("-Xflat.xml"));
    if (strcmp(profile->text, expected->text) != 0)
        test_fail("%s\ninstead of\n%.1500s", profile->text, expected->text);
    ck_assert_uint_eq(profile->hash, expected->hash);
}
