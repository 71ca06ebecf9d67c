"""The cost of the tool itself, where nothing hides it. Ours always measures latency.

The differences are a few percent, so these cases take eight times the turns, a fifth as long.
"""
from dataclasses import replace
from typing import Iterator

from figures import Figure, alternate, ratios
from speed import FIO_RING, FIO_TUNED, READS, against, iops
from tools import SMALL_FILE_MIB, Speed, Tools


def in_short_turns(tools: Tools) -> Tools:
    return replace(tools, rounds=8 * tools.rounds + 1, seconds=tools.seconds / 5)


def medians(samples: list[Speed]) -> list[float]:
    return [sample.median_us for sample in samples]


def cpu(samples: list[Speed]) -> list[float]:
    return [sample.cpu_us_per_io for sample in samples]


def single(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads of 8 MiB, depth 1, in short turns"""
    tools, path = in_short_turns(tools), tools.data_file(mib=SMALL_FILE_MIB)
    ours, bare, with_atime = alternate(tools.rounds,
                                       lambda: tools.ours(f'{READS} -o1', path),
                                       lambda: tools.bare(1, path),
                                       lambda: tools.bare(1, path, 'atime'))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('bare loop', ours, bare, 0.90)
    yield Figure('bare loop, without O_NOATIME / with it', ratios(iops(with_atime), iops(bare)))


def batched(tools: Tools) -> Iterator[Figure]:
    """The same at depth 32, in batches of 32"""
    tools, path = in_short_turns(tools), tools.data_file(mib=SMALL_FILE_MIB)
    ours, bare = alternate(tools.rounds,
                           lambda: tools.ours(f'{READS} -o32 --set SubmitBatch=32', path),
                           lambda: tools.bare(32, path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('bare loop', ours, bare, 0.95)


def defaults(tools: Tools) -> Iterator[Figure]:
    """The same at depth 32 with each tool's defaults, and with ours held to io_uring"""
    tools, path = in_short_turns(tools), tools.data_file(mib=SMALL_FILE_MIB)
    ours, fio, ring, shallow = alternate(
        tools.rounds,
        lambda: tools.ours(f'{READS} -o32', path),
        lambda: tools.fio(FIO_RING, path),
        lambda: tools.ours(f'{READS} -o32 --set Backend=io_uring', path),
        lambda: tools.ours(f'{READS} -o1', path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 1.8)
    yield Figure('ours with Backend io_uring / fio', ratios(iops(ring), iops(fio)))
    yield Figure('median µs at depth 1', medians(shallow))
    yield Figure('median, depth 32 / depth 1', ratios(medians(ours), medians(shallow)), at_most=2)


def direct(tools: Tools) -> Iterator[Figure]:
    """Direct 4 KiB random reads, depth 32: our defaults, fio tuned to batches of 8, short turns"""
    tools, path = in_short_turns(tools), tools.data_file()
    ours, fio, singly, whole = alternate(
        tools.rounds,
        lambda: tools.ours(f'{READS} -o32 -Su', path),
        lambda: tools.fio(f'{FIO_TUNED} --direct=1 --iodepth_batch_submit=8', path),
        lambda: tools.ours(f'{READS} -o32 -Su --set SubmitBatch=1', path),
        lambda: tools.ours(f'{READS} -o32 -Su --set SubmitBatch=32', path))
    yield from against('fio', ours, fio, 0.97)
    yield Figure('CPU µs per I/O, ours', cpu(ours))
    yield Figure('CPU per I/O, ours / fio', ratios(cpu(ours), cpu(fio)), at_most=0.95)
    yield Figure('CPU per I/O, SubmitBatch 1 / fio', ratios(cpu(singly), cpu(fio)))
    yield Figure('CPU per I/O, SubmitBatch 32 / fio', ratios(cpu(whole), cpu(fio)))
    for name, samples in (('ours', ours), ('SubmitBatch 1', singly), ('SubmitBatch 32', whole)):
        yield Figure(f'IOPS, {name}', iops(samples))
        yield Figure(f'median µs, {name}', medians(samples))
        yield Figure(f'depth, {name}', [sample.depth for sample in samples])
    # A disk at its limit takes longer the more requests it holds, whoever times them.
    yield Figure('mean latency over depth, ours / SubmitBatch 1',
                 ratios((sample.mean_us / sample.depth for sample in ours),
                        (sample.mean_us / sample.depth for sample in singly)), at_most=1.05)


CASES = {'overhead/single': single, 'overhead/batched': batched, 'overhead/defaults': defaults,
         'overhead/direct': direct}
