const MARGIN_PX = 96;
const STABLE_FRAME_COUNT = 12;
const USER_INPUT_EVENTS = ['wheel', 'pointerdown', 'keydown'];

/**
 * Scrolls a virtual list to `selector`, using `estimateTop` until the element is rendered. Loading chunks shift the
 * element, so this repeats on each frame until the position is stable or the user scrolls. Returns a cancel function.
 */
export function scrollToElement(container: HTMLElement, selector: string, estimateTop: () => number): () => void {
  const listenerController = new AbortController();
  let stableFrameCount = 0;
  let frame = requestAnimationFrame(updateScroll);

  function cancelScroll(): void {
    cancelAnimationFrame(frame);
    listenerController.abort();
  }

  function updateScroll(): void {
    const previousTop = container.scrollTop;
    const top = container.querySelector(selector)?.getBoundingClientRect().top;
    container.scrollTop =
      top === undefined ? estimateTop() : previousTop + top - container.getBoundingClientRect().top - MARGIN_PX;
    const isMoving = Math.abs(container.scrollTop - previousTop) > 1 || container.querySelector('[aria-busy]');
    stableFrameCount = isMoving ? 0 : stableFrameCount + 1;
    if (stableFrameCount < STABLE_FRAME_COUNT) frame = requestAnimationFrame(updateScroll);
    else cancelScroll();
  }

  for (const name of USER_INPUT_EVENTS)
    container.addEventListener(name, cancelScroll, { passive: true, signal: listenerController.signal });
  return cancelScroll;
}
