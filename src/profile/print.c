#include "profile/print.h"

#include "base/strbuf.h"
#include "xml/writer.h"

static void print_node(struct xml_writer *writer, const struct node *node, unsigned omitted)
{
    const struct field *field = &fields[node->id];
    struct value_text buffer;
    const char *value = node_value(node, &buffer);

    if (field->traits & omitted)
        return;
    if (field->traits & ATTRIBUTE) {
        xml_attribute(writer, field->name, "%s", value);
        return;
    }
    xml_open(writer, field->name);
    FOR_EACH_FIELD (id, node->id)
        FOR_EACH_NODE (child, node, id)
            print_node(writer, child, omitted);
    if (*value)
        xml_text(writer, "%s", value);
    xml_close(writer);
}

char *print_document(const struct node *root, unsigned omitted)
{
    struct strbuf printed;

    strbuf_open(&printed);
    /* The text with parts omitted is hashed, and a hash must not depend on how it is shown. */
    print_node(&(struct xml_writer){ .out = printed.stream, .raw_controls = omitted != 0 }, root,
               omitted);
    strbuf_close(&printed);
    return printed.text;
}
