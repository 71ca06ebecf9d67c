"""How much I/O one core drives, beside the peers. Ours always measures latency."""
from functools import partial
from typing import Iterator

from figures import Figure, alternate, ratios
from tools import Speed, Tools

READS = '-b4K -r'
FIO_READS = '--rw=randread --bs=4k'
FIO_RING = f'{FIO_READS} --ioengine=io_uring --iodepth=32'
FIO_TUNED = f'{FIO_RING} --fixedbufs --registerfiles --iodepth_batch_complete_max=32'


def iops(samples: list[Speed]) -> list[float]:
    return [sample.iops for sample in samples]


def against(peer: str, ours: list[Speed], theirs: list[Speed], goal: float) -> Iterator[Figure]:
    yield Figure(f'IOPS, {peer}', iops(theirs))
    yield Figure(f'ours / {peer}', ratios(iops(ours), iops(theirs)), at_least=goal)


def batched(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads, depth 32, batches of 32, fio tuned"""
    path = tools.data_file()
    ours, fio, bare = alternate(
        tools.rounds,
        lambda: tools.ours(f'{READS} -o32 --set SubmitBatch=32', path),
        lambda: tools.fio(f'{FIO_TUNED} --iodepth_batch_submit=32', path),
        lambda: tools.bare(32, path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 1.2)
    yield from against('bare loop', ours, bare, 0.92)


def single(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads, depth 1, fio with psync"""
    path = tools.data_file()
    ours, fio, bare = alternate(
        tools.rounds,
        lambda: tools.ours(f'{READS} -o1', path),
        lambda: tools.fio(f'{FIO_READS} --ioengine=psync', path),
        lambda: tools.bare(1, path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 1.3)
    yield from against('bare loop', ours, bare, 0.90)


def defaults(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads, depth 32, each tool's default batching"""
    path = tools.data_file()
    ours, fio = alternate(tools.rounds, lambda: tools.ours(f'{READS} -o32', path),
                          lambda: tools.fio(FIO_RING, path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 1.3)


def direct(tools: Tools) -> Iterator[Figure]:
    """Direct 4 KiB random reads, depth 32, batches of up to 8; level means within 3%"""
    path = tools.data_file()
    ours, fio = alternate(
        tools.rounds,
        lambda: tools.ours(f'{READS} -o32 -Su --set SubmitBatch=8', path),
        lambda: tools.fio(f'{FIO_TUNED} --direct=1 --iodepth_batch_submit=8', path))
    our_cpu, fio_cpu = ([sample.cpu_us_per_io for sample in side] for side in (ours, fio))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 0.97)
    yield Figure('CPU µs per I/O, ours', our_cpu)
    yield Figure('CPU per I/O, ours / fio', ratios(our_cpu, fio_cpu), at_most=1)


def two_threads(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads, depth 32, two threads on two cores against one"""
    path = tools.data_file()
    flags = f'{READS} -o32 --set SubmitBatch=32'
    options = f'{FIO_TUNED} --iodepth_batch_submit=32'
    ours_1, ours_2, fio_1, fio_2 = map(iops, alternate(
        tools.rounds,
        lambda: tools.ours(flags, path),
        lambda: tools.ours(f'{flags} -t2', path, cpus=2),
        lambda: tools.fio(options, path),
        lambda: tools.fio(f'{options} --numjobs=2', path, cpus=2)))
    ours, fio = ratios(ours_2, ours_1), ratios(fio_2, fio_1)
    yield Figure('gain, ours', ours)
    yield Figure('gain, fio', fio)
    yield Figure('our gain / that of fio', ratios(ours, fio), at_least=1)


def honest_median(tools: Tools) -> Iterator[Figure]:
    """The median latency of a cached read under automatic batching"""
    path = tools.data_file()
    deep, shallow = alternate(tools.rounds,
                              lambda: tools.metrics(f'{READS} -o32', path)['p50'] * 1000,
                              lambda: tools.metrics(f'{READS} -o1', path)['p50'] * 1000)
    yield Figure('µs at depth 1', shallow)
    yield Figure('depth 32 / depth 1', ratios(deep, shallow), at_most=2)


def live(tools: Tools) -> Iterator[Figure]:
    """Cached 4 KiB random reads with --live in every format, against the same without it"""
    path = tools.data_file()
    outputs = ' '.join(f'--live {name}:{tools.memory_folder}/live.{name}'
                       for name in ('text', 'jsonl', 'csv', 'prometheus'))

    def rate(flags: str) -> float:
        # Several intervals, and no -L unless it is asked for: --live then adds the histograms too.
        command = tools.diskspd(f'{READS} -W0 -d{3 * tools.seconds} -Rxml {flags}', path)
        return tools.summary(command)['iops']

    for name, flags in (('depth 1', '-o1'), ('depth 1, -L', '-o1 -L'),
                        ('batches of 32, -L', '-o32 --set SubmitBatch=32 -L')):
        watched, plain = alternate(tools.rounds, partial(rate, f'{flags} {outputs}'),
                                   partial(rate, flags))
        yield Figure(f'{name}: with / without', ratios(watched, plain), at_least=0.99)


def writes(tools: Tools, flags: str, options: str) -> Iterator[Figure]:
    path = tools.data_file(tools.memory_folder)
    ours, fio = alternate(
        tools.rounds,
        lambda: tools.ours(f'-w100 -b64K -o1 {flags} --overwrite {path}', path),
        lambda: tools.fio(f'--rw=write --bs=64k --ioengine=psync {options}', path))
    yield Figure('IOPS, ours', iops(ours))
    yield from against('fio', ours, fio, 1)


def random_writes(tools: Tools) -> Iterator[Figure]:
    """64 KiB writes to tmpfs, -Zr against refill_buffers"""
    return writes(tools, '-Zr', '--refill_buffers')


def unique_writes(tools: Tools) -> Iterator[Figure]:
    """64 KiB writes to tmpfs, unique data against refill_buffers"""
    return writes(tools, '--set WriteBufferContent.Pattern=unique', '--refill_buffers')


def verified_writes(tools: Tools) -> Iterator[Figure]:
    """64 KiB writes to tmpfs, Verify against verify=xxhash; reading back is not timed"""
    return writes(tools, '--set Verify=true', '--verify=xxhash --do_verify=0')


def preparation(tools: Tools) -> Iterator[Figure]:
    """Creating a 1 GiB file of unique data, against dd writing zeros with direct I/O"""
    path = tools.folder / 'new'

    def mibps(command: list[str]) -> float:
        seconds = tools.cost(command).seconds
        path.unlink()
        return 1024 / seconds

    ours, dd = alternate(
        tools.rounds,
        lambda: mibps(tools.diskspd('-c1G -Su -W0 -d0.001', path)),
        lambda: mibps(['dd', 'if=/dev/zero', f'of={path}', 'bs=4M', 'count=256', 'oflag=direct',
                       'conv=fsync']))
    yield Figure('MiB/s, ours', ours)
    yield Figure('ours / dd', ratios(ours, dd), at_least=1)
