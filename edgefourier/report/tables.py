"""The report's tables and cards."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.details import CONFIDENCES, GroupScore, Traits
from edgefourier.evaluation.metrics import Confusion
from edgefourier.model.summary import Summary
from edgefourier.report.markup import Html, table, tag
from edgefourier.text import count, percent, side

_MOST_CLASSES_WITH_COUNTS = 12
_MOST_GROUPS = 100
_THRESHOLDS = 0, 128, 153, 179, 204, 230, 242, 252  # 0.5 to 0.9, 0.95 and 0.99
_TRAITS, _LEAST_TRAIT_BITS = 3, 0.05
_PARTS = {
    "header": "settings, framing and checksum",
    "front end": "makes features from raw samples",
    "teaching": "where each class lies",
    "regimes": "the ways of running that are normal",
    "bounds": "tell an unfamiliar input",
    "events": "the rule for firing",
    "terms": "tests on inputs, shared by all concepts",
    "weights": "by concept, class and term",
    "names": "firmware keeps only class names",
    "correction": "what the device learns for itself",
    "pool": "concepts of the device's own",
    "switching": "scores of concepts and classes",
    "scratch": "for one row",
    "handle": "on a 32-bit chip",
}


def by_class(classes: Sequence[object], scores: Confusion, noun: str) -> Html:
    totals = scores.counts.sum(axis=1).tolist()
    rows = [
        (name, f"{total:,}", _meter(recall), _meter(precision))
        for name, total, recall, precision in zip(classes, totals, scores.recall, scores.precision, strict=False)
    ]
    return table(rows, "figures", ("class", f"{noun}s", "recall", "precision"))


def confusion(classes: Sequence[object], scores: Confusion) -> Html:
    """`classes` has the spare ones too, which get a column if they were answered."""
    own = len(scores.recall)
    columns = [at for at, answers in enumerate(scores.counts.sum(axis=0)) if at < own or answers]
    dense = len(columns) > _MOST_CLASSES_WITH_COUNTS
    rows = [
        tag("tr", tag("td"), *(tag("th", tag("span", classes[at]), title=classes[at], scope="col") for at in columns))
    ]
    for row, (truth, counts) in enumerate(
        zip([*classes[:own], "(no such class)"], scores.counts.tolist(), strict=True)
    ):
        if (total := sum(counts)) or row < own:
            cells = [
                _cell(
                    found / total,
                    at == row < own,
                    "" if dense else f"{found:,}",
                    f"{truth} as {classes[at]}: {found:,}",
                )
                if (found := counts[at])
                else tag("td")
                for at in columns
            ]
            rows.append(tag("tr", tag("th", truth, title=truth, scope="row"), *cells))
    return tag("table", *rows, class_="confusion dense" if dense else "confusion")


def by_group(groups: Mapping[str, GroupScore], noun: str) -> Html:
    worst = sorted(groups.items(), key=lambda item: item[1].accuracy)[:_MOST_GROUPS]
    heading = "group", f"{noun}s", "this model", *["frozen model"] * any(own.frozen != own.accuracy for _, own in worst)
    rows = [
        (name or "(blank)", f"{own.rows:,}", _meter(own.accuracy), _meter(own.frozen, "frozen"))[: len(heading)]
        for name, own in worst
    ]
    rest = len(groups) - len(worst)
    more = [tag("p", f"And {count(rest, 'more group')}, none of them worse.", class_="note")] if rest else []
    return tag("div", table(rows, "figures", heading), *more)


def thresholds(by_confidence: NDArray[np.int64], noun: str) -> Html:
    """What firmware gets if it acts only on answers of at least some confidence."""
    rows, total = dict[int, Sequence[object]](), by_confidence.sum()
    for least in _THRESHOLDS:
        right, wrong = by_confidence[least:].sum(axis=0).tolist()
        if kept := right + wrong:
            name = tag("span", f"{least / (CONFIDENCES - 1):.2f} ", tag("span", f"({least})", class_="note"))
            rows.setdefault(kept, (name if least else "any", _meter(kept / total, "kept"), _meter(right / kept)))
    return table(rows.values(), "figures", ("confidence from", f"{noun}s kept", "right, of those"))


def traits(model: Summary, found: Traits, scores: Confusion) -> Html:
    """Each class against the rest, and against the one that it is most confused with."""
    seen, (means, deviations) = np.flatnonzero(found.rows).tolist(), found.spreads
    lows, highs = (means - deviations)[seen].min(axis=0), (means + deviations)[seen].max(axis=0)
    widths, cards = np.where(highs > lows, highs - lows, 1), []
    starts, lengths = (means - deviations - lows) / widths, 2 * deviations / widths

    def spread(own: int, others: list[int], feature: int) -> Html:
        bars = [
            tag(
                "i",
                class_="right" if number == own else "other",
                style=f"left:{starts[number, feature]:.1%};width:{lengths[number, feature]:.1%}",
                title=f"{model.classes[number]}: {means[number, feature]:,.0f} ± {deviations[number, feature]:,.0f}",
            )
            for number in (own, *others)
        ]
        return tag("div", *bars, class_="spread")

    def against(own: int, others: list[int]) -> Html:
        bits, higher = found.contrast(own, others)
        rows = [
            (model.inputs[at], "higher" if higher[at] else "lower", f"{bits[at]:.1f} bits", spread(own, others, at))
            for at in np.argsort(-bits)[:_TRAITS].tolist()
            if bits[at] >= _LEAST_TRAIT_BITS
        ]
        return table(rows, "traits") if rows else tag("p", "No feature sets it apart here.", class_="note")

    for own in seen:
        others = [number for number in seen if number != own]
        mixed = scores.counts[own, others] + scores.counts[others, own]
        parts = [tag("h3", model.classes[own]), against(own, others)]
        if mixed.any() and len(others) > 1:
            rival = others[mixed.argmax()]
            note = (
                f"Against {model.classes[rival]} alone, with which it is confused most ({count(mixed.max(), 'time')}):"
            )
            parts += [tag("p", note, class_="note"), against(own, [rival])]
        cards.append(tag("div", *parts))
    return tag("div", *cards, class_="cards")


def concepts(model: Summary, shares: NDArray[np.float64], noun: str) -> Html:
    most = max((abs(effect.bits) for effects in model.strongest for effect in effects), default=0) or 1
    cards = []
    for number, effects in enumerate(model.strongest):
        notes = ["the whole log's"] * (number < model.concepts - model.concepts_found)
        notes += [f"answered {percent(shares[number])} of {noun}s"]
        notes += ["active at the start"] * (number == model.first_concept)
        rows = [
            (one.term, side(one.bits, one.label), f"{abs(one.bits):.1f} bits", _bar(abs(one.bits) / most))
            for one in effects
        ]
        terms = table(rows, "terms") if rows else tag("p", "No input counts.", class_="note")
        cards.append(tag("div", tag("h3", f"Concept {number} ", tag("span", ", ".join(notes), class_="note")), terms))
    return tag("div", *cards, class_="cards stacked")


def memory(model: Summary) -> Html:
    cards = []
    for name, parts in ("Flash", model.flash), ("RAM", model.ram):
        total = sum(parts.values())
        rows = [
            (part, tag("span", _PARTS.get(part, ""), class_="note"), f"{size:,}", _bar(size / total))
            for part, size in parts.items()
        ]
        cards.append(tag("div", tag("h3", f"{name}: {total:,}"), table(rows, "parts")))
    return tag("div", *cards, class_="cards")


def _cell(share: float, right: bool, text: str, title: str) -> Html:
    depth = share**0.5  # so that rare mistakes can be seen
    colour, ink = "31 102 179" if right else "200 60 50", "#fff" if depth > 0.7 else "inherit"
    return tag("td", text, title=title, style=f"background:rgb({colour}/{depth:.2f});color:{ink}")


def _bar(share: float) -> Html:
    return tag("div", class_="bar", style=f"width:{share:.0%}")


def _meter(share: float | None, kind: str = "") -> Html:
    return tag("div", tag("span", percent(share)), tag("div", _bar(share) if share else ""), class_=f"meter {kind}")
