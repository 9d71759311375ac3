// The state that the page's address holds, so that it survives a reload and Back and Forward work.

const TEXT_FIELDS = { sentence: "", item: null, root: null, tab: "readings", view: "labels", pattern: "", group: "", once: "" };
/** The address counts readings from 1, and `address` from 0. */
const RANK_FIELDS = ["reading", "compare"];

/** The current state. `choices` is null until those of the treebank item are known. */
export const address = {};

export const formatChoice = ({ is_accepted, kind, start, end, key }) => [is_accepted ? "yes" : "no", kind, start, end, key].join("_");

function parseChoice(text) {
  const match = /^(yes|no)_(-?\d{1,9})_(\d{1,9})_(\d{1,9})_(.*)$/s.exec(text);
  return match && { kind: +match[2], key: match[5], start: +match[3], end: +match[4], is_accepted: match[1] === "yes" };
}

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const [name, fallback] of Object.entries(TEXT_FIELDS)) address[name] = parameters.get(name) ?? fallback;
  for (const name of RANK_FIELDS) address[name] = /^[1-9]\d*$/.test(parameters.get(name)) ? parameters.get(name) - 1 : null;
  address.strict = parameters.has("strict");
  address.choices = parameters.has("d") ? parameters.getAll("d").map(parseChoice).filter(Boolean) : null;
}

function formatAddress() {
  const parameters = new URLSearchParams();
  for (const [name, fallback] of Object.entries(TEXT_FIELDS)) if (address[name] !== fallback) parameters.set(name, address[name]);
  for (const name of RANK_FIELDS) if (address[name] !== null) parameters.set(name, address[name] + 1);
  if (address.strict) parameters.set("strict", 1);
  // An empty value says that the item's saved decisions have been undone.
  if (address.item !== null && address.choices?.length === 0) parameters.set("d", "");
  for (const choice of address.choices ?? []) parameters.append("d", formatChoice(choice));
  return `#${parameters}`;
}

/** Applies `changes` to the current history entry. The page is not rendered again. */
export function replaceAddress(changes) {
  Object.assign(address, changes);
  history.replaceState(null, "", formatAddress());
}

/** Applies `changes` in a new history entry. The page is not rendered again. */
export function pushAddress(changes) {
  Object.assign(address, changes);
  if (formatAddress() !== location.hash) history.pushState(null, "", formatAddress());
}

/** Like `pushAddress`, but dispatches an `address-change` event, which renders the page. */
export function navigate(changes) {
  pushAddress(changes);
  dispatchEvent(new Event("address-change"));
}

/** Opens a sentence, as the treebank item `id` if that is given. */
export const openItem = ({ sentence, id = null }) =>
  navigate({ sentence, item: id, choices: null, reading: null, compare: null, tab: "readings" });

/** The current sentence, as the server's requests take it. */
export const buildQuery = ({ sentence, strict, root, choices, item } = address) => ({ sentence, strict, root, choices: choices ?? [], item_id: item });

addEventListener("popstate", () => {
  readAddress();
  dispatchEvent(new Event("address-change"));
});
readAddress();
