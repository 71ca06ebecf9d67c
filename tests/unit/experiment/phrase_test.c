/* Figures are rounded twice: in C for sentences and tables, and in XSLT for charts. A page must not
 * show one figure in a table and another in the chart beside it. */
#include <stdio.h>
#include <stdlib.h>

#include "experiment/phrase.h"
#include "support/shell.h"
#include "support/test.h"

static const struct {
    double value;
    int digits;
    const char *text;
} figures[] = {
    { 4.25, 2, "4.3" },       { 0.125, 2, "0.13" }, { 12.25, 3, "12.3" },  { 2.5, 1, "3" },
    { 65050, 3, "65,100" },   { 9.996, 3, "10" },   { 999.5, 3, "1,000" }, { 0.0031, 3, "0.0031" },
    { 1234.5, 9, "1,234.5" }, { 0, 3, "0" },        { 1.235, 3, "1.24" },  { 1.2349999, 3, "1.23" },
};

TEST_EACH(figures_keep_so_many_digits, figures)
{
    ck_assert_str_eq(phrase_rounded(figures[_i].value, figures[_i].digits).text, figures[_i].text);
}

TEST(a_margin_is_rounded_like_any_figure)
{
    const struct estimate estimate = { .count = 2, .value = 10000, .low = 9575, .high = 10425 };

    ck_assert_str_eq(phrase_margin(&estimate).text, "±4.3%");
}

static const char sheet[] =
    "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'"
    " xmlns:f='urn:diskspd:format'><include href='lib/format.xsl'/><output method='text'/>"
    "<template match='/'><for-each select='all/figure'>"
    "<value-of select=\"concat(@value, ' ', f:significant(@value * 1, @digits), '&#10;')\"/>"
    "</for-each></template></stylesheet>";

/* Every tie of 1, 2 or 3 digits, from hundredths to millions. */
TEST_CASES(c_and_xslt_round_every_tie_up, 3)
{
    int digits = _i + 1, first = (int)pow(10, _i);
    FILE *input = fopen("figures.xml", "w"), *from_c = fopen("c.txt", "w");

    fputs("<all>", input);
    for (int power = -2; power <= 6; power++)
        for (int kept = first; kept < 10 * first; kept++) {
            double unit = pow(10, power) / first;
            char value[32];

            snprintf(value, sizeof value, "%.5f", (kept + 0.5) * unit);
            fprintf(input, "<figure value='%s' digits='%d'/>", value, digits);

            struct units_text shown = phrase_rounded(strtod(value, NULL), digits);

            ck_assert_str_eq(shown.text, phrase_rounded((kept + 1) * unit, digits).text);
            fprintf(from_c, "%s %s\n", value, shown.text);
        }
    fputs("</all>", input);
    fclose(input);
    fclose(from_c);
    write_text("round.xsl", sheet);
    ck_assert_str_eq(shell_ok("ln -s \"$SOURCE_ROOT/xslt/lib\" . && xsltproc round.xsl figures.xml"
                              " > xslt.txt && { diff c.txt xslt.txt | head -n 20; }")
                         .out,
                     "");
}
