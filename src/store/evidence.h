/* The parts of a run's result that come from the machine's counters. Keeps no state. */
#pragma once
#include "host/evidence.h"
#include "outcome/outcome.h"

struct xml_writer; /* xml/writer.h */

/* CpuUtilization, which is empty if `evidence` is NULL. ProcCount is evidence->cpu_count. */
void evidence_write_cpu(struct xml_writer *writer, const struct evidence *evidence);

/* ETW, if -e was given; otherwise nothing. Accepts NULL. */
void evidence_write_etw(struct xml_writer *writer, const struct evidence *evidence);

/* Counters and Storage, the last children of Summary; nothing if the outcome has no evidence. */
void evidence_write_summary(struct xml_writer *writer, const struct outcome *outcome);

/* Storage alone; without counters if `outcome` is NULL. */
void evidence_write_storage(struct xml_writer *writer, const struct storage *storage,
                            const struct outcome *outcome);
