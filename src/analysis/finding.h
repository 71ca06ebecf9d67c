/* What one check concludes: a status and the sentences that explain it. Pure. */
#pragma once

#include "base/error.h"
#include "base/units.h"

/* From best to worst. */
enum check_status { CHECK_OK, CHECK_NOT_CHECKED, CHECK_SUSPECT, CHECK_INVALID };

/* "ok", "not-checked", "suspect" or "invalid". */
const char *check_status_name(enum check_status status);

struct finding {
    enum check_status status;
    char *text; /* owned; NULL if the rule does not concern this target */
};

#define DOES_NOT_APPLY ((struct finding){ CHECK_OK, NULL })

PRINTF_LIKE(2) struct finding finding_of(enum check_status status, const char *format, ...);
struct finding finding_without_evidence(void);

/* The worse of two, freeing the other. Of equals, both texts are kept. */
struct finding finding_worse(struct finding a, struct finding b);

/* For sentences: "0%", "0.2%", "97%". */
struct units_text share_text(double share);

/* A rate for sentences, to the nearest whole number: "65,100". */
struct units_text rate_text(double per_second);

/* The same to three digits, and never more than it was. */
struct units_text rough_rate_text(double per_second);
