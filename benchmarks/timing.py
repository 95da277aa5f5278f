"""Time a job beside its peer, and print a row of a table."""

import multiprocessing
import resource
import time
import timeit

HEADER = "| Job | Course, ms | Peer, ms | Ratio |\n|---|---|---|---|"


def seconds(job):
    """The best of five timings, or the only one if the job is slow."""
    timer = timeit.Timer(job)
    calls, first = timer.autorange()
    return (first if first > 5 else min(first, *timer.repeat(4, calls))) / calls


def report(job, ours, peer):
    print(f"| {job} | {1e3 * ours:,.2f} | {1e3 * peer:,.2f} | {peer / ours:.1f} |", flush=True)


def compare(job, ours, peer):
    report(job, seconds(ours), seconds(peer))


def time_and_memory(label, job, *arguments):
    """Run a module-level function in a new process, whose peak memory is then the job's."""
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_measure, args=(label, job, arguments))
    process.start()
    process.join()


def _measure(label, job, arguments):
    start = time.perf_counter()
    job(*arguments)
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{label}: {elapsed:.1f} s, peak {peak / 1e3:.0f} MB on Linux", flush=True)
