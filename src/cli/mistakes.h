/* Targets that were meant as something else: `diskspd quick t.dat`, `diskspd profile.xml t.dat` and
 * `diskspd report r.xml`. Main thread only. */
#pragma once
#include "base/error.h"
#include "cli/command.h"

/* For a run. Fails, with what to type instead, only where the run itself could not start, and with
 * the status that it would give. Where it can start, a likely mistake earns a warning. */
bool mistakes_refuse(const struct options *options, struct error *err);
