const RETRY_MILLISECONDS = 1000;

// A player in a notebook is an iframe with no address of its own.
const hasAddress = location.protocol !== "about:";
let retryTimer = 0;

/** Return the state in the address, as in "#step=15&practice=1". */
export function readLocation(isPracticingByDefault) {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const practice = parameters.get("practice");
  return {
    step: Number(parameters.get("step")) || 0,
    isPracticing: practice === null ? isPracticingByDefault : practice !== "0",
  };
}

/** Put the state in the address. With `addsHistoryEntry`, the Back button returns from it. */
export function writeLocation({ step, isPracticing }, isPracticingByDefault, addsHistoryEntry) {
  const practice = isPracticing === isPracticingByDefault ? "" : `&practice=${+isPracticing}`;
  setHash(`#step=${step}${practice}`, addsHistoryEntry);
}

function setHash(hash, addsHistoryEntry = false) {
  clearTimeout(retryTimer);
  if (!hasAddress || (location.hash || "#step=0") === hash) return;
  // Browsers limit the rate of history updates: Chromium ignores the excess, and others throw.
  retryTimer = setTimeout(setHash, RETRY_MILLISECONDS, hash);
  try {
    history[addsHistoryEntry ? "pushState" : "replaceState"](null, "", hash);
    if (location.hash === hash) clearTimeout(retryTimer);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
}
