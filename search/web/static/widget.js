// Onefold's search box:
//   <script src="https://example.com/search/widget.js" defer></script>
//   <onefold-search></onefold-search>
(() => {
  if (customElements.get("onefold-search")) return;

  const SERVER = new URL(".", document.currentScript.src);
  const PAUSE_MS = 120; // between a key and its search
  const REST_MS = 2000; // after which what was typed counts as a search
  const TIMEOUT_MS = 8000;
  const TEXTS = {
    label: "Search",
    placeholder: "Search",
    results: "Results: {n}",
    "all-results": "See all {n} results",
    "no-results": "Nothing found for “{q}”",
    "did-you-mean": "Did you mean “{q}”?",
    corrected: "With results for “{q}”",
    busy: "Too many searches. Wait a moment.",
    unavailable: "Search is not available right now.",
  };

  const sheet = new CSSStyleSheet(); // unlike a <style>, it passes the page's content security policy
  sheet.replaceSync(`
    :host { display: block; position: relative; max-width: var(--onefold-width, 36rem); color-scheme: light dark;
      --paper: var(--onefold-background, light-dark(#fff, #201f1c));
      --ink: var(--onefold-text, light-dark(#23201b, #ece7dd));
      --soft: var(--onefold-muted, light-dark(#686154, #b5aea0));
      --rim: var(--onefold-border, light-dark(#8f8778, #7b7568));
      --accent: var(--onefold-accent, light-dark(#1c4f9c, #92b9f7));
      --radius: var(--onefold-radius, 8px); }
    :host([theme=light]) { color-scheme: light; }
    :host([theme=dark]) { color-scheme: dark; }
    :host([hidden]), [hidden], p:empty { display: none; }
    * { box-sizing: border-box; }
    form { color: var(--ink); font-family: var(--onefold-font, inherit); font-size: 16px; font-weight: 400;
      line-height: 1.4; text-align: start; text-transform: none; white-space: normal; }
    input, .panel { border: 1px solid var(--rim); border-radius: var(--radius); background: var(--paper); }
    input { width: 100%; min-height: 44px; padding: 0 .8em; color: inherit; font: inherit; appearance: none; }
    input::placeholder { color: var(--soft); }
    input:focus { outline: 2px solid var(--accent); outline-offset: -1px; }
    .panel { position: absolute; z-index: var(--onefold-z-index, 1000); top: calc(100% + 4px); left: 0;
      width: max(100%, 26rem); max-width: calc(100vw - 16px); max-height: min(70dvh, 34rem); overflow: auto;
      overscroll-behavior: contain; overflow-wrap: anywhere; box-shadow: 0 8px 24px #0003; }
    a, p { display: block; margin: 0; padding: .65em .8em; color: inherit; text-decoration: none; }
    a { min-height: 44px; border-inline-start: 3px solid transparent; }
    a:hover, a[aria-selected=true] { background: color-mix(in srgb, var(--accent) 12%, transparent); }
    a[aria-selected=true] { border-color: var(--accent); }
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
  // Where the snippet's words are, which may be a folded copy, such as an earlier page of comments.
  const target = (hit) => (hit.section_url !== hit.url && hit.section_url) || hit.matched_url || hit.url;
  const tell = (params) => navigator.sendBeacon(address("api/searches", params));

  class SearchBox extends HTMLElement {
    #input; #panel; #list; #note; #status;
    #asking; #pause; #rest;
    #shown = null; // the results in the list
    #told = ""; // the query that was last counted
    #active = -1;
    #hasFailed = false;

    connectedCallback() {
      if (this.shadowRoot) return;
      const label = this.#text("label");
      this.#input = element("input", {
        type: "search", role: "combobox", part: "input", dir: "auto", maxlength: 200, "aria-label": label,
        "aria-autocomplete": "list", "aria-controls": "list", "aria-expanded": false, enterkeyhint: "search",
        placeholder: this.#text("placeholder"), autocomplete: "off", autocapitalize: "off", spellcheck: false,
      });
      this.#list = element("div", { id: "list", role: "listbox", "aria-label": label });
      this.#note = element("p", {});
      this.#panel = element("div", { class: "panel", part: "panel", tabindex: -1, hidden: "" }, this.#note, this.#list);
      this.#status = element("div", { role: "status" });
      const form = element("form", { role: "search" }, this.#input, this.#panel, this.#status);
      this.attachShadow({ mode: "open", delegatesFocus: true }).adoptedStyleSheets = [sheet];
      this.shadowRoot.append(form);

      form.addEventListener("submit", (event) => this.#submit(event));
      this.#input.addEventListener("input", () => this.#typed());
      this.#input.addEventListener("keydown", (event) => this.#pressed(event));
      this.#input.addEventListener("focus", () => this.#open(this.#isCurrent));
      this.#input.addEventListener("click", () => this.#open(this.#isCurrent));
      this.#input.addEventListener("blur", () => { this.#count(); this.#open(false); });
      this.#panel.addEventListener("mousedown", (event) => event.preventDefault()); // the focus stays in the box
    }

    get #query() { return this.#input.value.trim(); }
    get #isCurrent() { return this.#shown?.query === this.#query; }

    #text(name, values = {}) {
      return (this.getAttribute(name) ?? TEXTS[name]).replace(/\{(\w)\}/g, (whole, key) => values[key] ?? whole);
    }

    #stop() {
      this.#asking?.abort(); // so no reply can overtake a later one
      clearTimeout(this.#pause);
      clearTimeout(this.#rest);
    }

    #typed() {
      this.#stop();
      this.#activate(-1);
      if (this.#query) this.#pause = setTimeout(() => this.#search(), PAUSE_MS);
      else this.#show(null, [], "");
    }

    async #search() {
      const query = this.#query;
      const { signal } = (this.#asking = new AbortController());
      const params = { q: query, typing: 1, limit: this.getAttribute("limit") ?? 6 };
      try {
        const reply = await fetch(address("api/search", params), {
          signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        if (reply.status === 429) return this.#show(null, [], this.#text("busy"));
        const results = await reply.json();
        if (reply.status === 400) return this.#show(null, [], results.error);
        let note = results.corrected ? this.#text("corrected", { q: results.corrected }) : "";
        if (!results.total) note = this.#text("no-results", { q: query });
        this.#show({ query, total: results.total }, this.#options(query, results), note);
        this.#rest = setTimeout(() => this.#count(), REST_MS);
      } catch {
        if (signal.aborted) return;
        this.#show(null, [], this.#text("unavailable"));
        this.#hasFailed = true;
      }
    }

    #options(query, { hits, total, suggestion }) {
      const options = hits.filter((hit) => /^https?:/.test(target(hit))).map((hit) => {
        const option = element("a", { href: target(hit) },
          element("b", { dir: "auto" }, ...(hit.title ? marked(hit.title, hit.title_highlights) : [hit.url])),
          hit.section ? element("small", { class: "section", dir: "auto" }, `› ${hit.section}`) : "",
          element("small", { dir: "auto" }, ...marked(hit.snippet, hit.highlights)));
        const chosen = () => { this.#count(); tell({ q: query }); this.#open(false); };
        option.addEventListener("click", chosen);
        option.addEventListener("auxclick", (event) => event.button === 1 && chosen());
        return option;
      });
      if (total > hits.length) {
        const all = element("a", { class: "more", href: address("", { q: query }) }, this.#text("all-results", { n: total }));
        all.addEventListener("click", () => { this.#told = query; }); // that page counts it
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
      // A narrow box at the edge of the screen has its results shifted inwards.
      const overhang = this.getBoundingClientRect().left + this.#panel.offsetWidth + 8 - document.documentElement.clientWidth;
      this.#panel.style.left = `${-Math.max(overhang, 0)}px`;
      this.#panel.scrollTop = 0;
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
        if (this.#panel.hidden) return; // the browser then clears the box
        this.#count();
        this.#open(false);
      } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && count) {
        if (this.#panel.hidden) this.#open(true);
        const next = event.key === "ArrowDown" ? this.#active + 1 : Math.max(this.#active, 0) + count - 1;
        if (!event.altKey) this.#activate(next % count);
      } else {
        if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) this.#activate(-1);
        if (event.key.length === 1) event.stopPropagation(); // the page's shortcuts cannot see that this is a field
        return;
      }
      event.preventDefault();
    }

    #submit(event) {
      event.preventDefault();
      if (this.#active >= 0) return this.#list.children[this.#active].click();
      if (!this.#query) return;
      if (this.#hasFailed) return this.#typed(); // the visitor is better off here than on an error page
      this.#told = this.#query; // that page counts it
      location.assign(address("", { q: this.#query }));
    }

    #count() {
      if (!this.#shown || this.#shown.query === this.#told) return;
      this.#told = this.#shown.query;
      tell({ q: this.#told, hits: this.#shown.total });
    }
  }

  customElements.define("onefold-search", SearchBox);
})();
