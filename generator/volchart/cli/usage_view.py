"""`usage` as a table, with bars on a terminal, and as JSON."""

import sys
from datetime import datetime
from decimal import Decimal

from volchart.cli import console
from volchart.cli.tables import print_table
from volchart.cli.terminal import width_of
from volchart.diagnose.usage import EXPLAINED, Usage
from volchart.diagnose.usage_rows import Row
from volchart.model.resources import ZERO, Amounts, exact_figure, figure, total
from volchart.model.tallies import Gang
from volchart.wording import counted

_WIDEST_BAR, _NARROWEST_BAR = 20, 5
_FIRST = ("cpu", "memory")


def usage_json(usage: Usage) -> dict[str, object]:
    def waiter(gang: Gang) -> dict[str, object]:
        cause = usage.causes[str(gang)]
        return {
            "object": str(gang),
            "queue": gang.place.queue,
            "since": gang.since,
            "pods": len(gang.pending),
            "cause": cause and {"rule": cause.rule, "message": cause.message, "hint": cause.hint},
        }

    def row_json(row: Row) -> dict[str, object]:
        gangs = row.tally.gangs
        amounts = {"used": row.tally.used, **_entitlements(row), "wanted": total(gang.needs for gang in gangs)}
        return {
            "name": row.name,
            "scheduler": row.scheduler,
            "parent": row.parent,
            "partial": row.partial,
            **{key: {name: exact_figure(name, part[name]) for name in sorted(part)} for key, part in amounts.items()},
            "waiting": len(gangs),
            "waitingPods": row.tally.waiting_pods,
            "waitingSince": gangs[0].since if gangs else None,
            "longestWaiting": list(map(waiter, gangs[:EXPLAINED])),
        }

    return {"by": usage.by, "rows": list(map(row_json, usage.rows)), "notes": usage.notes}


def _entitlements(row: Row) -> dict[str, Amounts]:
    return {
        "outside": row.outside,
        "guarantee": row.guarantee,
        "share": row.share,
        "limit": row.limit,
        "borrowed": row.borrowed,
    }


def print_usage(usage: Usage) -> None:
    if not usage.rows:
        console.out(f"There is no {usage.by} to show.")
        return
    lines = [(row, resource) for row in usage.rows for resource in _resources(row)]
    columns = [key for key in _entitlements(usage.rows[0]) if any(_entitlements(row)[key] for row in usage.rows)]
    header = [usage.by.upper(), "RESOURCE", "USED", *map(str.upper, columns)]
    table = [_cells(row, resource, columns) for row, resource in lines]
    taken = sum(max(map(len, column)) + 2 for column in zip(header, *table, strict=True))
    width = min(_WIDEST_BAR, width_of(sys.stdout) - taken - 1)
    if sys.stdout.isatty() and width >= _NARROWEST_BAR:
        header.append("")
        for cells, (row, resource) in zip(table, lines, strict=True):
            most = max(each.tally.used.get(resource, ZERO) for each in usage.rows) if usage.by == "namespace" else ZERO
            cells.append(_bar(row, resource, width, most))
    print_table(header, table)
    if any(row.partial for row in usage.rows):
        console.out("* Other namespaces may use it too, and their work is not counted.")
    for row in usage.rows:
        _print_waiting(row, usage)


def _resources(row: Row) -> list[str]:
    names = {name for part in (row.tally.used, *_entitlements(row).values()) for name in part}
    names |= {name for gang in row.tally.gangs for name in gang.needs}
    shown = [name for name in names if name != "pods" or name in row.limit]
    return sorted(shown, key=lambda name: (name not in _FIRST, name)) or ["cpu"]


def _cells(row: Row, resource: str, columns: list[str]) -> list[str]:
    parts = (_entitlements(row)[key] for key in columns)
    figures = (figure(resource, part[resource]) if resource in part else "-" for part in parts)
    return [row.name + "*" * row.partial, resource, figure(resource, row.tally.used.get(resource, ZERO)), *figures]


def _bar(row: Row, resource: str, width: int, most: Decimal) -> str:
    """A full bar stands for the limit, or for the fair share if there is no limit. Borrowed use has a lighter shade."""
    used = row.tally.used.get(resource, ZERO) - row.outside.get(resource, ZERO)
    if not (scale := row.limit.get(resource) or row.share.get(resource) or most):
        return ""
    scale = max(scale, used)
    filled = max(round(width * used / scale), 1 if used else 0)
    borrowed = min(filled, round(width * row.borrowed.get(resource, ZERO) / scale))
    own, lent, free = "█▒·" if (sys.stdout.encoding or "").lower().startswith("utf") else "#+."
    return own * (filled - borrowed) + lent * borrowed + free * (width - filled)


def _print_waiting(row: Row, usage: Usage) -> None:
    if not (gangs := row.tally.gangs) or any(each.parent == row.name for each in usage.rows):
        return
    wanted = total(gang.needs for gang in gangs)
    amounts = ", ".join(f"{figure(name, need)} {name}" for name, need in sorted(wanted.items()) if name != "pods")
    console.out()
    console.paragraph(f"Waiting in {row.name}: {counted(len(gangs), 'gang')}" + (f", for {amounts}" if amounts else ""))
    for gang in gangs[:EXPLAINED]:
        cause = usage.causes[str(gang)]
        why = f"{cause.message} [{cause.rule}]" if cause else "it has just started or been deleted"
        console.paragraph(f"{gang}, for {_age(gang.since, usage.now)}: {why}", indent=2)


def _age(since: str, now: datetime) -> str:
    seconds = max(0, int((now - datetime.fromisoformat(since)).total_seconds()))
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // length}{unit}" for unit, length in units if seconds >= 2 * length), f"{seconds}s")
