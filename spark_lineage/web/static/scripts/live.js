// Keeps a served page up with its store.

const EVERY = 5000;

/** A redraw would take away what the person is holding, reading or answering. */
const occupied = () =>
  document.querySelector("main:active, dialog[open]") || !getSelection().isCollapsed;

export function watch(page) {
  let [known, timer, looking] = [null, null, false];

  async function look() {
    if (looking) return;
    looking = true;
    clearTimeout(timer);
    const now = document.hidden ? null : await page.source.revision().catch(() => null);
    known ??= page.loaded.error ? "none" : now;
    if (now && now !== known && !occupied()) {
      known = now;
      await page.reload();
    }
    if (page.loaded.error?.noAnswer) known = "none";
    looking = false;
    timer = setTimeout(look, EVERY);
  }

  document.addEventListener("visibilitychange", look);
  page.source.onSignIn = () => page.loaded.error && page.reload();
  look();
}
