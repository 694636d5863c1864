"""What the listening network answers, and about which moment."""

import numpy as np

from continuation.live.triads import TRIADS

BEAT_DELAY = 3  # each frame is asked whether a beat fell so many frames earlier
# Each step is asked about moments that lie so many seconds after its end.
PHASE_TIME, CHORD_TIME = -0.1, -0.25
COMING_TIMES = (0.6, 1.0, 1.4)
PHASES = 24
TEMPOS = np.geomspace(52, 224, 43)  # beats a minute
BAR_LENGTHS = (2, 3, 4)
PLACES = [(length, place) for length in BAR_LENGTHS for place in range(length)]
# A step's outputs -> their sizes. The place is that of the nearest beat.
STEP_OUTPUTS = {
    "phase": PHASES,
    "tempo": len(TEMPOS),
    "place": len(PLACES),
    "chord": TRIADS,
    "coming": len(COMING_TIMES) * TRIADS,
    "pitch_classes": 12,
    "music": 1,
}
