// Counts how long the page is busy, and the longest stretch of that in which it shows no progress:
// no spinner, and no bar that is under way. The thin line along the top does not count.
() => {
  const TICK = 20, STALLED = 150;
  const SIGNS = `[data-testid="stSpinner"], [data-testid="stSkeleton"],
    [data-testid="stProgress"] [role="progressbar"]:not([aria-valuenow="100"])`;
  const app = document.querySelector('[data-testid="stApp"]');
  let last = performance.now(), running = false, shown = false, silent = 0;
  window.watch = { busy: 0, longest: 0, reset() { this.busy = this.longest = silent = 0; } };
  setInterval(() => {
    const now = performance.now(), step = now - last;
    const busy = running || step > STALLED; // or else the browser itself was drawing
    watch.busy += busy ? step : 0;
    silent = busy && !shown ? silent + step : 0;
    watch.longest = Math.max(watch.longest, silent);
    shown = document.querySelector(SIGNS) !== null;
    running = app.dataset.testScriptState !== "notRunning";
    last = now;
  }, TICK);
}
