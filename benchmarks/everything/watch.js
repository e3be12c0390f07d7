// Counts how long the page is busy, and the longest stretch of that in which it shows no progress.
// The thin line along the top does not count as progress, since it names nothing.
() => {
  const TICK = 20, STALLED = 150, FRESH = 2000;
  const all = (id) => [...document.querySelectorAll(`[data-testid="${id}"]`)];
  let last = performance.now(), running = false, shown = false, bars = "", moved = -Infinity;
  let silent = 0;
  window.watch = { busy: 0, longest: 0, reset() { this.busy = this.longest = silent = 0; } };
  setInterval(() => {
    const now = performance.now(), step = now - last;
    const busy = running || step > STALLED; // or else the browser itself was drawing
    watch.busy += busy ? step : 0;
    silent = busy && !shown ? silent + step : 0;
    watch.longest = Math.max(watch.longest, silent);
    const text = all("stProgress").map((bar) => bar.textContent).join();
    if (text && text !== bars) moved = now;
    shown = all("stSpinner").length + all("stSkeleton").length > 0 || (text && now - moved < FRESH);
    running = all("stApp")[0].dataset.testScriptState !== "notRunning";
    [last, bars] = [now, text];
  }, TICK);
}
