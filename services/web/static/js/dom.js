// The only way that text reaches the page. It is never parsed as HTML.

export const byId = (id) => document.getElementById(id);

/** `h("p.quiet", { title }, "text", node)`. Children that are null or false are left out. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const builtFrom = new WeakMap();

/**
 * Makes `parent` hold one node for each item. The nodes of unchanged items stay where they are,
 * so focus and selection survive, and a screen reader hears only what is new.
 */
export function sync(parent, items, build) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const node of [...parent.children]) {
    if (!wanted.has(builtFrom.get(node))) node.remove();
  }
  const kept = new Map([...parent.children].map((node) => [builtFrom.get(node), node]));
  let next = parent.firstElementChild;
  for (const [key, item] of wanted) {
    const node = kept.get(key) ?? build(item);
    builtFrom.set(node, key);
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** Does nothing if the text is unchanged, or a screen reader would say it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** The first cell of each row is its heading. */
export function table(name, headings, rows) {
  const row = ([first, ...rest]) =>
    h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell)));
  return h(
    "table",
    { "aria-label": name },
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, rows.map(row)),
  );
}

export function sourceList(sources) {
  const items = sources.map((source) => h("li", {}, sourceLink(source)));
  return items.length > 0 && h("ul.sources", { "aria-label": "Sources" }, items);
}

/** A title is untrusted text, so the link's host is always shown too. */
function sourceLink({ title, url }) {
  const address = URL.canParse(url) && new URL(url);
  if (!address || !["http:", "https:"].includes(address.protocol)) return title || url;
  const link = { href: address.href, target: "_blank", rel: "noopener noreferrer" };
  return [h("a", link, h("bdi", {}, title || url)), " ", h("span.quiet", {}, address.hostname)];
}
