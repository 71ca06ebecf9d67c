/* The Outcome element: a run's measurements without rounding, histograms included. It is stored in
 * every Summary, and is also what one host sends to another. docs/results.md describes it. Nothing
 * here keeps state. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "outcome/members.h"
#include "outcome/outcome.h"
#include "xml/node.h"
#include "xml/writer.h"

enum codec_detail {
    CODEC_STORED, /* the targets; their series have neither minima nor sums of squares */
    CODEC_WHOLE,  /* also those, and the threads */
};

/* The outcome's end, error text, back end, fallback and steady state are left to the Summary around
 * the element. The machine's counters are not part of it. */
void codec_write(struct xml_writer *writer, const struct outcome *outcome,
                 enum codec_detail detail);

/* Fills an outcome that has no targets or threads yet. It needs freeing even after a failure. The
 * error says what is wrong; the caller adds where the run is. */
bool codec_read(const xmlNode *element, struct outcome *outcome, struct error *err);

/* Sets those members of `object` for which any element has an attribute. */
bool codec_read_members(const xmlNode *element, const struct member *table, void *object,
                        struct error *err);

/* Appends a target with the members that an element gives. Fails past the limit on targets. */
bool codec_add_target(const xmlNode *element, struct outcome *outcome, struct error *err);
