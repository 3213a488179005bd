// Keeps a page's figures current while a crawl runs. It swaps only the parts that changed, so typing goes on.
const PAUSE_MS = 1000;

async function update() {
  try {
    const reply = await fetch(location.href);
    if (reply.status === 401) return location.reload(); // the folder now holds private pages
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (!next || next.isEqualNode(part)) continue;
      const hadFocus = part.contains(document.activeElement) && document.activeElement.textContent;
      part.replaceWith(next);
      const controls = hadFocus ? [...next.querySelectorAll("a, button")] : [];
      (controls.find((each) => each.textContent === hadFocus) ?? controls[0])?.focus({ preventScroll: true });
    }
  } catch {
    // The server may be back in a moment.
  }
  if (document.querySelector("[data-running]")) setTimeout(update, PAUSE_MS);
}

setTimeout(update, PAUSE_MS);
