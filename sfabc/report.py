"""One self-contained HTML page for a result."""

import base64
import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from html import escape

from sfabc.counts import SiteCounts
from sfabc.display import format_number, html_table
from sfabc.errors import InputError
from sfabc.result import Estimate, Result
from sfabc.version import __version__

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2330; max-width: 900px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em; overflow-wrap: anywhere } h2 { font-size: 1.15em; margin: 1.8em 0 0.2em } img { max-width: 100% }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 0.2em 1.2em 0.2em 0; border-bottom: 1px solid #d9dce1 }
details td { overflow-wrap: anywhere; font-size: 0.85em } summary { cursor: pointer; margin: 0.4em 0 }
.answer { font-size: 1.15em } .note { color: #565d6b; margin: 0.2em 0 0.6em }
.warning { background: #fdf0e7; border-left: 4px solid #c4401f; padding: 0.6em 0.9em }
"""
_MEANINGS = {"N": "The effective size N", "mu": "The mutation rate mu", "theta": "The diversity theta"}
_DRAWING = threading.Lock()  # Matplotlib's fonts are not safe to share between threads


def render(result: Result, data: SiteCounts | None, title: str | None, files: Mapping[str, str | None]) -> str:
    title = escape(title or " from ".join(["Estimates", *map(os.path.basename, list(files)[:1])]))
    answer = " ".join(
        _sentence(meaning, result[name], result.units[name]) for name, meaning in _MEANINGS.items() if name in result
    )
    stored = result.to_dict()
    details = {
        "Settings": stored["settings"],
        "Diagnostics": stored["diagnostics"],
        "Input files and their SHA-256 checksums": files,
    }
    with _DRAWING:
        figures = list(_figures(result, data))
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
            f'<p class="answer">{escape(answer)}</p>',
            result._repr_html_(),
            f'<p class="note">{escape(_source(result, data))}</p>',
            *figures,
            "<h2>Details</h2>",
            *(_details(heading, values) for heading, values in details.items() if values),
            "</html>\n",
        ]
    )


def _sentence(meaning: str, found: Estimate, unit: str) -> str:
    estimate, lower, upper = (None if x is None else format_number(x) for x in vars(found).values())
    unit = unit.partition(" (")[0]
    if lower and lower == upper == estimate:
        return f"{meaning} is {estimate} {unit}."
    if estimate:
        ends = f"{lower} to {upper}" if lower and upper else f"over {lower}" if lower else upper and f"under {upper}"
        return f"{meaning} is about {estimate} {unit}{f' (95% interval: {ends})' if ends else ''}."
    if lower or upper:
        return f"{meaning} is {f'at least {lower}' if lower else f'at most {upper}'} {unit}."
    return f"{meaning} cannot be estimated from these data."


def _source(result: Result, data: SiteCounts | None) -> str:
    run = f"sfabc {__version__}, method {result.settings.get('method')}, seed {result.settings.get('seed')}."
    if data is None:
        return run
    kind = f"{sum(n or 0 for n in data.genomes):,} genomes" if data.exact else "Read counts"
    times = f"{len(data.times)} timepoints over {data.times[-1] - data.times[0]:g} {data.time_unit}"
    return f"{kind} at {data.sites:,} sites, from {times if len(data.times) > 1 else 'one timepoint'}. {run}"


def _figures(result: Result, data: SiteCounts | None) -> Iterator[str]:
    try:
        from sfabc import plots
    except ModuleNotFoundError as error:
        yield f'<p class="note">There are no figures, as {escape(str(error))}.</p>'
        return
    sections: list[tuple[str, str, Callable[[], plots.Plot]]] = []
    if data is not None:
        sections += [
            ("Depth along the genome", "Sites with too few reads count as missing.", lambda: plots.depth(data)),
            (
                "Divergence against time",
                "Distance should grow with time, and diversity stay level unless the population changes. The points "
                "share one genealogy, so they can all lie on one side of the line.",
                lambda: plots.divergence(data, result),
            ),
            (
                "Allele trajectories",
                "Drift moves frequencies faster in a smaller population. The ten largest moves are red.",
                lambda: plots.trajectories(data, result),
            ),
        ]
    sections += [
        (
            "Prior against posterior",
            "Where the posterior follows the prior, the data say little about that quantity.",
            lambda: plots.prior_posterior(result),
        ),
        ("Joint posterior", "The product of N and mu is better known than either.", lambda: plots.joint(result)),
        ("Traces", "Chains that have converged overlap in one even band.", lambda: plots.traces(result)),
        (
            "Fit check",
            "Each dot is a feature of the data, and the band holds 95% of datasets from the fitted model. A dot just "
            "outside can be chance; far outside, it draws the warning poor-fit.",
            lambda: plots.fit(result),
        ),
    ]
    for heading, note, draw in sections:
        with contextlib.suppress(InputError):  # the method or the data have nothing for this figure
            image = base64.b64encode(draw()._repr_png_()).decode()
            yield f'<h2>{heading}</h2>\n<p class="note">{note}</p>'
            yield f'<img alt="{heading}" src="data:image/png;base64,{image}">'


def _details(heading: str, values: Mapping[str, object]) -> str:
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
    rows = ((name, text if len(text) < 600 else "see result.json") for name, text in texts.items())
    return f"<details><summary>{heading}</summary>\n{html_table(('name', 'value'), *rows)}\n</details>"
