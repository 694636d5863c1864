"""What printing, age, a scanner or a camera do to a page, for a batch of crops at once."""

import torch
import torch.nn.functional as F
from torch import Tensor

_COARSEST = 0.5  # of the network's resolution: six pixels a staff space
# Shares of the crops that suffer each harm; the first two at full wear.
_THRESHOLDED = 0.6
_HOLED = 0.2
_SPECKED = 0.25
_COARSE = 0.2
_FADED, _MOST_FADING = 0.4, 0.4
_SHOWING_THROUGH, _DARKEST_OVERLEAF = 0.15, 0.25
_GREY_PAPER = 0.3
_NOISE_CELLS = (1.75, 27, 2.75)  # pixels of the grain, of patches and of flecks
_USUAL_THRESHOLD = 0.42
# At full wear: how far a page's threshold strays, and at most, its patches' and its grain.
_THRESHOLD_STRAYS, _PATCHINESS, _GRAININESS = (-0.18, 0.14), 0.07, 0.2
_CONTRAST = (1.3, 3.0)  # of a thresholded edge
_LEAST_BLUR = 0.2  # pixels
_BLACK_FROM, _COARSEST_IN_BLACK = (0.25, 0.42), 0.7  # a coarse scan's threshold, and its scale


def worn(ink: Tensor, wear: float) -> Tensor:
    """`ink` is (crops, 1, side, side), 1 for black. `wear` runs from 0 to 1."""
    ink = _blurred(ink, _LEAST_BLUR + wear * uniform(ink, 0, 1) ** 2)
    grain, patches, flecks = (smooth_noise(ink, cell) for cell in _NOISE_CELLS)
    thresholded = _thresholded(ink, grain, patches, wear)
    ink = torch.lerp(ink, thresholded, _sometimes(ink, _THRESHOLDED * wear))
    holes = (2 * (flecks + 0.3 * patches) - 3).clamp(0, 1)
    specks = (-3 * flecks - uniform(ink, 5.5, 8)).clamp(0, 1)
    ink = ink * (1 - _sometimes(ink, _HOLED * wear) * holes)
    ink = torch.maximum(ink, _sometimes(ink, _SPECKED) * specks)
    ink = torch.lerp(ink, _coarsely_scanned(ink), _sometimes(ink, _COARSE))
    faded = ink * (1 - _sometimes(ink, _FADED) * uniform(ink, 0, _MOST_FADING))
    showing_through = _sometimes(ink, _SHOWING_THROUGH) * uniform(ink, 0, _DARKEST_OVERLEAF)
    overleaf = ink.roll(1, 0).flip(3) * showing_through
    paper = uniform(ink, 0, 0.1) + 0.03 * patches + uniform(ink, 0, 0.08) * grain
    return (torch.maximum(faded, overleaf) + _sometimes(ink, _GREY_PAPER) * paper).clamp(0, 1)


def uniform(crops: Tensor, low: float, high: float) -> Tensor:
    """One value for each crop."""
    return torch.empty(len(crops), 1, 1, 1, device=crops.device).uniform_(low, high)


def smooth_noise(crops: Tensor, cell: float) -> Tensor:
    """Of the crops' shape, with independent values every `cell` pixels."""
    knots = round(crops.shape[-1] / cell)
    noise = torch.randn(*crops.shape[:2], knots, knots, device=crops.device)
    return F.interpolate(noise, crops.shape[-1], mode="bilinear")


def _sometimes(crops: Tensor, share: float) -> Tensor:
    return (uniform(crops, 0, 1) < share).float()


def _blurred(ink: Tensor, sigmas: Tensor) -> Tensor:
    count, offsets = len(ink), torch.arange(-2.0, 3.0, device=ink.device)
    kernel = torch.softmax(-0.5 * (offsets / sigmas) ** 2, -1)  # (crops, 1, 1, 5)
    planes = F.conv2d(ink.transpose(0, 1), kernel, padding=(0, 2), groups=count)
    return F.conv2d(planes, kernel.transpose(2, 3), padding=(2, 0), groups=count).transpose(0, 1)


def _thresholded(ink: Tensor, grain: Tensor, patches: Tensor, wear: float) -> Tensor:
    strays = uniform(ink, *_THRESHOLD_STRAYS) + patches * uniform(ink, 0, _PATCHINESS)
    level = _USUAL_THRESHOLD + wear * strays
    rough = ink + grain * uniform(ink, 0, _GRAININESS * wear) * (ink + 0.15).sqrt()
    return (0.5 + (rough - level) * uniform(ink, *_CONTRAST)).clamp(0, 1)


def _coarsely_scanned(ink: Tensor) -> Tensor:
    """In grey, or in black and white with ragged edges."""
    side, scale = ink.shape[-1], _COARSEST + (1 - _COARSEST) * torch.rand(()).item()
    small = F.interpolate(ink, round(side * scale), mode="bilinear", antialias=True)
    in_black = (small > uniform(ink, *_BLACK_FROM)).float()
    small = torch.lerp(small, in_black, _sometimes(ink, 0.5 * (scale > _COARSEST_IN_BLACK)))
    return F.interpolate(small, side, mode="bicubic").clamp(0, 1)
