"""Tables that set our variants beside the source, the peers and the hardware."""

from itertools import product
from typing import NamedTuple

from ..book import REFERENCE_CARD, Chapter
from ..comparison import PeerTimes, fastest_peer, peer_times
from ..figures import significant, times
from ..results import TOTAL, Recording, Run
from ..stored import MissingResultsError
from .markdown import DASH, link, table
from .request import Named, Request, known


def workloads(request: Request) -> str:
    recording, stage = request.recording, request.stage
    measured = [name for name in recording.workloads if recording.steps(stage, name)]
    inputs = request.inputs(measured)
    names = [input.name for input in inputs]
    # A mode answers another question than the ladder does, so its peers are listed under its name.
    mode = request.text("mode")
    ours = known("variant", mode, recording.variants) if mode else recording.ladder[-1]
    peers = peer_times(request.chapter, recording, mode or stage)
    peers = [peer for peer in peers if peer.ms.keys() & set(names)]

    rows = []
    for peer in peers:
        label = f"`{peer.name}` (peer)" if peer.recorded else peer.name
        rows.append([label, *(significant(peer.ms[n]) if n in peer.ms else DASH for n in names)])
    for variant, label in request.rows(*([mode] if mode else [recording.ladder[0], ours])):
        runs = [recording.find(variant, stage, name) for name in names]
        if any(runs) and variant not in (peer.name for peer in peers):
            rows.append([label, *(significant(run.ms) if run else DASH for run in runs)])

    leads, limits = [], []
    for name in names:
        best, rival = recording.find(ours, stage, name), fastest_peer(peers, name)
        leads.append(f"**{times(rival.ms[name] / best.ms)}**" if best and rival else DASH)
        limits.append(significant(recording.limit_ms(best)) if best else DASH)
    if peers:
        rows.append([f"`{ours}` over the fastest peer", *leads])
    rows.append(["Bytes that must move, at the read bandwidth", *limits])

    caption = f"Milliseconds; {recording.card}, stage `{stage}`."
    text = table(caption, ["", *(input.label for input in inputs)], rows)
    notes = _notes(request, inputs, peers) if request.text("notes", "yes") != "no" else ""
    return f"{text}\n\n{notes}" if notes else text


def _notes(request: Request, inputs: list[Named], shown: list[PeerTimes]) -> str:
    about = request.chapter.peers
    lines = [f"- {label}: {about.workloads[n]}" for n, label in inputs if n in about.workloads]
    listed = [peer for peer in about.peers if peer.name in (times.name for times in shown)]
    lines += [
        f"- {link(peer.name, peer.url)}{': ' if peer.note else ''}{peer.note}"
        for peer in listed
        if peer.note or peer.url
    ]
    if listed and about.method:
        lines.append(f"- How the peers were timed: {about.method}")
    if not lines:
        return ""
    return "\n".join(["<details><summary>Workloads and peers</summary>\n", *lines, "\n</details>"])


def limit(request: Request) -> str:
    recording = request.recording
    rows = []
    for stage in request.stages(recording.stages):
        for input in request.inputs():
            run = recording.find("best", stage.name, input.name)
            if run and (least := recording.limit_ms(run)):
                figures = [run.counter("min_bytes") / 1e6, least, run.ms]
                where = [f"`{stage.label}`", input.label]
                rows.append([*where, *map(significant, figures), times(run.ms / least)])
    best = f"`{recording.ladder[-1]}`, ms"
    header = ["Stage", "Input", "MB that must move", "Limit, ms", best, "Distance"]
    caption = f"{recording.card}, which reads {recording.read_bandwidth_gbs:,.0f} GB/s."
    return table(caption, header, rows, text_columns=2)


def source(request: Request) -> str:
    change = request.chapter.peers.source
    if change is None:
        raise MissingResultsError(f"the peers.json of {request.chapter.name} names no source")
    rows = []
    for figure in change.figures:
        pair = [f"{x:g} {figure.unit}" if x else DASH for x in (figure.before, figure.after)]
        rows.append([figure.case, figure.card or "not stated", *pair, times(figure.gain)])
    caption = f"As reported in {link(change.title, change.url)}."
    return table(caption, ["Case", "Card", "Before", "After", "Gain"], rows, text_columns=2)


class _Case(NamedTuple):
    best: Run
    baseline: Run | None
    rival: str
    lead: float
    has_peer: bool


def headline(request: Request) -> str:
    """For each chapter, the last step's lead in the usual case and in the worst."""
    card = request.text("card", REFERENCE_CARD)
    rows = []
    for chapter in request.book.chapters:
        cases = _cases(chapter, chapter.recording(card)) if card in chapter.cards() else []
        if not cases:
            continue
        whole = [case for case in cases if case.best.stage == TOTAL] or cases
        compared = [case for case in whole if case.has_peer] or whole
        usual, worst = compared[(len(compared) - 1) // 2], cases[0]
        gain = times(usual.baseline.ms / usual.best.ms) if usual.baseline else DASH
        where = f"{worst.best.input}, `{worst.best.stage}`"
        rows.append(
            [
                chapter.name,
                f"{usual.best.input}: {significant(usual.best.ms)} ms",
                gain,
                f"**{times(usual.lead)}** over {usual.rival}",
                f"{times(worst.lead)} over {worst.rival} ({where})",
            ]
        )
    header = ["Chapter", "Usual case", "Over our baseline", "Lead", "Worst case"]
    caption = (
        f"{card}. The usual case is the whole operation, on the workload with the median lead. The "
        "worst is the smallest lead on any workload, in the whole or in a stage where a peer was "
        "timed on that workload."
    )
    return table(caption, header, rows, text_columns=len(header))


def _cases(chapter: Chapter, recording: Recording) -> list[_Case]:
    """Smallest lead first. Our baseline competes too: a slow peer, or none, would flatter us.

    Steps move work from stage to stage, so a stage counts only where a peer was timed on it.
    """
    cases = []
    for stage, name in product(recording.stages, [*recording.workloads, recording.default_input]):
        peers = peer_times(chapter, recording, stage)
        best, baseline = (recording.find(v, stage, name) for v in ("best", recording.ladder[0]))
        rivals = {peer.name: peer.ms[name] for peer in peers if name in peer.ms}
        has_peer = bool(rivals)
        if baseline:
            rivals["our baseline"] = baseline.ms
        if best and rivals and (has_peer or stage == TOTAL):
            rival = min(rivals, key=rivals.__getitem__)
            cases.append(_Case(best, baseline, rival, rivals[rival] / best.ms, has_peer))
    return sorted(cases, key=lambda case: case.lead)
