"""The report's map in headless Chromium."""

import shutil
from pathlib import Path

from measure import Timer, cli, simulated
from selenium import webdriver

# Zooms in by a little on every frame, and gives the mean time between frames.
ZOOM = """
const [done] = arguments, canvas = document.querySelector("canvas"), start = performance.now();
const box = canvas.getBoundingClientRect();
const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
let frames = 0;
(function frame() {
  canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -10, ...at }));
  if (++frames <= 100) requestAnimationFrame(frame);
  else done((performance.now() - start) / 100);
})();
"""


def report(folder: Path) -> None:
    page = folder / "map.html"
    cli("map", *simulated(folder, 1, 1_000_000), "--color", "region", "-o", page)
    options = webdriver.ChromeOptions()
    options.binary_location = str(shutil.which("chromium"))
    for flag in "headless", "no-sandbox", "disable-background-networking", "window-size=1200,1000":
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        with Timer() as opening:
            browser.get(page.as_uri())
        frame = browser.execute_async_script(ZOOM)
    print(
        f"{page.stat().st_size / 1e6:.1f} MB, opens in {opening.seconds:.1f} s, "
        f"{frame:.0f} ms a frame"
    )
