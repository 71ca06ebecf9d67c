/* What a batch has stamped with Verify: a ledger for each file, which outlasts the run that wrote,
 * so that a later run knows what it must find. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "outcome/outcome.h"

struct ledgers;
struct plan;         /* plan/plan.h */
struct plan_request; /* plan/plan.h */

struct ledgers *ledgers_new(void);

/* Accepts NULL. Leaves ledgers that are still attached, since stuck workers may yet use them. */
void ledgers_free(struct ledgers *ledgers);

/* For a resumed batch: `stamped` is what ledgers_detach last said of the file with this Path and
 * identity. Copies the texts. */
void ledgers_inherit(struct ledgers *ledgers, const char *path, const char *identity,
                     const char *stamped);

/* For every run, with or without Verify, once its plan is built: forgets what the run will change
 * without stamps, and gives each target with Verify its file's ledger. */
bool ledgers_attach(struct ledgers *ledgers, struct plan *plan, const struct plan_request *request,
                    struct error *err);

/* Once the workers are gone. Tells the outcome's targets, if it has any, which sectors had no stamp
 * and what is stamped now. */
void ledgers_detach(struct ledgers *ledgers, const struct plan_request *request,
                    struct outcome *outcome);
