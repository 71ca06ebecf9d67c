/* What is kept of a result, for a stylesheet's declaration. */
#include <libxml/parser.h>

#include "report/needs.h"
#include "support/test.h"

#define OURS "<System><Tool><ResultSchema/></Tool></System>"
#define RUN(content) "<TimeSpan>" content "</TimeSpan>"
#define NEEDS(content) "<needs xmlns='urn:diskspd:needs'>" content "</needs>"

static const struct {
    const char *declaration, *result, *kept;
} cases[] = {
    { "", OURS RUN("<A><B/></A>") "<C/>", OURS RUN("<A><B/></A>") "<C/>" },
    { NEEDS(RUN("<A/>")), OURS RUN("<A><B/></A><New/>") "<C/>", OURS RUN("<A><B/></A>") },
    { NEEDS(RUN("<A children='none'/><others/>")), RUN("<A x='1'><B/></A><C><B/></C>"),
      RUN("<A x=\"1\"/><C><B/></C>") },
    { NEEDS(RUN("<A attributes='x zz'/>")), RUN("<A x='1' z='2' zz='3'/>"),
      RUN("<A x=\"1\" zz=\"3\"/>") },
    { NEEDS(RUN("<M measures='ios p99.9'/>")),
      RUN("<M Name='ios'/><M Name='p99'/><M/><M Name='a.b.p99.9'/><M Name='ios.max'/>"),
      RUN("<M Name=\"ios\"/><M Name=\"a.b.p99.9\"/>") },
    { NEEDS("<TimeSpan if='$windows'/>"), RUN("<A/>"), RUN("<A/>") },
    { NEEDS("<TimeSpan if='$windows'/>"), OURS RUN("<A/>"), OURS },
    { NEEDS("<TimeSpan if='$run = 2'/><TimeSpan children='none'/>"), RUN("<A/>") RUN("<B/>"),
      "<TimeSpan/>" RUN("<B/>") },
    { NEEDS("<TimeSpan if-content='not(A = $previous/A)'/>"),
      RUN("<A>1</A>") RUN("<A>1</A>") RUN("<A>2</A>"), RUN("<A>1</A>") RUN("<A>2</A>") },
};

static bool read_declaration(const char *declaration, struct need **need, struct error *err)
{
    const char *text = test_format("<stylesheet><output/>%s</stylesheet>", declaration);
    xmlDoc *sheet = xmlReadDoc(BAD_CAST text, "a.xsl", NULL, 0);
    bool done = need_read(sheet, need, err);

    xmlFreeDoc(sheet);
    return done;
}

static bool print_kept(void *context, xmlDoc *document, struct error *err)
{
    (void)err;
    xmlNodeDump(context, document, xmlDocGetRootElement(document), 0, 0);
    xmlFreeDoc(document);
    return true;
}

TEST_EACH(only_what_is_declared_is_kept, cases)
{
    const char *text = test_format("<Results>%s</Results>", cases[_i].result);
    xmlBuffer *kept = xmlBufferCreate();
    struct xml_source source;
    struct need *need;
    struct error err;

    ck_assert(read_declaration(cases[_i].declaration, &need, &err));
    ck_assert(xml_source_from_bytes("r.xml", text, strlen(text), &source, &err));
    ck_assert(report_read_input(&source, need, print_kept, kept, &err));
    ck_assert_str_eq((const char *)xmlBufferContent(kept),
                     test_format("<Results>%s</Results>", cases[_i].kept));
    xmlBufferFree(kept);
    xml_source_free(&source);
    need_free(need);
}

TEST(a_misspelt_attribute_is_refused)
{
    struct need *need;
    struct error err;

    ck_assert(!read_declaration(NEEDS(RUN("<A child='none'/>")), &need, &err));
    ck_assert_str_eq(err.text, "a.xsl:1: <A> of the needs has a bad attribute, child");
}
