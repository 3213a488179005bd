// Runs before a page's own scripts. It tells when they have done their work, and writes down the result.
(() => {
  const QUIET_MS = 50;
  const LONGEST_AWAITED_MS = 2000;
  const DEEPEST_AWAITED = 3; // A longer chain of timers is a clock or a poll, and is not awaited.
  const { setTimeout, clearTimeout, setInterval, clearInterval, fetch } = window;
  const timers = new Set();
  let loads = 0;
  let changes = 0;
  let depth = 0;

  // These would open connections that the crawler cannot intercept.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }

  const awaiting = (set) => (callback, delay, ...values) => {
    if (typeof callback !== "function") return set(callback, delay, ...values);
    const ownDepth = depth + 1;
    const id = set(() => {
      timers.delete(id);
      depth = ownDepth;
      try {
        callback.apply(window, values);
      } finally {
        depth = 0;
      }
    }, delay);
    if (!(delay > LONGEST_AWAITED_MS) && ownDepth <= DEEPEST_AWAITED) timers.add(id);
    return id;
  };
  const forgetting = (clear) => (id) => {
    timers.delete(id);
    clear(id);
  };
  window.setTimeout = awaiting(setTimeout);
  window.setInterval = awaiting(setInterval);
  window.clearTimeout = forgetting(clearTimeout);
  window.clearInterval = forgetting(clearInterval);

  const loaded = () => {
    loads -= 1;
    changes += 1;
  };
  window.fetch = (...request) => {
    loads += 1;
    return fetch(...request).finally(loaded);
  };
  const { send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.send = function (body) {
    send.call(this, body);
    if (this.readyState === XMLHttpRequest.DONE) return;
    loads += 1;
    this.addEventListener("loadend", loaded, { once: true });
  };

  const observer = new MutationObserver(() => (changes += 1));
  const watched = { childList: true, characterData: true, subtree: true };
  observer.observe(document, watched);
  const shadowRoots = [];
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadowRoots.push(root);
    observer.observe(root, watched);
    return root;
  };

  const allRoots = () => {
    const roots = new Set([document, ...shadowRoots]);
    for (const root of roots) {
      for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.add(element.shadowRoot);
    }
    return [...roots];
  };

  // A site that routes by the fragment writes a heading's anchor as "#/page?id=heading".
  const headingNamedBy = (link) => {
    const [address, parameter] = link.href.split(/[?&](?=[^?&#]*$)/);
    const here = location.hash ? location.href : `${location.href}#/`;
    if (!parameter || address !== here || !address.includes("#")) return null;
    const target = document.getElementById([...new URLSearchParams(parameter).values()][0]);
    return target?.closest("h1, h2, h3, h4, h5, h6") ? target.id : null;
  };

  // Some tabs and accordions make a panel only when it is opened. What they then show is kept as hidden text.
  const MOST_PANELS = 30;
  const CLOSED = '[role="tab"][aria-selected="false"], [aria-expanded="false"]';
  const NO_PANEL = 'nav, aside, footer, body > header, [aria-haspopup], [role="combobox"], a[href]:not([href^="#"])';
  const panelOf = (control) => document.getElementById(control.getAttribute("aria-controls"));
  const lacksPanel = (control) => !control.closest(NO_PANEL) && !panelOf(control)?.textContent.trim();
  let closed = [];
  let added = [];
  const additions = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) added.push(...(type === "childList" ? addedNodes : [target]));
  });

  window.__onefold = {
    // Leaves a comment where each closed panel belongs, and returns those comments as markup.
    markPanels() {
      closed = [...document.querySelectorAll(CLOSED)].filter(lacksPanel).slice(0, MOST_PANELS);
      return closed.map((control, number) => {
        const mark = document.createComment(`onefold panel ${number}`);
        (control.closest('[role="tablist"], h2, h3, h4, h5, h6') ?? control).after(mark);
        return `<!--${mark.data}-->`;
      });
    },

    open(number) {
      added = [];
      additions.observe(document, watched);
      for (const type of ["mousedown", "mouseup", "click"]) {
        closed[number].dispatchEvent(new MouseEvent(type, { bubbles: true, cancelable: true }));
      }
    },

    opened(number) {
      const grown = new Set(added.filter((node) => node.isConnected && !closed[number].contains(node)));
      const isOutermost = (node) => !node || (!grown.has(node) && isOutermost(node.parentNode));
      const panel = panelOf(closed[number]);
      const copy = document.createElement("div");
      copy.hidden = true;
      for (const node of panel ? panel.childNodes : grown) {
        if (panel || isOutermost(node.parentNode)) copy.append(node.cloneNode(true));
      }
      for (const node of copy.querySelectorAll("script, noscript")) node.remove();
      return copy.outerHTML.toWellFormed();
    },

    async state() {
      const before = changes;
      await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
      return {
        is_loading: loads > 0 || document.readyState !== "complete",
        is_busy: timers.size > 0 || changes !== before,
        is_blank: !shadowRoots.length && !document.body?.innerText.trim(),
      };
    },

    markup(requested) {
      const roots = allRoots();
      for (const root of roots) {
        // Scripts and their <noscript> fallbacks are no part of the rendered page.
        for (const node of root.querySelectorAll('script:not([type$="ld+json"]), noscript')) node.remove();
        for (const link of root.querySelectorAll('a[href*="#"]:not(svg *)')) {
          const heading = headingNamedBy(link);
          if (heading) link.setAttribute("href", `#${heading}`);
        }
      }
      const [base, asked] = [document.baseURI, requested].map((url) => url.split("#")[0]);
      if (base !== asked) document.head?.prepend(Object.assign(document.createElement("base"), { href: base }));
      const page = document.documentElement;
      const start = page.cloneNode().outerHTML.replace(/<\/html>$/, "");
      return `<!DOCTYPE html>${start}${page.getHTML({ shadowRoots: roots.slice(1) })}</html>`.toWellFormed();
    },
  };
})();
