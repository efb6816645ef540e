import { clamp } from "./geometry.js";

/** The player's state and its transitions. `onChange(isJump)` is called after each. */
export class Playback {
  frameIndex = 0;
  isPracticing = false;
  #isRevealed = false;
  #origin = null; // the state before the user followed a number to its step
  #frames;
  #frameMilliseconds;
  #onChange;
  #timer = null;

  constructor({ frames, frameMilliseconds }, onChange) {
    this.#frames = frames;
    this.#frameMilliseconds = frameMilliseconds;
    this.#onChange = onChange;
  }

  get frame() {
    return this.#frames[this.frameIndex];
  }

  get lastIndex() {
    return this.#frames.length - 1;
  }

  /** The version of the frame to display: "normal", or in practice mode "question" or "answer". */
  get variant() {
    if (!this.isPracticing) return "normal";
    return this.#isRevealed || !this.frame.question ? "answer" : "question";
  }

  /** What `runPrimaryAction` does now. It is also the key of the button's label. */
  get primaryAction() {
    if (!this.isPracticing) return this.#timer === null ? "play" : "pause";
    if (this.#origin) return "return";
    if (this.variant === "question") return "reveal";
    return this.frameIndex === this.lastIndex ? "restart" : "continue";
  }

  runPrimaryAction() {
    const actions = {
      play: () => this.#startPlayback(),
      pause: () => this.goToFrame(this.frameIndex),
      return: () => this.goToFrame(this.#origin.frameIndex, this.#origin),
      reveal: () => this.goForward(),
      continue: () => this.goForward(),
      restart: () => this.goToFrame(0),
    };
    actions[this.primaryAction]();
  }

  goToFrame(frameIndex, { isJump = false, isRevealed = false, origin = null } = {}) {
    clearInterval(this.#timer);
    this.#timer = null;
    this.frameIndex = clamp(frameIndex, 0, this.lastIndex);
    this.#isRevealed = isRevealed;
    this.#origin = origin;
    this.#onChange(isJump);
  }

  /** Go to the last frame that is not after `step`. */
  restoreState({ step, isPracticing }) {
    this.isPracticing = isPracticing && this.#frames.some((frame) => frame.question);
    this.goToFrame(this.#frames.findLastIndex((frame) => frame.step <= step));
  }

  /** Show the frame that produced a number. */
  goToSource(sourceIndex) {
    const origin = this.#origin ?? { frameIndex: this.frameIndex, isRevealed: this.#isRevealed };
    this.goToFrame(sourceIndex, { isJump: true, isRevealed: true, origin });
  }

  /** Go to the start of `phase` in the current pass, or from there to its next start. */
  goToPhase(phase) {
    const starts = this.#findPhaseStarts(phase);
    const passStart = this.#findPhaseStarts("forward").findLast((i) => i <= this.frameIndex) ?? 0;
    const minIndex = starts.includes(this.frameIndex) ? this.frameIndex + 1 : passStart;
    this.goToFrame(starts.find((index) => index >= minIndex) ?? starts[0], { isJump: true });
  }

  /** Reveal a concealed result, or else show the next frame. */
  goForward() {
    const isRevealed = this.variant === "question" || this.frameIndex === this.lastIndex;
    this.goToFrame(this.frameIndex + (isRevealed ? 0 : 1), { isRevealed });
  }

  goBackward() {
    this.goToFrame(this.frameIndex - 1, { isRevealed: this.frameIndex > 0 });
  }

  togglePractice() {
    this.isPracticing = !this.isPracticing;
    this.goToFrame(this.frameIndex);
  }

  #startPlayback() {
    if (this.frameIndex === this.lastIndex) this.frameIndex = 0;
    this.#timer = setInterval(() => {
      this.frameIndex += 1;
      if (this.frameIndex < this.lastIndex) this.#onChange(false);
      else this.goToFrame(this.lastIndex);
    }, this.#frameMilliseconds);
    this.#onChange(false);
  }

  #findPhaseStarts(phase) {
    const isInPhase = (index) => this.#frames[index]?.phase === phase;
    return [...this.#frames.keys()].filter((index) => isInPhase(index) && !isInPhase(index - 1));
  }
}
