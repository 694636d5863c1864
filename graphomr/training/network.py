"""The symbol network: a small U-Net from ink to symbol centres, their attributes, and masks."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphomr.symbols import ATTRIBUTES, CELL, FAMILIES, MASK_CELL, MASKS, MEASURES

SUBCELLS = CELL // MASK_CELL
# Where else the attribute reader looks, in cells of 8 pixels down and across: along a stem and the
# ledger lines, and towards an accidental, a dot or a tie.
_GLANCES = ((-4, 0), (-2, 0), (2, 0), (4, 0), (0, -4), (0, -2), (0, 2), (0, 4))
_FURTHEST_GLANCE = 4


@dataclass(frozen=True)
class Size:
    """Channels at 1/2, 1/4, 1/8 and 1/16 of the page's size, and in the attribute reader."""

    half: int = 16
    quarter: int = 48
    eighth: int = 80
    sixteenth: int = 112
    reader: int = 192


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: tuple[int, int] = (3, 3)) -> None:
        super().__init__()
        padding = (kernel[0] // 2, kernel[1] // 2)
        self.convolve = nn.Conv2d(channels, channels, kernel, padding=padding, bias=False)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.norm(self.convolve(x)))


class SymbolNetwork(nn.Module):
    OUTPUTS = ("peaks", "strengths", "attributes", "masks")

    def __init__(self, size: Size) -> None:
        super().__init__()
        fine, middle, coarse = size.quarter, size.eighth, size.sixteenth
        self.fine = nn.Sequential(
            convolution(1, size.half, 4, 2), convolution(size.half, fine, 4, 2), Residual(fine)
        )
        self.middle = nn.Sequential(
            convolution(fine, middle, 3, 2), Residual(middle), Residual(middle)
        )
        # The long kernels follow stems to their beams, and ties and beams to their ends.
        self.coarse = nn.Sequential(
            convolution(middle, coarse, 3, 2),
            Residual(coarse),
            Residual(coarse, (7, 1)),
            Residual(coarse, (1, 7)),
            Residual(coarse),
            Residual(coarse),
        )
        self.coarse_up = convolution(coarse, middle, 1)
        self.middle_mix = Residual(middle)
        # Each coarse cell tells its four fine cells different things: thirds are 3 cells apart.
        self.middle_up = nn.Sequential(convolution(middle, 4 * fine, 1), nn.PixelShuffle(2))
        self.fine_mix = nn.Sequential(Residual(fine), Residual(fine))
        self.centre_head = nn.Conv2d(fine, len(FAMILIES), 1)
        self.mask_head = nn.Conv2d(fine, len(MASKS) * SUBCELLS**2, 1)
        self.reader = nn.Linear(fine + middle, size.reader)
        self.glance_reader = nn.Linear(len(_GLANCES) * middle, size.reader, bias=False)
        self.second_reader = nn.Linear(size.reader, size.reader)
        self.attribute_head = nn.Linear(size.reader, sum(ATTRIBUTES.values()) + len(MEASURES))
        for head in (self.centre_head, self.mask_head):
            assert head.bias is not None
            nn.init.constant_(head.bias, -4.0)  # nearly every cell is blank paper

    def features(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 1, H, W), 1 for black, to maps at H/4 and H/8. H and W are multiples of 16."""
        fine = self.fine(ink)
        middle = self.middle(fine)
        coarse = F.interpolate(self.coarse_up(self.coarse(middle)), scale_factor=2.0)
        middle = self.middle_mix(middle + coarse)
        return self.fine_mix(fine + self.middle_up(middle)), middle

    def read(self, fine: Tensor, middle: Tensor, cells: Tensor) -> Tensor:
        """Attribute logits and measures at `cells`, rows of (image, y, x)."""
        image, y, x = cells[:, 0], cells[:, 1], cells[:, 2]
        near = fine.permute(0, 2, 3, 1)[image, y, x]
        padded = F.pad(middle, [_FURTHEST_GLANCE] * 4).permute(0, 2, 3, 1)
        down, across = torch.tensor([(0, 0), *_GLANCES], device=cells.device).T + _FURTHEST_GLANCE
        seen = padded[image[:, None], y[:, None] // 2 + down, x[:, None] // 2 + across]
        here, glances = torch.cat([near, seen[:, 0]], 1), seen[:, 1:].flatten(1)
        hidden = F.relu(self.reader(here) + self.glance_reader(glances))
        return self.attribute_head(hidden + F.relu(self.second_reader(hidden)))

    def forward(self, ink: Tensor, threshold: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Peaks as rows of (family, y, x), their strengths and attributes, and the masks."""
        fine, middle = self.features(ink)
        centres = torch.sigmoid(self.centre_head(fine))
        is_peak = (centres >= F.max_pool2d(centres, 3, 1, 1)) & (centres > threshold)
        peaks = torch.nonzero(is_peak)  # (n, 4): image, family, y, x
        strengths = centres[peaks[:, 0], peaks[:, 1], peaks[:, 2], peaks[:, 3]]
        masks = F.pixel_shuffle(torch.sigmoid(self.mask_head(fine)) * 255, SUBCELLS)
        attributes = self.read(fine, middle, peaks[:, [0, 2, 3]])
        return peaks[:, 1:], strengths, attributes, masks[0].to(torch.uint8)
