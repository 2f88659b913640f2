"""The results as a table and as JSON."""

from bench.cases import Json
from bench.measure import Failure, Measure, Outcome, Row


def figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"


def print_heading(measure: Measure) -> None:
    print(f"{measure.key}: {measure.title} ({measure.unit})")
    print(f"  {'':24}{measure.sides[0]:>14}{measure.sides[1]:>14}{'ratio':>8}", flush=True)


def print_result(result: Row | Failure) -> None:
    if isinstance(result, Failure):
        line = f"FAILED: {result.reason}"
    else:
        ratio = f"{result.ratio:.2f}" if result.has_target else ""
        line = f"{figure(result.ferry):>14}{figure(result.native):>14}{ratio:>8}  {result.note}"
    print(f"  {result.name:24}{line}".rstrip(), flush=True)


def against(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2f}"
    return f"{ratio:.2f} ({'meets' if ratio <= target else 'misses'} {target:.2f})"


def print_summary(outcome: Outcome) -> None:
    if outcome.skipped:
        print(f"  skipped: {outcome.skipped}")
    if outcome.judged:
        geomean = against(outcome.geomean, outcome.measure.geomean_target)
        worst = against(outcome.worst.ratio, outcome.measure.worst_target)
        print(f"  geometric mean {geomean}; worst, {outcome.worst.name}, {worst}")
    print(flush=True)


def as_json(outcome: Outcome) -> Json:
    return {
        "geomean": outcome.geomean if outcome.judged else None,
        "worst": outcome.worst.ratio if outcome.judged else None,
        "cases": {
            row.name: {"ratio": row.ratio, "ferry": row.ferry, "native": row.native, "note": row.note}
            for row in outcome.rows
        },
        "unit": outcome.measure.unit,
        "failures": outcome.failures,
        "skipped": outcome.skipped,
    }
