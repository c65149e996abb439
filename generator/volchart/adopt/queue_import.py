"""Adds live queues to a profile's file. Everything is checked before the file is written."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from volchart.adopt.queue_choice import Imported, QueueChoice, choose_queues
from volchart.adopt.queue_entries import Entry, fault
from volchart.errors import Finding, InputError, KeyPath, VolchartError
from volchart.files.editing import append_items
from volchart.files.reading import MIB, read_bytes, refusal
from volchart.files.source import Source, encode_like, parse_source
from volchart.files.writing import write_file
from volchart.kube.client import Kube
from volchart.live.reader import Reader
from volchart.live.state import read_state, with_pods
from volchart.model import kinds
from volchart.model.fields import dotted
from volchart.profile.layers import MAX_PROFILE_BYTES
from volchart.profile.load import LoadedProfile, parse_profile
from volchart.profile.model import Profile
from volchart.releases.stack import Stack, build_stack


@dataclass(frozen=True)
class QueueImport:
    path: Path
    before: bytes
    after: bytes
    choice: QueueChoice
    warnings: tuple[Finding, ...] = ()  # those that the profile did not have before

    def save(self) -> bool:
        """Returns whether the file changed."""
        if self.after == self.before:
            return False
        if read_bytes(self.path, MAX_PROFILE_BYTES) != self.before:
            raise VolchartError(f"{self.path} changed in the meantime, so nothing was written", "run this again")
        write_file(self.path, self.after)
        return True


def editable_path(loaded: LoadedProfile) -> Path:
    if not loaded.profile.volcano_schedulers:
        message = f"{loaded.label} has no Volcano scheduler, so it can declare no queue"
        raise VolchartError(message, "name the full-stack or scheduler-only profile that runs one")
    if loaded.path is None:
        raise VolchartError(f"{loaded.label} cannot be edited", "make a profile of your own with `volchart init`")
    return loaded.path


def plan_import(
    kube: Kube,
    loaded: LoadedProfile,
    content: bytes,
    names: Sequence[str] = (),
    scheduler: str = "",
    build: Callable[[LoadedProfile], Stack] = build_stack,
) -> QueueImport:
    """`content` is the profile's file. Raises one error that lists every queue that cannot be imported."""
    path, known = editable_path(loaded), {_identity(each) for each in build(loaded).warnings}
    if not kube.serves(kinds.QUEUE):
        raise VolchartError(f"{kube.target} has no Queue CRD, and so no queues", "check the context")
    reader = Reader(kube, required=(kinds.QUEUE, kinds.DEPLOYMENT, kinds.POD, kinds.POD_GROUP))
    state = read_state(reader)
    if len(state.volcano_schedulers) > 1 and not scheduler:
        state = with_pods(reader, state)
    choice = choose_queues(loaded.profile, state, names, scheduler)
    faulty = {each.subject for each in choice.faults if not each.location.key}
    valid = [each for each in choice.imported if each.name not in faulty]
    edited = with_entries(content, path, valid)
    try:
        stack = build(parse_profile(edited, path))
    except InputError as failure:
        errors = (each for each in failure.problems if each.severity == "error")
        # Do not report a parent as missing if it was left out above for a problem of its own.
        errors = (each for each in errors if not any(f'the parent "{name}"' in each.message for name in faulty))
        raise InputError([*choice.faults, *_by_queue(errors, loaded.profile, valid)]) from None
    if choice.faults:
        raise InputError(choice.faults)
    if _without(stack.profile, valid) != _without(loaded.profile, valid):
        message = "has a `null` that removes inherited entries, so adding queues would change other settings too"
        raise refusal(
            str(path), 0, message, "remove each of those entries with `remove: true` instead, and run this again"
        )
    warnings = tuple(each for each in stack.warnings if _identity(each) not in known)
    return QueueImport(path, content, edited, choice, warnings)


def _identity(warning: Finding) -> object:
    """Identify a warning without its line number, because the new entries shift the lines."""
    return warning.path, warning.message


def _without(profile: Profile, imported: Sequence[Imported]) -> list[object]:
    names = {each.name for each in imported}
    return [
        (
            each.model_dump(exclude={"queues"}),
            [queue for queue in getattr(each, "queues", ()) if queue.name not in names],
        )
        for each in profile.all_schedulers
    ]


def with_entries(content: bytes, path: Path, imported: Sequence[Imported]) -> bytes:
    source = parse_source(content, str(path))
    for scheduler, entries in _by_scheduler(imported).items():
        source = _with_queues(source, scheduler, entries)
    edited = encode_like(source.text, content)
    if len(edited) > MAX_PROFILE_BYTES:
        message = f"would be larger than the limit of {MAX_PROFILE_BYTES // MIB} MiB"
        raise refusal(str(path), 0, message, "name fewer queues")
    return edited


def _by_scheduler(imported: Sequence[Imported]) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for each in imported:
        found[each.scheduler].append(each.entry)
    return found


def _with_queues(source: Source, scheduler: str, entries: list[Entry]) -> Source:
    """If the scheduler is inherited or a default, add an entry for it, which is merged into that scheduler."""
    top = next(index for index, document in enumerate(source.documents) if document is not None)
    written = [each["name"] for each in source.at((top, "schedulers")) or ()]
    if scheduler in written:
        # Use the last entry, because a file may remove an inherited scheduler and then declare its own.
        index = len(written) - 1 - written[::-1].index(scheduler)
        edited = append_items(source, (top, "schedulers", index, "queues"), entries)
    else:
        edited = append_items(source, (top, "schedulers"), [{"name": scheduler, "queues": entries}])
    if edited is None:
        message = f'the queues of "{scheduler}" cannot be edited safely, as an anchor or a merge key may share them'
        raise refusal(source.file, 0, message, "write that list out in full, and run this again")
    return edited


def _by_queue(errors: Iterator[Finding], before: Profile, imported: Sequence[Imported]) -> Iterator[Finding]:
    """Report each error at its Queue. The line numbers refer to a text that is never written."""
    places: dict[KeyPath, str] = {}
    for scheduler, entries in _by_scheduler(imported).items():
        index = before.scheduler_indexes[scheduler]
        count = len(getattr(before.schedulers[index], "queues", ())) if before.schedulers else 0
        places |= {("schedulers", index, "queues", n): each["name"] for n, each in enumerate(entries, count)}
    for error in errors:
        if name := places.get(error.path[:4]):
            yield fault(name, error.message.removeprefix(f'the queue "{name}": '), error.hint, dotted(error.path[4:]))
        else:
            yield replace(error, location=replace(error.location, line=0))
