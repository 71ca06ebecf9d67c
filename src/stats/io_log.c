#include "stats/io_log.h"

#include <sys/mman.h>

#include "base/arith.h"
#include "base/operation.h"

enum log_direction log_direction_of(unsigned traits)
{
    if (!(traits & OPS_REQUEST))
        return LOG_DIRECTIONS;
    return traits & OPS_READING    ? LOG_READ
           : traits & OPS_WRITING  ? LOG_WRITE
           : traits & OPS_TRIMMING ? LOG_TRIM
                                   : LOG_DIRECTIONS;
}

bool io_log_open(struct io_log *log, const struct io_log_plan *plan)
{
    *log = (struct io_log){ 0 };
    if (plan->most_rows == 0)
        return true;
    if (!region_map(&log->memory, plan->most_rows * sizeof *log->rows, MAP_NORESERVE))
        return false;
    /* Clearing a huge page would show in the latencies. */
    madvise(log->memory.start, log->memory.bytes, MADV_NOHUGEPAGE);
    log->plan = *plan;
    log->rows = (struct log_row *)(void *)log->memory.start;
    return true;
}

void io_log_free(struct io_log *log)
{
    region_unmap(&log->memory);
    *log = (struct io_log){ 0 };
}

void io_log_add(struct io_log *log, const struct log_row *row)
{
    if (log->count < log->plan.most_rows) {
        log->rows[log->count++] = *row;
    } else if (!log->overflowed) {
        log->overflowed = true;
        log->full_ns = row->at_ns;
    }
}

void log_row_merge(struct log_row *into, const struct log_row *from, bool peaks)
{
    into->bytes += from->bytes;
    into->count += from->count;
    into->service_ns =
        peaks ? max_u64(into->service_ns, from->service_ns) : into->service_ns + from->service_ns;
    into->response_ns = peaks ? max_u64(into->response_ns, from->response_ns)
                              : into->response_ns + from->response_ns;
}

void io_log_add_tally(struct io_log *log, uint64_t at_ns, enum log_direction direction,
                      const struct tally *service, const struct tally *response)
{
    bool peaks = log->plan.peaks;
    struct log_row row = { .at_ns = round_down(at_ns, log->plan.interval_ns),
                           .bytes = service->bytes,
                           .service_ns = peaks ? service->max_ns : (uint64_t)service->sum_ns,
                           .response_ns = peaks ? response->max_ns : (uint64_t)response->sum_ns,
                           .count = service->count,
                           .direction = direction };

    if (row.count == 0 || direction == LOG_DIRECTIONS)
        return;
    for (size_t i = log->count; i > 0 && log->rows[i - 1].at_ns == row.at_ns; i--) {
        if (log->rows[i - 1].direction == direction) {
            log_row_merge(&log->rows[i - 1], &row, peaks);
            return;
        }
    }
    io_log_add(log, &row);
}
