#include "xml/results.h"

#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "xml/node.h"

/* A wrapper may be called Results too, so such an element is a result only once it shows one of
 * a result's parts, or ends without having held another. */
struct finder {
    const struct xml_source *source;
    const struct xml_filter *filter;
    struct error *err;
    unsigned long line; /* of the element that has just begun */
    uint64_t begin_offset;

    xmlNode *candidate; /* the innermost open Results element, unless it has held another */
    unsigned candidate_depth;
    unsigned long candidate_line;
    uint64_t candidate_offset;
    bool inside; /* the candidate is a result */

    char *first_root;
    size_t count;
    bool stopped;
    bool refused;
};

static bool is_part_of_result(const xmlNode *element)
{
    return node_is(element, "System") || node_is(element, "Profile") ||
           node_is(element, "TimeSpan") || node_is(element, "Experiment");
}

static enum xml_verdict refuse(struct finder *finder, const char *cause)
{
    error_note(finder->err, STATUS_BAD_INPUT, "%s:%lu: %s", finder->source->name,
               finder->candidate_line, cause);
    finder->refused = true;
    return XML_STOP;
}

static enum xml_verdict pass_begin(struct finder *finder, xmlNode *element, unsigned depth)
{
    const struct xml_filter *filter = finder->filter;

    if (filter->line)
        *filter->line = depth ? finder->line : finder->candidate_line;
    if (filter->begin_offset)
        *filter->begin_offset = depth ? finder->begin_offset : finder->candidate_offset;

    enum xml_verdict verdict = filter->begin(filter->context, element, depth);

    finder->stopped = verdict == XML_STOP;
    return verdict;
}

static bool enter_result(struct finder *finder)
{
    if (finder->candidate->ns) {
        refuse(finder, "this is not a result: <Results> is in a namespace (xmlns)");
        return false;
    }
    finder->inside = true;
    finder->count++;
    return pass_begin(finder, finder->candidate, 0) != XML_STOP;
}

static enum xml_verdict on_inner(void *context, const char *name)
{
    if (strcmp(name, "Results") != 0)
        return XML_KEEP;
    return refuse(context, "this result is cut short, and another begins inside it; give each a "
                           "file of its own");
}

static enum xml_verdict on_begin(void *context, xmlNode *element, unsigned depth)
{
    struct finder *finder = context;

    if (!finder->first_root)
        finder->first_root = text_copy((const char *)element->name);
    if (!finder->inside && finder->candidate && element->parent == finder->candidate &&
        is_part_of_result(element) && !enter_result(finder))
        return XML_STOP;
    if (finder->inside)
        return on_inner(finder, (const char *)element->name) == XML_STOP
                   ? XML_STOP
                   : pass_begin(finder, element, depth - finder->candidate_depth);
    if (node_is(element, "Results")) {
        finder->candidate = element;
        finder->candidate_depth = depth;
        finder->candidate_line = finder->line;
        finder->candidate_offset = finder->begin_offset;
    }
    return XML_KEEP;
}

static enum xml_verdict on_end(void *context, xmlNode *element, unsigned depth)
{
    struct finder *finder = context;

    if (!finder->inside && element != finder->candidate)
        return XML_DISCARD;
    if (!finder->inside && !enter_result(finder))
        return XML_STOP;

    enum xml_verdict verdict =
        finder->filter->end(finder->filter->context, element, depth - finder->candidate_depth);

    finder->stopped = verdict == XML_STOP;
    if (finder->stopped || element != finder->candidate)
        return verdict;
    finder->inside = false;
    finder->candidate = NULL;
    return XML_DISCARD;
}

/* A fault with finished runs behind it is damage, and going on would lose them. */
static bool ends_at_fault(struct xml_source *source)
{
    static const char *const signs[] = { "</TimeSpan", "</Results", "<Results", NULL };
    struct error ignored;
    size_t found = 0;

    source->copy = NULL;
    return !source->unreadable && xml_skip_to(source, signs, &found, &ignored) && !signs[found];
}

/* A page or a text, where the parser's complaint would send the user the wrong way. */
static bool refuse_other_report(const struct xml_source *source, struct error *err)
{
    const char *start = source->text + strspn(source->text, " \t\r\n");
    bool is_page = strncasecmp(start, "<!DOCTYPE html", 14) == 0;
    bool is_text = *start && *start != '<' && !source->input && !strstr(start, "<Results");

    return (is_page || is_text) &&
           !error_input(err,
                        "%s is not an XML result. No other report can be read back: keep a run "
                        "with --out FILE.xml",
                        source->name);
}

static enum xml_results_end read_documents(struct xml_source *source, struct finder *finder)
{
    const struct xml_filter filter = { .context = finder,
                                       .begin = on_begin,
                                       .end = on_end,
                                       .skipped = on_inner,
                                       .drop_blanks = finder->filter->drop_blanks,
                                       .line = &finder->line,
                                       .begin_offset = &finder->begin_offset,
                                       .end_offset = finder->filter->end_offset };

    do {
        xmlDoc *document = xml_parse_next(source, &filter, finder->err);

        if (!document)
            return finder->inside && ends_at_fault(source) ? XML_RESULTS_CUT : XML_RESULTS_REFUSED;
        xmlFreeDoc(document);
        if (finder->refused || (!finder->stopped && !xml_skip_to_result(source, finder->err)))
            return XML_RESULTS_REFUSED;
    } while (!finder->stopped && source->at < source->bytes);
    if (finder->count > 0)
        return XML_RESULTS_READ;
    error_note(finder->err, STATUS_BAD_INPUT, "%s is not a result: it holds <%s>, not <Results>",
               source->name, finder->first_root);
    return XML_RESULTS_REFUSED;
}

enum xml_results_end xml_read_results(struct xml_source *source, const struct xml_filter *filter,
                                      struct error *err)
{
    struct finder finder = { .source = source, .filter = filter, .err = err };

    if (!xml_source_fill(source, 1, err) || refuse_other_report(source, err))
        return XML_RESULTS_REFUSED;

    enum xml_results_end end = read_documents(source, &finder);

    free(finder.first_root);
    return end;
}
