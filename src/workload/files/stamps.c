#include "workload/files/stamps.h"

#include "base/noise.h"
#include "base/rng.h"
#include "workload/ledger.h"

static uint64_t base_of(uint64_t key, uint64_t number)
{
    return round_down(rng_derive(key, number) >> 2, NOISE_SECTOR_BYTES);
}

/* Data that is written only once needs no memory of its writes, so one unit covers it. */
static struct ledger single_unit(uint64_t start, size_t bytes, _Atomic uint64_t *unit)
{
    return (struct ledger){
        .start_offset = start, .length_bytes = bytes, .unit_bytes = bytes, .units = unit
    };
}

void stamps_put_prepared(const struct file_set *set, uint32_t index, char *data, uint64_t offset,
                         size_t bytes)
{
    _Atomic uint64_t unit = 0;
    struct ledger ledger = single_unit(base_of(set->stamp_key, index) + offset, bytes, &unit);

    ledger_begin_write(&ledger, data, ledger.start_offset, bytes);
}
