// Helpers that the parts of the page share. Text enters the page only as text nodes.

export const getElement = (id) => document.getElementById(id);

const flattenChildren = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * Creates an element from a `tag.class` selector, its properties and its children. Falsy children
 * are skipped. The property `shortcut` is the key that clicks the element.
 */
export function h(selector, { shortcut, ...properties } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  if (shortcut) Object.assign(element, { title: `${element.title} (${shortcut})`.trim() }).dataset.key = shortcut;
  element.append(...flattenChildren(children));
  return element;
}

export const setChildren = (element, ...children) => element.replaceChildren(...flattenChildren(children));

/** Ignores the second click of a double click, which may land on a button that has just replaced the first. */
export const ignoreRepeatedClick = (handler) => (event) => event.detail > 1 || handler(event);

export const renderLink = (text, onclick, properties) => h("button.link", { type: "button", onclick, ...properties }, text);

export const renderQuote = (text) => h("q", { dir: "auto" }, text);

export const renderNote = (...text) => h("p.note", {}, text);

export const renderError = (message) => h("p.error", { role: "alert" }, message);

export const renderRow = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));

/** Formats a count of any size. One of more than nine digits is rounded. */
export function formatNumber(count) {
  const isLarge = String(count).length > 9;
  return BigInt(count).toLocaleString("en", isLarge ? { notation: "scientific", maximumFractionDigits: 1 } : {}).toLowerCase();
}

export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${String(count) === "1" ? "" : "s"}`;

const dispatchOpenPane = (route, request) => dispatchEvent(new CustomEvent("open-pane", { detail: { route, request } }));

/** A link that opens the type, rule or entry `name` in the side pane. A `kind` of null is any. */
export const renderNameLink = (kind, name) => renderLink(name, () => dispatchOpenPane("definition", { kind, name }));

/** A link that opens a line of a source file in the side pane. */
export const renderLocation = ({ file, number }) =>
  h("span.location", {}, renderLink(`${file}:${number}`, () => dispatchOpenPane("source", { file, line: number })));

/** The position in a paged list from the server, with links that call `showPage` with an offset. */
export function renderPager({ total, offset, page_length, rows }, showPage) {
  if (total <= rows.length) return null;
  const end = offset + rows.length;
  return h(
    "p.tools.pager",
    {},
    h("small", {}, `${formatNumber(offset + 1)}–${formatNumber(end)} of ${formatNumber(total)}`),
    renderLink("previous page", () => showPage(Math.max(offset - page_length, 0)), { disabled: offset === 0 }),
    renderLink("next page", () => showPage(end), { disabled: end === total }),
  );
}

export async function postRequest(route, request, signal) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(request);
  const response = await fetch(`api/${route}`, { method: "POST", headers, body, signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** The `AbortController` of each element's pending request. */
const pendingRequests = new Map();

/** Aborts the pending requests of `element` and its descendants. */
export function abortRequests(element) {
  for (const [target, controller] of pendingRequests) {
    if (element.contains(target)) controller.abort();
  }
}

/**
 * Runs `load`, which takes an abort signal, and fills `element` with `render(result)`. A newer load
 * aborts an older one. Meanwhile the fieldsets in `element` are disabled, because they are stale.
 */
export async function fillElement(element, load, render, renderFailure = renderError) {
  abortRequests(element);
  const controller = new AbortController();
  pendingRequests.set(element, controller);
  element.ariaBusy = "true";
  element.querySelectorAll("fieldset").forEach((fieldset) => (fieldset.disabled = true));
  try {
    const result = await load(controller.signal);
    if (!controller.signal.aborted) setChildren(element, render(result));
  } catch (error) {
    if (!controller.signal.aborted) setChildren(element, renderFailure(error.message));
  }
  if (pendingRequests.get(element) === controller) {
    pendingRequests.delete(element);
    element.ariaBusy = "false";
  }
}

/** Sends `request`, and fills `element` as `fillElement` does. */
export const loadInto = (element, route, request, ...renderers) =>
  fillElement(element, (signal) => postRequest(route, request, signal), ...renderers);
