#include "store/collection_recall.h"

#include "base/memory.h"
#include "xml/node.h"
#include "xml/parse.h"

struct recall {
    struct collection *absentees;
    struct names *names;
    enum document_kind kind;
};

static enum xml_verdict recall_begin(void *context, xmlNode *element, unsigned depth)
{
    struct recall *recall = context;

    if (depth == 1 && node_is(element, "Collection"))
        recall->kind = DOCUMENT_COLLECTION;
    else if (depth == 0 && node_is(element, "Profile"))
        recall->kind = DOCUMENT_PROFILE;
    else if (depth == 0 && node_is(element, "testsuites"))
        recall->kind = DOCUMENT_JUNIT;
    return (depth == 0 ? node_is(element, "Results")
                       : recall->kind == DOCUMENT_COLLECTION && recall->names)
               ? XML_KEEP
               : XML_STOP;
}

static enum xml_verdict recall_end(void *context, xmlNode *element, unsigned depth)
{
    struct recall *recall = context;
    const char *file = node_attribute(element, "File");

    if (depth == 2 && file && node_is(element, "Result"))
        *ARRAY_APPEND(recall->names->items, recall->names->count) = text_copy(file);
    else if (depth == 2 && file)
        collection_add_absentee(recall->absentees, file, node_text(element),
                                node_is(element, "Unreadable"));
    return depth <= 1 ? XML_STOP : XML_DISCARD;
}

enum document_kind collection_recall(struct xml_source *source, struct collection *absentees,
                                     struct names *names)
{
    struct recall recall = { absentees, names, DOCUMENT_OTHER };
    struct error ignored;

    if (xml_source_fill(source, 1, &ignored))
        xmlFreeDoc(xml_parse_next(
            source, &(struct xml_filter){ &recall, recall_begin, recall_end, .drop_blanks = true },
            &ignored));
    return recall.kind;
}
