const RETRY_MILLISECONDS = 1000;

// A player in a notebook is an iframe with no address of its own.
const hasAddress = location.protocol !== "about:";
let retryTimer = 0;

/** Return the step in the address, as in "#step=15", or 0 if there is none. */
export function readStepFromLocation() {
  return Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 0);
}

/** Put `step` in the address. With `addsHistoryEntry`, the Back button returns from it. */
export function writeStepToLocation(step, addsHistoryEntry = false) {
  clearTimeout(retryTimer);
  if (!hasAddress || readStepFromLocation() === step) return;
  // Browsers limit the rate of history updates: Chromium ignores the excess, and others throw.
  retryTimer = setTimeout(writeStepToLocation, RETRY_MILLISECONDS, step);
  try {
    history[addsHistoryEntry ? "pushState" : "replaceState"](null, "", `#step=${step}`);
    if (readStepFromLocation() === step) clearTimeout(retryTimer);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
}
