// Offers titles and completions in the search box. The form works without it.
const address = new URL("../api/suggest?format=opensearch", import.meta.url);

for (const input of document.querySelectorAll("form[role=search] input[name=q]")) {
  const list = Object.assign(document.createElement("datalist"), { id: `suggestions-${Math.random()}` });
  let asking;
  input.form.append(list);
  input.setAttribute("list", list.id);
  input.autocomplete = "off";
  input.addEventListener("input", async () => {
    asking?.abort();
    asking = new AbortController();
    for (const name of ["q", "context", "path"]) address.searchParams.set(name, input.form.elements[name]?.value ?? "");
    try {
      const [, texts] = await (await fetch(address, { signal: asking.signal })).json();
      list.replaceChildren(...texts.map((text) => Object.assign(new Option(), { value: text })));
    } catch {
      // The box goes without suggestions.
    }
  });
}
