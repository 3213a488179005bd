// Onefold's search box:
//   <script src="https://example.com/search/widget.js" defer></script>
//   <onefold-search></onefold-search>, or <onefold-search dialog></onefold-search> for a button
(() => {
  if (customElements.get("onefold-search")) return;

  const SERVER = new URL(".", document.currentScript.src);
  const PAUSE_MS = 120; // The wait between a key press and its search.
  const REST_MS = 2000; // After this pause, what was typed is logged as a search.
  const TIMEOUT_MS = 8000;
  const LIMIT = 6, MOST_HITS = 50;
  const VARIANTS = 3; // for each hit, unless it is the only one
  const MARGIN = 8, GAP = 4, ENOUGH_HEIGHT = 240, MOST_HEIGHT = 544, LEAST_WIDTH = 416; // of the panel, in pixels
  const TEXTS = {
    label: "Search",
    placeholder: "Search",
    results: "Results: {n}",
    "all-results": "See all {n} results",
    "no-results": "Nothing found for “{q}”",
    "did-you-mean": "Did you mean “{q}”?",
    corrected: "With results for “{q}”",
    dropped: "No page has every word. Missing: “{q}”",
    about: "~{n}",
    close: "Close",
    busy: "Too many searches. Wait a moment.",
    unavailable: "Search is not available right now.",
  };

  const sheet = new CSSStyleSheet(); // Unlike a <style>, it passes the page's content security policy.
  sheet.replaceSync(`
    :host { display: block; position: relative; max-width: var(--onefold-width, 36rem);
      --paper: var(--onefold-background, light-dark(#fff, #201f1c));
      --ink: var(--onefold-text, light-dark(#23201b, #ece7dd));
      --soft: var(--onefold-muted, light-dark(#686154, #b5aea0));
      --rim: var(--onefold-border, light-dark(#8f8778, #7b7568));
      --accent: var(--onefold-accent, light-dark(#1c4f9c, #92b9f7));
      --radius: var(--onefold-radius, 8px); }
    :host([hidden]), [hidden], p:empty { display: none; }
    * { box-sizing: border-box; }
    /* This inherits the page's text colour. Its transition event shows when the site changes its theme. */
    .ink { position: absolute; transition: color 1ms; }
    .ink ~ *, :host([theme=light]) .ink ~ * { color-scheme: light; }
    .ink.pale ~ *, :host([theme=dark]) .ink ~ * { color-scheme: dark; }
    :host([theme=system]) .ink ~ * { color-scheme: light dark; }
    form, button { color: var(--ink); font-family: var(--onefold-font, inherit); font-size: 16px; font-weight: 400;
      line-height: 1.4; text-align: start; text-transform: none; white-space: normal; }
    input, button, dialog, .panel { border: 1px solid var(--rim); border-radius: var(--radius); background: var(--paper); }
    input, button { min-height: 44px; padding: 0 .8em; }
    input { width: 100%; color: inherit; font: inherit; appearance: none; }
    input::placeholder { color: var(--soft); }
    input:focus, button:focus-visible { outline: 2px solid var(--accent); outline-offset: -1px; }
    button { cursor: pointer; }
    .panel { padding: 0; overflow: auto; overscroll-behavior: contain; overflow-wrap: anywhere; color: inherit; }
    .panel[popover] { inset: auto; margin: 0; box-shadow: 0 8px 24px #0003; }
    :host([dialog]) { display: inline-block; }
    .opener { display: flex; align-items: center; justify-content: space-between; gap: 1.5em; width: 100%; color: var(--soft); }
    kbd { font: inherit; font-size: .8em; }
    dialog { width: min(40rem, 100vw - 16px); max-width: none; max-height: none; margin: min(10dvh, 5vw) auto auto; padding: 0; }
    dialog::backdrop { background: #0008; }
    dialog form { display: grid; grid-template-columns: 1fr auto; gap: 8px; padding: 8px; }
    dialog .panel { grid-column: 1 / -1; max-height: calc(80dvh - 70px); border: 0; }
    @media (pointer: coarse) { kbd { display: none; } }
    a, p { display: block; margin: 0; padding: .65em .8em; color: inherit; text-decoration: none; }
    a { min-height: 44px; border-inline-start: 3px solid transparent; }
    a:hover, a[aria-selected=true] { background: color-mix(in srgb, var(--accent) 12%, transparent); }
    a[aria-selected=true] { border-color: var(--accent); }
    .variant { min-height: 0; padding: .4em .8em .4em 1.8em; color: var(--accent); font-size: .875em; }
    b, small { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; }
    b, .more { color: var(--accent); font-weight: 600; }
    .section { color: var(--ink); font-weight: 600; }
    small, p { color: var(--soft); font-size: .875em; }
    mark { border-radius: 2px; background: var(--onefold-highlight, light-dark(#fde8a8, #5c4a14)); color: var(--ink); }
    [role=status] { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
    @media (forced-colors: active) { a { border: 0; } a[aria-selected=true] { outline: 2px solid; outline-offset: -2px; } }
  `);

  // Strings among the children become text nodes, so nothing from a page is ever parsed as markup.
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  function marked(text, highlights = []) {
    const letters = [...text]; // the server counts code points
    const parts = [];
    let done = 0;
    for (const [start, end] of highlights) {
      parts.push(letters.slice(done, start).join(""), element("mark", {}, letters.slice(start, end).join("")));
      done = end;
    }
    return [...parts, letters.slice(done).join("")];
  }

  const address = (path, params) => new URL(`${path}?${new URLSearchParams(params)}`, SERVER);
  // A hit links to the page that has the snippet's words, which may be a folded copy.
  const target = (hit) => (hit.section_url !== hit.url && hit.section_url) || hit.matched_url || hit.url;
  // A label is a version, a language's code, or both. The language is named as its own readers know it.
  const labelOf = ({ label }) => label?.replace(/(?<=^| )[a-z]{2}$/, (code) => new Intl.DisplayNames(code, { type: "language" }).of(code));
  const tell = (params) => navigator.sendBeacon(address("api/searches", params));

  const here = () => location.href.split("#")[0];
  const isTyping = (event) => {
    const [field] = event.composedPath();
    return field.isContentEditable || field.matches?.("input, textarea, select");
  };

  // Painting a pixel reads a colour in whichever notation the site wrote it.
  function isPale(colour) {
    const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
    return 0.3 * red + 0.59 * green + 0.11 * blue > 150;
  }

  // What was typed on this page is kept for the Back button, in this tab only.
  const kept = {
    key: () => `onefold-search ${here()}`,
    put(query) { try { sessionStorage.setItem(this.key(), query); } catch { /* Storage is switched off. */ } },
    take() {
      if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return "";
      try { return sessionStorage.getItem(this.key()) ?? ""; } catch { return ""; }
    },
  };

  class SearchBox extends HTMLElement {
    #input; #panel; #list; #note; #status; #dialog;
    #asking; #pause; #rest; #connection;
    #shown = null; // the results in the list
    #told = ""; // the query that was last logged
    #active = -1;
    #hasFailed = false;

    connectedCallback() {
      if (!this.shadowRoot) this.#build();
      this.#matchPage();
      const { signal } = (this.#connection = new AbortController());
      if (this.#dialog) return document.addEventListener("keydown", (event) => this.#shortcut(event), { signal });
      for (const source of [window, visualViewport]) {
        for (const name of ["scroll", "resize"]) source.addEventListener(name, () => this.#place(), { signal, capture: true });
      }
    }

    disconnectedCallback() {
      this.#connection.abort();
      this.#stop();
    }

    #build() {
      const label = this.#text("label");
      this.#input = element("input", {
        type: "search", role: "combobox", part: "input", dir: "auto", maxlength: 200, "aria-label": label,
        "aria-autocomplete": "list", "aria-controls": "list", "aria-expanded": false, enterkeyhint: "search",
        placeholder: this.#text("placeholder"), autocomplete: "off", autocapitalize: "off", spellcheck: false,
      });
      this.#input.value = this.#told = kept.take();
      this.#list = element("div", { id: "list", role: "listbox", "aria-label": label });
      this.#note = element("p", {});
      this.#panel = element("div", { class: "panel", part: "panel", tabindex: -1, hidden: "" }, this.#note, this.#list);
      this.#status = element("div", { role: "status" });
      const form = element("form", { role: "search" }, this.#input, this.#panel, this.#status);
      this.attachShadow({ mode: "open", delegatesFocus: true }).adoptedStyleSheets = [sheet];

      form.addEventListener("submit", (event) => this.#submit(event));
      this.#input.addEventListener("input", () => this.#typed());
      this.#input.addEventListener("keydown", (event) => this.#pressed(event));
      for (const name of ["focus", "click"]) {
        this.#input.addEventListener(name, () => (this.#isCurrent ? this.#open(true) : this.#typed()));
      }
      this.#input.addEventListener("blur", () => { this.#count(); if (!this.#dialog) this.#open(false); });
      this.#panel.addEventListener("mousedown", (event) => event.preventDefault()); // the focus stays in the box

      const ink = element("span", { class: "ink" });
      ink.addEventListener("transitionend", () => this.#matchPage());
      this.shadowRoot.append(ink);

      if (this.hasAttribute("dialog")) return this.#buildDialog(form, label);
      this.#panel.popover = "manual"; // A popover lies above the whole page, so no ancestor can clip it.
      this.shadowRoot.append(form);
    }

    #buildDialog(form, label) {
      const keys = /Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K";
      const opener = element("button",
        { class: "opener", part: "button", "aria-haspopup": "dialog", "aria-keyshortcuts": "Control+K Meta+K /" },
        label, element("kbd", { "aria-hidden": true }, keys));
      const closer = element("button", { type: "button" }, this.#text("close"));
      this.#input.after(closer);
      this.#dialog = element("dialog", { part: "dialog", "aria-label": label }, form);
      opener.addEventListener("click", () => this.#showDialog());
      closer.addEventListener("click", () => this.#dialog.close());
      this.#dialog.addEventListener("click", (event) => event.target === this.#dialog && this.#dialog.close());
      this.shadowRoot.append(opener, this.#dialog);
    }

    // Most sites stay light when the system is dark. The text around the box shows what this one does.
    #matchPage() {
      const ink = this.shadowRoot.querySelector(".ink");
      ink.classList.toggle("pale", isPale(getComputedStyle(ink).color));
    }

    #showDialog() {
      this.#dialog.showModal();
      this.#input.select();
    }

    #shortcut(event) {
      const isHeld = event.ctrlKey || event.metaKey;
      const isOurs = isHeld ? event.key?.toLowerCase() === "k" && !event.altKey : event.key === "/" && !isTyping(event);
      if (!isOurs || event.defaultPrevented) return;
      event.preventDefault();
      if (this.#dialog.open) this.#dialog.close();
      else this.#showDialog();
    }

    get #query() { return this.#input.value.trim(); }
    get #isCurrent() { return this.#shown?.query === this.#query; }

    get #limit() {
      const limit = Number.parseInt(this.getAttribute("limit"), 10);
      return limit > 0 ? Math.min(limit, MOST_HITS) : LIMIT;
    }

    // The list, the page of all results and the log are given one and the same search.
    #params(query) {
      const context = this.getAttribute("context") || here();
      const scope = {
        context: context !== "off" && context,
        path: this.getAttribute("path"),
        lang: this.getAttribute("lang")?.split("-")[0].toLowerCase(),
      };
      return { q: query, typing: 1, ...Object.fromEntries(Object.entries(scope).filter(([, value]) => value)) };
    }

    #text(name, values = {}) {
      return (this.getAttribute(name) ?? TEXTS[name]).replace(/\{(\w)\}/g, (whole, key) => values[key] ?? whole);
    }

    #stop() {
      this.#asking?.abort(); // An old reply must not replace a newer one.
      clearTimeout(this.#pause);
      clearTimeout(this.#rest);
    }

    #typed() {
      this.#stop();
      this.#activate(-1);
      kept.put(this.#query);
      if (this.#query) this.#pause = setTimeout(() => this.#search(), PAUSE_MS);
      else this.#show(null, [], "");
    }

    async #search() {
      const query = this.#query;
      const { signal } = (this.#asking = new AbortController());
      const params = { ...this.#params(query), limit: this.#limit };
      try {
        const reply = await fetch(address("api/search", params), {
          signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        if (reply.status === 429) return this.#show(null, [], this.#text("busy"));
        const results = await reply.json();
        if (reply.status === 400) {
          console.warn(`onefold-search: ${results.error}`); // The cause is for the site's owner.
          return this.#show(null, [], this.#text("no-results", { q: query }));
        }
        const total = results.approximate ? this.#text("about", { n: results.total.toLocaleString() }) : results.total;
        this.#show({ query, total }, this.#options(query, total, results), this.#remark(query, results));
        this.#rest = setTimeout(() => this.#count(), REST_MS);
      } catch {
        if (signal.aborted) return;
        this.#show(null, [], this.#text("unavailable"));
        this.#hasFailed = true;
      }
    }

    #remark(query, { total, corrected, dropped }) {
      if (!total) return this.#text("no-results", { q: query });
      return [
        corrected && this.#text("corrected", { q: corrected }),
        dropped.length && this.#text("dropped", { q: dropped.join(", ") }),
      ].filter(Boolean).join(". ");
    }

    #options(query, shownTotal, { hits, total, suggestion }) {
      const options = hits.flatMap((hit) => {
        const facts = [labelOf(hit), hit.difference, hit.section && `› ${hit.section}`].filter(Boolean).join(" · ");
        return [
          element("a", { href: target(hit) },
            element("b", { dir: "auto" }, ...(hit.title ? marked(hit.title, hit.title_highlights) : [hit.url])),
            facts ? element("small", { class: "section", dir: "auto" }, facts) : "",
            element("small", { dir: "auto" }, ...marked(hit.snippet, hit.highlights))),
          ...hit.variants.slice(0, total > 1 ? VARIANTS : undefined).map((each) =>
            element("a", { class: "variant", href: each.url, dir: "auto" }, each.difference || each.title || each.url)),
        ];
      }).filter((option) => /^https?:/.test(option.getAttribute("href")));
      const chosen = () => { this.#count(); tell({ q: query }); this.#open(false); this.#dialog?.close(); };
      for (const option of options) {
        option.addEventListener("click", chosen);
        option.addEventListener("auxclick", (event) => event.button === 1 && chosen());
      }
      if (total > hits.length || (total > 1 && hits.some((hit) => hit.variant_count > VARIANTS))) {
        const href = address("", { ...this.#params(query), again: 1 });
        const all = element("a", { class: "more", href }, this.#text("all-results", { n: shownTotal }));
        all.addEventListener("click", () => this.#count());
        options.push(all);
      } else if (suggestion && !total) {
        const better = element("a", { class: "more" }, this.#text("did-you-mean", { q: suggestion }));
        better.addEventListener("click", () => { this.#count(); this.#input.value = suggestion; this.#typed(); });
        options.push(better);
      }
      return options;
    }

    #show(shown, options, note) {
      this.#shown = shown;
      this.#hasFailed = false;
      options.forEach((option, at) => {
        Object.assign(option, { id: `option-${at}`, tabIndex: -1, part: "result" }).setAttribute("role", "option");
      });
      this.#list.replaceChildren(...options);
      this.#note.textContent = note;
      this.#status.textContent = `${note} ${shown?.total ? this.#text("results", { n: shown.total }) : ""}`;
      this.#open(Boolean(note || options.length) && this.shadowRoot.activeElement === this.#input);
    }

    #open(isOpen) {
      this.#panel.hidden = !isOpen;
      this.#input.setAttribute("aria-expanded", isOpen && this.#list.children.length > 0);
      this.#activate(-1);
      if (!this.#dialog && this.isConnected) this.#panel.togglePopover(isOpen);
      this.#place();
      this.#panel.scrollTop = 0;
    }

    // The panel stays on the screen: shifted inwards at a side, and above the box if there is little room below.
    #place() {
      if (this.#dialog || this.#panel.hidden) return;
      const box = this.#input.getBoundingClientRect();
      const { clientWidth } = document.documentElement;
      const { offsetTop, height } = visualViewport; // This viewport leaves out a phone's keyboard.
      const above = box.top - offsetTop - GAP - MARGIN;
      const below = offsetTop + height - box.bottom - GAP - MARGIN;
      const isAbove = below < ENOUGH_HEIGHT && above > below;
      const width = Math.min(Math.max(box.width, LEAST_WIDTH), clientWidth - 2 * MARGIN);
      Object.assign(this.#panel.style, {
        width: `${width}px`,
        maxHeight: `${Math.min(isAbove ? above : below, MOST_HEIGHT)}px`,
        left: `${Math.max(MARGIN, Math.min(box.left, clientWidth - MARGIN - width))}px`,
        top: `${isAbove ? box.top - GAP : box.bottom + GAP}px`,
        translate: isAbove ? "0 -100%" : "none",
      });
    }

    #activate(at) {
      this.#active = at;
      [...this.#list.children].forEach((option, each) => option.setAttribute("aria-selected", each === at));
      if (at < 0) return this.#input.removeAttribute("aria-activedescendant");
      this.#input.setAttribute("aria-activedescendant", `option-${at}`);
      this.#list.children[at].scrollIntoView({ block: "nearest" });
    }

    #pressed(event) {
      if (event.isComposing) return;
      const count = this.#list.children.length;
      if (event.key === "Escape") {
        this.#stop();
        this.#count();
        if (this.#dialog) this.#dialog.close();
        else if (this.#panel.hidden) return; // the browser then clears the box
        else this.#open(false);
      } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && count) {
        if (this.#panel.hidden) this.#open(true);
        const next = event.key === "ArrowDown" ? this.#active + 1 : Math.max(this.#active, 0) + count - 1;
        if (!event.altKey) this.#activate(next % count);
      } else {
        if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) this.#activate(-1);
        if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation(); // The page's shortcuts cannot see into the shadow root, and would fire.
        return;
      }
      event.preventDefault();
    }

    #submit(event) {
      event.preventDefault();
      if (this.#active >= 0) return this.#list.children[this.#active].click();
      if (!this.#query) return;
      if (this.#hasFailed) return this.#typed(); // Trying again here is better than an error page.
      const again = this.#told === this.#query ? { again: 1 } : {};
      this.#told = this.#query; // The results page logs the query if the box has not.
      this.#stop();
      location.assign(address("", { ...this.#params(this.#query), ...again }));
    }

    #count() {
      if (!this.#isCurrent || this.#shown.query === this.#told) return;
      this.#told = this.#shown.query;
      tell({ ...this.#params(this.#told), hits: this.#shown.total });
    }
  }

  customElements.define("onefold-search", SearchBox);
})();
