"""The default settings of calibration. The command line reads them without importing NumPy."""

DEFAULT_CONFIDENCE = 0.8
DEFAULT_HELD_OUT_FRACTION = 0.4
