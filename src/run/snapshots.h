/* Takes snapshots of a run for its observers, each at its own times. Private to run/. */
#pragma once
#include "engine/engine.h"
#include "run/setting.h"

struct snapshots {
    const struct run_hooks *hooks;
    const struct span_spec *span;
    struct engine *engine;
    const struct outcome *described;  /* the run's, without figures until the last snapshot */
    const struct thread_usage *usage; /* of each worker when the window opened; NULL outside it */
    uint64_t origin_ns;               /* of the load; TIME_NEVER until it begins */
    uint64_t served_ns[MOST_OBSERVERS];
    uint64_t took_ns;       /* to serve them, the last time */
    uint64_t asked_took_ns; /* the most CPU time that one that asks has taken */
};

/* Whether some observer follows every stage. */
bool snapshots_follow_stages(const struct run_hooks *hooks);

/* When an observer's period next ends; TIME_NEVER if none will in this stage. */
uint64_t snapshots_due_ns(const struct snapshots *snapshots, const struct engine_state *state);

/* Serves those whose period has ended, and those that ask. */
void snapshots_serve(struct snapshots *snapshots, const struct engine_state *state);

/* Serves those that ask after the load has stopped, from its outcome. */
void snapshots_serve_ended(const struct observer observers[MOST_OBSERVERS],
                           const struct span_spec *span, const struct outcome *outcome);

/* These serve the observers that follow every stage. The second comes after engine_collect. */
void snapshots_end_stage(const struct snapshots *snapshots, enum stage stage);
void snapshots_end_load(const struct snapshots *snapshots);
