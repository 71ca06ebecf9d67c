#include "store/warnings.h"

#include "base/notice.h"
#include "xml/writer.h"

static void write_warning(void *context, const char *text)
{
    struct xml_writer *writer = context;

    if (writer->depth == 0)
        xml_open(writer, "Warnings");
    xml_element(writer, "Warning", "%s", text);
}

void warnings_write(FILE *out)
{
    struct xml_writer writer = { .out = out, .indent = 1 };

    notice_each_warning(write_warning, &writer);
    if (writer.depth > 0)
        xml_close(&writer);
}
