"""Start the demo: `python app.py`."""

from harness.runtime.session import enable_background_conversion
from harness.ui.app import build_demo, launch_demo

demo = build_demo()

if __name__ == "__main__":
    enable_background_conversion()
    launch_demo(demo)
