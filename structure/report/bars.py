"""Bar numbers for the formats that need whole numbers which never go back."""

import re
from dataclasses import dataclass
from fractions import Fraction

from xunpu.score import Score


@dataclass(frozen=True)
class PrintedBar:
    number: int  # the printed one, unless the score starts to count anew
    volta: int  # 1 or 2 under the first or second of two endings that share their numbers
    lead_in: Fraction  # quarters of the bar that have passed when the measure starts


def counted_bars(score: Score) -> list[PrintedBar]:
    """One for each measure. The halves of a bar that a repeat sign splits share a number."""
    measures, bars, shift = score.measures, list[PrintedBar](), 0
    for index, measure in enumerate(measures):
        lead_in, digits = score.lead_in(index), re.match(r"\d{1,6}", measure.number)
        printed = int(digits[0]) + shift if digits else -1
        if not index:
            bars.append(PrintedBar(0 if lead_in else max(printed, 1), 0, lead_in))
            continue
        before, last = measures[index - 1], bars[-1]
        if printed == last.number and before.ending and measure.ending > before.ending:
            bars[-1] = PrintedBar(last.number, last.volta or 1, last.lead_in)
            bars.append(PrintedBar(last.number, bars[-1].volta + 1, lead_in))
        elif measure.metre == before.metre and lead_in and printed <= last.number:
            bars.append(PrintedBar(last.number, last.volta, lead_in))
        else:
            number = max(printed, last.number + 1)
            shift += number - printed if digits else 0
            bars.append(PrintedBar(number, 0, lead_in))
    return bars
