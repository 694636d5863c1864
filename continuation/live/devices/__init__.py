"""Playing in real time, through a sound card, and hearing through it or a MIDI port."""

from continuation.live.devices.opening import Devices, open_devices

__all__ = ["Devices", "open_devices"]
