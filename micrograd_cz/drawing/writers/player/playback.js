import { clamp } from "./camera.js";

/** The player's state and its transitions. `onChange(isJump)` is called after each. */
export class Playback {
  frameIndex = 0;
  isPracticing;
  isRevealed = false;
  #frames;
  #frameMilliseconds;
  #onChange;
  #timer = null;

  constructor({ frames, frameMilliseconds, isPracticing }, onChange) {
    this.#frames = frames;
    this.#frameMilliseconds = frameMilliseconds;
    this.isPracticing = isPracticing;
    this.#onChange = onChange;
  }

  get frame() {
    return this.#frames[this.frameIndex];
  }

  get lastIndex() {
    return this.#frames.length - 1;
  }

  get isPlaying() {
    return this.#timer !== null;
  }

  get isConcealed() {
    return this.isPracticing && !this.isRevealed && this.frame.step > 0;
  }

  goToFrame(frameIndex, { isJump = false, isRevealed = false } = {}) {
    this.#stopTimer();
    this.frameIndex = clamp(frameIndex, 0, this.lastIndex);
    this.isRevealed = isRevealed;
    this.#onChange(isJump);
  }

  /** Go to the last frame that is not after `step`. */
  goToStep(step) {
    this.goToFrame(this.#frames.findLastIndex((frame) => frame.step <= step));
  }

  /** Go to the start of `phase` in the current pass, or from there to its next start. */
  goToPhase(phase) {
    const starts = this.#findPhaseStarts(phase);
    const passStart = this.#findPhaseStarts("forward").findLast((i) => i <= this.frameIndex) ?? 0;
    const minIndex = starts.includes(this.frameIndex) ? this.frameIndex + 1 : passStart;
    this.goToFrame(starts.find((index) => index >= minIndex) ?? starts[0], { isJump: true });
  }

  goForward() {
    this.#stopTimer();
    this.#advancePlayback();
  }

  goBackward() {
    this.goToFrame(this.frameIndex - 1, { isRevealed: true });
  }

  togglePlay() {
    if (this.isPlaying) {
      this.#stopTimer();
    } else {
      if (this.#isFinished) this.goToFrame(0);
      this.#timer = setInterval(() => this.#advancePlayback(), this.#frameMilliseconds);
    }
    this.#onChange(false);
  }

  togglePractice() {
    this.isPracticing = !this.isPracticing;
    this.goToFrame(this.frameIndex);
  }

  get #isFinished() {
    return this.frameIndex === this.lastIndex && !this.isConcealed;
  }

  /** Reveal a concealed result, or else show the next frame. */
  #advancePlayback() {
    this.isRevealed = this.isConcealed || this.frameIndex === this.lastIndex;
    if (!this.isRevealed) this.frameIndex += 1;
    if (this.#isFinished) this.#stopTimer();
    this.#onChange(false);
  }

  #stopTimer() {
    clearInterval(this.#timer);
    this.#timer = null;
  }

  #findPhaseStarts(phase) {
    const isInPhase = (index) => this.#frames[index]?.phase === phase;
    return [...this.#frames.keys()].filter((index) => isInPhase(index) && !isInPhase(index - 1));
  }
}
