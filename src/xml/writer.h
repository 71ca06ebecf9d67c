/* Writes XML with one element per line and two spaces per level. Text is cleaned and escaped, so
 * any string may be passed. Write errors stay in the FILE, for the caller's ferror or fclose. A
 * writer owns no memory, and is used by one thread. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

enum { XML_WRITER_LEVELS = 32 };

/* Start one as { .out = file }, with .indent for a fragment that belongs inside other elements. */
struct xml_writer {
    FILE *out;
    unsigned indent;
    bool raw_controls; /* leave what would steer a terminal as it is, in text that none will see */
    unsigned depth;
    const char *names[XML_WRITER_LEVELS];
    bool in_tag;
    bool has_text;
};

/* The name must stay valid until the element is closed. */
void xml_open(struct xml_writer *writer, const char *name);

/* Only straight after xml_open or another attribute. */
PRINTF_LIKE(3)
void xml_attribute(struct xml_writer *writer, const char *name, const char *format, ...);

/* The same for a text as it is. Writes nothing if that is NULL. */
void xml_attribute_if(struct xml_writer *writer, const char *name, const char *text);

/* The same for an open strbuf in which a space stands before each item. Closes and frees that. */
void xml_attribute_list(struct xml_writer *writer, const char *name, struct strbuf *list);

/* May be called repeatedly. An element holds text or children, not both. */
PRINTF_LIKE(2) void xml_text(struct xml_writer *writer, const char *format, ...);

/* Ends the innermost element and its line. One with no content is written as <Name/>. */
void xml_close(struct xml_writer *writer);

/* xml_open, xml_text and xml_close in one. */
PRINTF_LIKE(3)
void xml_element(struct xml_writer *writer, const char *name, const char *format, ...);

/* Inserts whole lines that another writer made, indented to this level. */
void xml_lines(struct xml_writer *writer, const char *lines);

/* A copy, not escaped, with U+FFFD for each byte that is not UTF-8 or that XML forbids. */
char *xml_clean_text(const char *text);
