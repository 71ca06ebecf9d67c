#include <libxml/tree.h>
#include <stdlib.h>

#include "base/memory.h"
#include "support/xpath.h"
#include "xml/parse.h"
#include "xml/resources.h"
#include "xml/writer.h"

static struct error err;

static xmlDoc *parse_bytes(const char *bytes, size_t count, const struct xml_filter *filter)
{
    struct xml_source source;

    if (!xml_source_from_bytes("f.xml", bytes, count, &source, &err))
        return NULL;

    xmlDoc *document = xml_parse(&source, filter, &err);
    xml_source_free(&source);
    return document ? test_keep(document) : NULL;
}

static xmlDoc *parse(const char *text, const struct xml_filter *filter)
{
    return parse_bytes(text, strlen(text), filter);
}

static const char *content(xmlDoc *document)
{
    if (!document)
        test_fail("%s", err.text);
    return test_keep(xmlNodeGetContent(xmlDocGetRootElement(document)));
}

#define BYTES(text)                                                                                \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* Each holds the one letter é. */
static const struct {
    const char *bytes;
    size_t count;
} spellings[] = {
    BYTES("<a>\xc3\xa9</a>"),
    BYTES("\xef\xbb\xbf<?xml version='1.0' encoding='utf-16'?><a>\xc3\xa9</a>"),
    BYTES("<?xml version='1.0' encoding='windows-1252'?><a>\xc3\xa9</a>"),
    BYTES("<?xml version='1.0' encoding='utf-8'?><a>\xe9</a>"),
    BYTES("<?xml version=\"1.0\" encoding = \"IBM850\"?><a>\x82</a>"),
    BYTES("<a>\xe9</a>"),
    BYTES("<Results>\xc3\xa9</Results>\xe9\r\n"),
    BYTES("\xef\xbb\xbf<Results>\xc3\xa9</Results>\xe9"
          "chec\r\n"),
    BYTES("\xff\xfe<\0a\0>\0\xe9\0<\0/\0a\0>\0"),
    BYTES("<\0a\0>\0\xe9\0<\0/\0a\0>\0"),
    BYTES("\xfe\xff\0<\0a\0>\0\xe9\0<\0/\0a\0>"),
    BYTES("\0<\0a\0>\0\xe9\0<\0/\0a\0>"),
    BYTES("\r\n\r\n<?xml version='1.0'?>\r\n<!-- c --><a><![CDATA[\xc3\xa9]]><!-- c --></a>\r\n"),
    BYTES("Error <3>\n<Results>&#233;</Results>\nError & <more\n"),
};

TEST_EACH(every_encoding_gives_the_same_text, spellings)
{
    ck_assert_str_eq(content(parse_bytes(spellings[_i].bytes, spellings[_i].count, NULL)), "é");
}

static const struct {
    const char *text, *message;
} faults[] = {
    { "", "f.xml:1: the file is empty" },
    { "\n[global]", "f.xml:2: this is not XML" },
    { "<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "DOCTYPE" },
    { "<!DOCTYPE a SYSTEM 'a.dtd'><a/>", "DOCTYPE" },
    { "\n\n<a>\n</b>", "f.xml:4: the XML is not well formed" },
    { "note\n<Results>\n<a>", "f.xml:3: " },
    { "<a>x & y</a>", "&amp;" },
    { "<a/><b/>", "not well formed" },
    { "<a>\n\x81</a>", "f.xml:2: this is not valid WINDOWS-1252" },
    { "<?xml version='1.0' encoding='klingon'?><a>\xe9</a>", "klingon" },
};

TEST_EACH(fault_is_placed, faults)
{
    ck_assert_ptr_null(parse(faults[_i].text, NULL));
    ck_assert_int_eq(err.status, STATUS_BAD_INPUT);
    assert_contains(err.text, faults[_i].message);
}

static const char *nested(int levels)
{
    return levels ? test_format("<a>%s</a>", nested(levels - 1)) : "x";
}

TEST(nesting_and_attributes_are_limited)
{
    char *attributes = NULL;

    ck_assert_str_eq(content(parse(nested(64), NULL)), "x");
    ck_assert_ptr_null(parse(nested(65), NULL));
    assert_contains(err.text, "limit of 64");
    for (int i = 0; i < 257; i++)
        text_append(&attributes, " a%d='>'", i);
    ck_assert_ptr_null(parse(test_format("<a%s/>", (char *)test_keep(attributes)), NULL));
    assert_contains(err.text, "limit of 256");
}

/* Some releases of libxml2 would take many minutes to reach the end of such a tag. */
TEST_CASES(a_tag_with_a_million_attributes_is_refused, 2)
{
    struct strbuf tag;

    strbuf_open(&tag);
    fputs("<a", tag.stream);
    for (int i = 0; i < 1000000; i++)
        fprintf(tag.stream, " %sa%d='u'", _i ? "xmlns:" : "", i);
    fputs("/>", tag.stream);
    strbuf_close(&tag);
    ck_assert_ptr_null(parse(test_keep(tag.text), NULL));
    assert_contains(err.text, "f.xml:1: an element has more attributes than the limit of 256");
}

static enum xml_verdict skip_b(void *context, xmlNode *element, unsigned depth)
{
    (void)context, (void)depth;
    return element->name[0] == 'b' ? XML_DISCARD : XML_KEEP;
}

static enum xml_verdict note_end(void *seen, xmlNode *element, unsigned depth)
{
    text_append(seen, "%s%u ", (const char *)element->name, depth);
    return element->name[0] == 'z' ? XML_STOP : XML_KEEP;
}

TEST(filter_skips_and_stops)
{
    char *seen = NULL;
    struct xml_filter filter = { &seen, skip_b, note_end, .drop_blanks = true };

    ck_assert_str_eq(
        content(parse("<r> <a>1</a> <b>2<a>3</a></b> <a> <c> </c> </a> <z>4</z><broken", &filter)),
        "1 4");
    ck_assert_pstr_eq(test_keep(seen), "a1 c2 a1 z1 ");
}

TEST(offset_marks_the_last_whole_element_of_a_cut_file)
{
    const char *whole = test_format("x\n<Results>%20000s<a>é</a>", "");
    char *seen = NULL;
    uint64_t offset = 0;
    struct xml_filter filter = { &seen, .end = note_end, .end_offset = &offset };

    ck_assert_ptr_null(parse(test_format("%s\n<c>\xc3", whole), &filter));
    ck_assert_pstr_eq(test_keep(seen), "a1 ");
    ck_assert_uint_eq(offset, strlen(whole));
}

TEST(writer_indents_escapes_and_cleans)
{
    struct xml_writer writer = { .out = fopen("w.xml", "w") };

    xml_open(&writer, "a");
    xml_attribute(&writer, "n", "%s", "\"<\t");
    xml_open(&writer, "empty");
    xml_close(&writer);
    xml_element(&writer, "b", "%s", "é&<>\"\n\x01\xff");
    xml_lines(&writer, "<c>\n  <d/>\n</c>\n");
    xml_close(&writer);
    fclose(writer.out);
    ck_assert_str_eq(read_text("w.xml"),
                     "<a n=\"&quot;&lt;&#9;\">\n  <empty/>\n"
                     "  <b>é&amp;&lt;&gt;\"&#10;\ufffd\ufffd</b>\n  <c>\n    <d/>\n  </c>\n</a>\n");
    ck_assert_str_eq(test_keep(xml_clean_text("\xc0\x80|\xed\xa0\x80|\U0001F600")),
                     "\ufffd\ufffd|\ufffd\ufffd\ufffd|\U0001F600");
}

TEST(schema_with_embedded_includes_finds_the_fault)
{
    xmlNode *where;

    ck_assert(!xml_validate(parse("<Profile><Nonsense/></Profile>", NULL), "schema/results.xsd",
                            &where, &err));
    ck_assert_int_eq(err.status, STATUS_BAD_INPUT);
    ck_assert_str_eq((const char *)where->name, "Nonsense");
}
