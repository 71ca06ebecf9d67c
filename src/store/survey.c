#include "store/survey.h"

#include <inttypes.h>

#include "survey/account.h"
#include "xml/writer.h"

static void write_number(struct xml_writer *writer, const char *name, double value)
{
    xml_attribute(writer, name, "%.*f", units_decimals(value, 4, 0), value);
}

static void write_figure(struct xml_writer *writer, enum figure_id id, const struct figure *figure)
{
    xml_open(writer, "Figure");
    xml_attribute_if(writer, "Name", figure_name(id));
    if (id == FIGURE_DEPTH)
        xml_attribute(writer, "Value", "%.0f", figure->value);
    else
        write_number(writer, "Value", figure->value);
    xml_attribute_if(writer, "Text", account_figure(id, figure).text);
    xml_attribute_if(writer, "Limit",
                     figure->capped      ? "cap"
                     : figure->cpu_bound ? "cpu"
                     : figure->cached    ? "cache"
                     : figure->rising    ? "queue"
                                         : NULL);
    if (figure->first > 0)
        write_number(writer, "First", figure->first);
    if (figure->fall_seconds > 0)
        xml_attribute(writer, "FallSeconds", "%.2f", figure->fall_seconds);
    xml_attribute_if(writer, "Invalid", figure->invalid ? "true" : NULL);
    xml_close(writer);
}

void survey_write(FILE *out, const struct survey *survey, bool finished)
{
    struct xml_writer writer = { .out = out, .indent = 1 };
    struct account account = account_of(survey, finished);

    xml_open(&writer, "Survey");
    xml_attribute_if(&writer, "Path", survey->path);
    xml_attribute_if(&writer, "Storage", survey->storage);
    if (survey->range_bytes)
        xml_attribute(&writer, "Bytes", "%" PRIu64, survey->range_bytes);
    xml_attribute_if(&writer, "Finished", finished ? "true" : "false");
    xml_attribute_if(&writer, "Trust", check_status_name(account.trust));
    xml_element(&writer, "Headline", "%s", account.headline);
    xml_element(&writer, "Advice", "%s", account.advice);
    for (enum figure_id id = 0; id < FIGURE_COUNT; id++)
        if (account.figures[id].measured)
            write_figure(&writer, id, &account.figures[id]);
    for (const struct statement *statement = account.statements;
         statement < account.statements + account.statement_count; statement++) {
        xml_open(&writer, "Statement");
        xml_attribute_if(&writer, "Topic", topic_name(statement->topic));
        xml_attribute_if(&writer, "Id", statement->id);
        xml_text(&writer, "%s", statement->text);
        xml_close(&writer);
    }
    xml_close(&writer);
    account_free(&account);
}
