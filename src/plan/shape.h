/* What follows from a time span alone: its threads, slots and series. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "profile/profile.h"

bool shape_is_pooled(const struct span_spec *span);
uint64_t shape_threads(const struct span_spec *span);

/* The threads that use the target, at most. */
uint32_t shape_target_threads(const struct span_spec *span, const struct target_spec *target);

/* How many targets its queue serves in turn: 1 unless it has a SharedQueue. */
uint32_t shape_sharers(const struct span_spec *span, const struct target_spec *target);

/* The slots of one of the target's threads, over all that thread's targets. */
uint64_t shape_thread_slots(const struct span_spec *span, const struct target_spec *target);

/* Whether such a thread submits through io_uring or libaio. */
bool shape_queues(const struct span_spec *span, const struct target_spec *target,
                  uint64_t thread_slots);

/* The length of the series of -D; 0 without it. */
size_t shape_series_buckets(const struct span_spec *span);

uint64_t shape_coarse_width_ns(const struct span_spec *span);
