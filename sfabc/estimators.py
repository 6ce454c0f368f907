"""The public estimators. They check options, choose the method, and put its result in the user's units."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from sfabc import ls_method
from sfabc.abc import checks, methods
from sfabc.counts import SiteCounts
from sfabc.errors import InputError, one_of, whole
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.priors import PriorLike
from sfabc.result import ClockTest, Result
from sfabc.running import Progress, Workers, choose_seed
from sfabc.substitution import DEFAULT
from sfabc.units import Units, reader_notices

METHODS = ("abc", "published", "ls", "likelihood")
THETA_METHODS = ("watterson", "likelihood", "abc")
MAX_DEFAULT_SEQUENCES = 200  # with more, frequencies say nearly as much about theta, far sooner


def estimate(
    data: SiteCounts,
    method: str = "abc",
    *,
    substitution: str | None = None,
    population: str = "constant",
    clock: str = "strict",
    linkage: str | int | None = None,
    mu: float | None = None,
    priors: Mapping[str, PriorLike] | None = None,
    deletions: bool = False,
    floor: float | None = None,
    error_rate: float | None = None,
    ploidy: int = 1,
    generation_time: float | None = None,
    interval: str | None = None,
    corrected: bool | None = None,
    heating: int | None = None,
    seed: int | None = None,
    threads: int = 1,
    progress: Progress | bool = False,
) -> Result:
    """N, mu and theta with 95% intervals, from samples taken at several times. See docs/reference.md."""
    method, seed = one_of("method", method, METHODS), choose_seed(seed)
    options = Options.check(
        data,
        substitution or ("JC69" if method == "published" else DEFAULT),
        population=population,
        clock=clock,
        linkage=linkage,
        mu=mu,
        priors=priors,
        deletions=deletions,
        floor=floor,
        error_rate=error_rate,
    )
    if len(data.times) < 2 and mu is None:
        raise InputError(
            "there is only one timepoint, which cannot separate N from mu: give a known rate (mu), "
            "or ask for theta alone (estimate_theta, or the theta command)"
        )
    units = Units.check(ploidy, generation_time)
    own = _only_for(method, "ls", interval=interval, corrected=corrected) | _only_for(
        method, "likelihood", heating=heating
    )
    haploid = units.haploid(options)

    with Workers(threads, progress) as workers:
        if method == "ls":
            result = ls_method.estimate(data, haploid, seed, workers, **own)
        elif method == "likelihood":
            from sfabc import likelihood

            _require_plain(data, options)
            result = likelihood.estimate(
                data,
                clock=options.clock,
                substitution=str(options.substitution),
                priors=haploid.priors,
                mu=options.mu,
                seed=seed,
                workers=workers,
                **own,
            )
        else:
            result = methods.report(methods.fit_data(data, haploid, seed, workers, published=method == "published"))
    return units.finish(result, data, {"method": method, "seed": seed, "priors": options.priors})


def estimate_theta(
    data: SiteCounts,
    method: str | None = None,
    *,
    clock: str | None = None,
    substitution: str | None = None,
    heating: int | None = None,
    seed: int | None = None,
    threads: int = 1,
    progress: Progress | bool = False,
    **model: Any,
) -> Result:
    """Theta from one timepoint. By default, by the best method for the data, and allowing for rate variation.

    `model` takes `linkage`, `deletions`, `floor` and `error_rate`, as `estimate` does.
    """
    seed = choose_seed(seed)
    clock = clock and one_of("clock", clock, ("strict", "relaxed"))
    # One timepoint has no time scale: with mu = 1, N is theta / 2.
    options = Options.check(data, substitution or DEFAULT, clock=clock or "relaxed", mu=1.0, priors=None, **model)
    if len(data.times) > 1:
        raise InputError(
            f"theta is for one timepoint, and there are {len(data.times)}: estimate gives it from them all "
            "(if the numbers in the names are no times, give --undated, or read with dated=False)"
        )
    if method is None:
        sequences = len(data.haplotypes.names) if data.haplotypes and not model else 0
        method = "likelihood" if 2 < sequences <= MAX_DEFAULT_SEQUENCES else "abc"
    method = one_of("method", method, THETA_METHODS)
    own = _only_for(method, "likelihood", heating=heating)

    with Workers(threads, progress) as workers:
        if method == "likelihood":
            from sfabc import likelihood

            _require_plain(data, options)
            own |= {"substitution": substitution} if substitution else {}
            result = likelihood.estimate_theta(data, clock=clock, seed=seed, workers=workers, **own)
        elif method == "watterson":
            from sfabc.watterson import watterson

            if clock == "relaxed":
                raise InputError("Watterson's interval assumes a strict clock: use method 'abc' or 'likelihood'")
            observation = observe(data, options, sizes=True)
            result = Result(
                {"theta": watterson(observation)}, {}, [], {"data": observation.report}, {"clock": "strict"}
            )
        else:
            result = methods.report(methods.fit_data(data, options, seed, workers))
            result = dataclasses.replace(
                result,
                parameters={"theta": result["theta"]},
                samples={name: draws for name, draws in result.samples.items() if name != "N"},
                settings=result.settings | {"mu": None},
            )
    return Units().finish(result, data, {"method": method, "seed": seed})


def clock_test(
    data: SiteCounts,
    *,
    substitution: str | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    threads: int = 1,
    progress: Progress | bool = False,
) -> ClockTest:
    """Tests whether all lineages mutate at one rate: by likelihood ratio for sequences, else by simulation."""
    seed = choose_seed(seed)
    options = Options.check(data, substitution or DEFAULT, clock="relaxed")
    given: dict[str, Any] = {} if replicates is None else {"replicates": whole("replicates", replicates, 39, 1_000_000)}
    with Workers(threads, progress) as workers:
        if data.haplotypes:
            from sfabc import likelihood

            given |= {"substitution": substitution} if substitution else {}
            test = likelihood.clock_test(data, seed=seed, workers=workers, **given)
        else:
            options = dataclasses.replace(options, mu=1.0 if len(data.times) == 1 else None)
            count = given.get("replicates", methods.CLOCK_REPLICATES)
            p_value, score = checks.strict_clock(methods.fit_data(data, options, seed, workers), count)
            settings = {"substitution": str(options.substitution), "replicates": count}
            test = ClockTest(p_value, score, "simulated frequencies", [], settings)
    return dataclasses.replace(
        test, warnings=reader_notices(data) + test.warnings, settings=test.settings | {"seed": seed}
    )


def _only_for(method: str, owner: str, **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if given and method != owner:
        raise InputError(f"{' and '.join(given)} belongs to method {owner!r}, not {method!r}")
    return given


def _require_plain(data: SiteCounts, options: Options) -> None:
    if data.haplotypes and (options.changing or options.deletions or options.linkage != "clonal"):
        raise InputError("method 'likelihood' takes one genealogy, a constant N and mu, and no deletions: use 'abc'")
