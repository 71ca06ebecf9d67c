#include "host/power_source.h"

#include "base/memory.h"

/* In the order of the bits. */
static const struct {
    const char *name, *words;
} known[] = {
    { "command", "the command of --power-meter, which leaves out whatever is not on its meter" },
    { "acpi", "the machine's ACPI meter, which leaves out storage with a power supply of its own" },
    { "rapl", "RAPL, which covers processors and memory, and leaves out the drives, the fans and "
              "the rest of the machine" },
    { "rapl-processor", "RAPL, which here covers only the processors, and leaves out memory, the "
                        "drives, the fans and the rest of the machine" },
};

char *power_source_names(uint32_t sources)
{
    char *text = text_copy("");

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (sources & 1U << i)
            text_append(&text, "%s%s", *text ? "+" : "", known[i].name);
    return text;
}

char *power_source_words(uint32_t sources)
{
    char *text = text_copy("");

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (sources & 1U << i)
            text_append(&text, "%s%s", *text ? "; and on other hosts by " : "", known[i].words);
    return text;
}
