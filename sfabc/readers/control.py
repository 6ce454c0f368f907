"""Marks the sites that vary in a sample known to have no true variation."""

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.readers.pool import site_keys
from sfabc.readers.reference import DIFFERENT
from sfabc.readers.screen import varies_in_control
from sfabc.readers.text import listing


def mark_by_control(data: SiteCounts, control: SiteCounts) -> SiteCounts:
    index = {name: i for i, name in enumerate(data.contigs)}
    contigs = np.array([index.get(name, -1) for name in control.contigs])
    if len(data.contigs) == len(control.contigs) == 1 and "1" in (data.contigs[0], control.contigs[0]):
        contigs[0] = 0  # one of them names no contig
    if contigs.max() < 0:
        ours, theirs = listing(list(data.contigs)), listing(list(control.contigs))
        raise InputError(f"{DIFFERENT}: the control has {theirs} but the samples have {ours}")
    variable = np.logical_or.reduce([varies_in_control(counts) for counts in control.counts])
    keys = site_keys(contigs[control.contig[variable]], control.positions[variable])
    marked = np.isin(site_keys(data.contig, data.positions), keys)
    reasons = {**data.provenance["suspect"], "control": int(marked.sum())}
    return data.replace(suspect=data.suspect | marked, provenance={**data.provenance, "suspect": reasons})
