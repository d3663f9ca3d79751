"""Our variants beside their peers: those in a recording, and those in peers.json."""

from dataclasses import dataclass

from .book import Chapter
from .results import Recording


@dataclass(frozen=True)
class PeerTimes:
    name: str
    ms: dict[str, float]  # by input
    recorded: bool  # timed by our harness as a peer_*.cu row


def peer_times(chapter: Chapter, recording: Recording, stage: str) -> list[PeerTimes]:
    """The peers that were timed on this recording's card."""
    recorded: dict[str, dict[str, float]] = {}
    for run in recording.runs.values():
        if run.stage == stage and run.counter("peer"):
            recorded.setdefault(run.variant, {})[run.input] = run.ms
    found = [PeerTimes(name, ms, recorded=True) for name, ms in recorded.items()]
    if chapter.peers.card == recording.card:
        found += [
            PeerTimes(peer.name, dict(peer.ms[stage]), recorded=False)
            for peer in chapter.peers.peers
            if stage in peer.ms
        ]
    return found


def fastest_peer(peers: list[PeerTimes], input: str) -> PeerTimes | None:
    timed = [peer for peer in peers if input in peer.ms]
    return min(timed, key=lambda peer: peer.ms[input], default=None)
