"""The compiled path search: each group's best paths, found without enumerating the rest.

A walk starts at the end of the pair with the smaller surroundings, and takes its last step by
looking the other end's neighbours up in a table. A concept's steps are sorted by cost, so a walk
turns back at the first one that can no longer beat the group's worst kept path.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import config, njit

from kgstore.candidates import Candidates
from kgstore.embedded.index import Index
from kgstore.paths import Numbers

PAIRS_PER_TASK = 512
NO_PATH = 1 << 30


def search(
    index: Index, sources: Numbers, targets: Numbers, queries: Numbers, quotas: Numbers, hops: int
) -> Candidates:
    """For each pair of concept numbers and each length, the first `quota` paths, on all cores."""
    flipped = index.reach[targets] < index.reach[sources]
    near, far = np.where(flipped, targets, sources), np.where(flipped, sources, targets)
    starts = np.cumsum(quotas * hops) - quotas * hops
    # Pairs with the same far end share its table.
    jobs = np.column_stack([near, far, flipped, quotas, starts])[np.argsort(far, kind="stable")]
    rows = np.full((int(quotas.sum()) * hops, 2 * hops + 2), -1, dtype=np.int32)
    rows[:, 0] = NO_PATH

    def run(task: Numbers) -> None:
        _search_pairs(index.offsets, index.steps, index.concept_costs, index.least_cost, task, rows)

    threads = config.NUMBA_NUM_THREADS
    if len(jobs) <= PAIRS_PER_TASK or threads == 1:
        run(jobs)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, np.split(jobs, range(PAIRS_PER_TASK, len(jobs), PAIRS_PER_TASK))))
    found = np.flatnonzero(rows[:, 0] != NO_PATH)
    pair = np.repeat(np.arange(len(quotas)), quotas * hops)[found]
    ranks = (found - starts[pair]) % quotas[pair]
    return Candidates(rows[found], queries[pair], ranks.astype(np.int32))


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _search_pairs(
    offsets: Numbers,
    steps: Numbers,
    concept_costs: Numbers,
    least_cost: int,
    jobs: Numbers,
    rows: Numbers,
) -> None:
    hops = rows.shape[1] // 2 - 1
    # For a neighbour of the far end: 1 + one of the far end's steps to it, and so on via `link`.
    first = np.zeros(len(concept_costs), np.int32)
    link = np.zeros(1, np.int32)
    marks = np.zeros(len(first) // 8 + 1, np.uint8)  # a bit for each, which fits the CPU's cache
    walk = np.zeros((4, hops + 1), np.int32)
    row = np.zeros(rows.shape[1], np.int32)
    marked, last_steps, cheapest_fact = -1, steps[:0], 0
    for job in range(len(jobs)):
        near, far, flipped = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        quota, start = jobs[job, 3], jobs[job, 4]
        if far != marked:
            for step in range(len(last_steps)):
                first[last_steps[step, 0]] = marks[last_steps[step, 0] >> 3] = 0
            marked, last_steps, cheapest_fact = far, steps[offsets[far] : offsets[far + 1]], NO_PATH
            link = np.zeros(len(last_steps) + 1, np.int32)
            for step in range(len(last_steps)):
                neighbor = last_steps[step, 0]
                link[step + 1], first[neighbor] = first[neighbor], step + 1
                marks[neighbor >> 3] |= 1 << (neighbor & 7)
                cheapest_fact = min(cheapest_fact, last_steps[step, 2] - concept_costs[neighbor])
        concepts, facts, costs, cursor = walk[0], walk[1], walk[2], walk[3]
        for length in range(1, hops + 1):
            best = rows[start + (length - 1) * quota : start + length * quota]
            concepts[0], concepts[length], cursor[0], depth = near, far, offsets[near], 0
            while depth >= 0:
                here, left = concepts[depth], length - depth - 1
                if left == 0:
                    last = first[here]
                    while last:
                        facts[depth] = last_steps[last - 1, 1]
                        cost = costs[depth] + last_steps[last - 1, 2] - concept_costs[here]
                        if cost <= best[quota - 1, 0]:
                            _keep(best, row, cost, concepts, facts, length, flipped)
                        last = link[last]
                    depth -= 1
                    continue
                rest = cheapest_fact if left == 1 else last_steps[0, 2] + (left - 1) * least_cost
                allowed = best[quota - 1, 0] - costs[depth] - rest
                step, end = cursor[depth], offsets[here + 1]
                if left == 1:  # Most of the time goes here: skip what the far end does not touch.
                    step = _next_marked(steps, step, end, allowed, marks)
                if step == end or steps[step, 2] > allowed:
                    depth -= 1
                    continue
                cursor[depth], there = step + 1, steps[step, 0]
                simple = there != far
                for earlier in range(depth):
                    simple &= concepts[earlier] != there
                if simple:
                    facts[depth], costs[depth + 1] = steps[step, 1], costs[depth] + steps[step, 2]
                    depth += 1
                    concepts[depth], cursor[depth] = there, offsets[there]


@njit(inline="always")  # type: ignore[untyped-decorator]
def _next_marked(steps: Numbers, step: int, end: int, allowed: int, marks: Numbers) -> int:
    """The first step that reaches a marked concept or costs too much, or else `end`."""
    for place in range(np.uint64(step), np.uint64(end)):  # Signed indices are slower.
        neighbor = np.uint32(steps[place, 0])
        if marks[neighbor >> 3] >> (neighbor & 7) & 1 or steps[place, 2] > allowed:
            return np.int64(place)  # type: ignore[return-value]
    return end


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _keep(
    best: Numbers,
    row: Numbers,
    cost: int,
    concepts: Numbers,
    facts: Numbers,
    length: int,
    flip: int,
) -> None:
    """Insert a walk, read from source to target, among a group's sorted rows."""
    first_fact = len(row) // 2 + 1
    row[:] = -1
    row[0] = cost
    for i in range(length + 1):
        row[1 + i] = concepts[length - i if flip else i]
    for i in range(length):
        row[first_fact + i] = facts[length - 1 - i if flip else i]
    place, after = 0, len(best)
    while place < after:
        middle, column = (place + after) // 2, 0
        while row[column] == best[middle, column]:  # Two different walks differ somewhere.
            column += 1
        if row[column] > best[middle, column]:
            place = middle + 1
        else:
            after = middle
    if place < len(best):
        cells, width = best[place:].ravel(), len(row)
        for cell in range(len(cells) - 1, width - 1, -1):
            cells[np.uint64(cell)] = cells[np.uint64(cell - width)]
        for column in range(width):
            cells[column] = row[column]
