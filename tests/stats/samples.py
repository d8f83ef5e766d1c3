"""Builds the sums that the estimators take, literally, from each task's values. Arrays are `[group, task]`."""

import numpy as np

from engine.stats.contrasts import Pair
from engine.stats.sample import Sample, cross_powers, powers


def sample(top, bottom=None, *, limits=None, ends=None, positive=False):
    top = np.atleast_2d(top).astype(float)
    bottom = np.ones_like(top) if bottom is None else np.atleast_2d(bottom)
    one, tasks = np.ones(len(top)), np.full(len(top), float(top.shape[1]))
    low, high = limits or ends or (top.mean(axis=1),) * 2
    sums = {key: (top ** key[0] * bottom ** key[1]).sum(axis=1) for key in powers(1, 2, 3)}
    return Sample(sums, tasks, tasks, ((low * one, one), (high * one, one)), limits, positive or limits == (0, 1))


def pair(new, old, **shape):
    new, old = np.atleast_2d(new).astype(float), np.atleast_2d(old).astype(float)
    cross = {key: (new ** key[0][0] * old ** key[1][0]).sum(axis=1) for key in cross_powers(skewed=True)}
    return Pair(sample(new, **shape), sample(old, **shape), cross)


def every_count(tasks):
    """Row k has k ones."""
    return np.arange(tasks) < np.arange(tasks + 1)[:, None]
