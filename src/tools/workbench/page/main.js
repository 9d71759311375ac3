// Renders the page from its address, and handles the sentence form, the tabs and the keyboard.

import { address, navigate, replaceAddress } from "./address.js";
import { showNames } from "./browse.js";
import { showChart } from "./chart.js";
import { abortRequests, getElement, h, renderNote, setChildren } from "./common.js";
import { renderExplanation } from "./explanation.js";
import { watchGrammar } from "./grammar.js";
import { fetchEntry, readDraft, writeDraft } from "./item.js";
import { closePane, closePhrasePane, getPaneRequest, refreshPane } from "./pane.js";
import { showReadings } from "./readings.js";
import { showSearch } from "./search.js";
import { showTreebank } from "./treebank.js";

const view = getElement("view");
const tabButtons = document.querySelectorAll("[data-tab]");
const SENTENCE_TABS = new Map([
  ["readings", () => showReadings(entry, grammar.revision)],
  ["explain", () => setChildren(view, renderExplanation())],
  ["chart", () => showChart()],
]);
const OTHER_TABS = new Map([
  ...["entry", "rule", "type", "instance"].map((kind) => [kind, () => showNames(kind)]),
  ["treebank", () => showTreebank()],
  ["search", showSearch],
]);

let grammar = { revision: null, roots: [] };
/** The treebank item of the current sentence, as `fetchEntry` gives it. */
let entry = null;
/** The tab and the readings that were rendered last. */
let rendered = {};
let renderCount = 0;

function showForm() {
  const roots = new Set([...grammar.roots, address.root].filter(Boolean));
  setChildren(getElement("root"), h("option", { value: "" }, "default roots"), [...roots].map((name) => h("option", {}, name)));
  getElement("root").value = address.root ?? "";
  getElement("strict").checked = address.strict;
}

/** Loads the treebank item of the address. Returns false if the address has changed meanwhile. */
async function loadEntry() {
  const renderNumber = renderCount;
  // The controls of the previous sentence must not act on this one.
  entry = null;
  setChildren(view);
  getElement("sentence").value = address.sentence;
  document.title = address.sentence || "Headward workbench";
  const loaded = await fetchEntry(address.sentence, address.item);
  if (renderNumber !== renderCount) return false;
  entry = loaded;
  if (entry.item) replaceAddress({ item: entry.item.id });
  if (address.choices === null) {
    replaceAddress({ choices: readDraft(entry).choices ?? entry.item?.choices ?? [], strict: entry.item?.strict ?? address.strict });
  }
  return true;
}

async function renderPage() {
  renderCount++;
  if (!SENTENCE_TABS.has(address.tab) && !OTHER_TABS.has(address.tab)) replaceAddress({ tab: "readings" });
  tabButtons.forEach((button) => (button.ariaCurrent = button.dataset.tab === address.tab));
  abortRequests(view);
  const isCurrentEntry = entry?.sentence === address.sentence && (entry.item?.id ?? null) === address.item && address.choices !== null;
  if (!isCurrentEntry && !(await loadEntry())) return;
  writeDraft(entry, { choices: address.choices });
  showForm();
  const { sentence, strict, root, choices, tab } = address;
  const current = { tab, readings: JSON.stringify([sentence, strict, root, choices]) };
  if (current.readings !== rendered.readings) closePhrasePane();
  if (current.tab !== rendered.tab) setChildren(view);
  rendered = current;
  if (OTHER_TABS.has(tab)) OTHER_TABS.get(tab)();
  else if (sentence) SENTENCE_TABS.get(tab)();
  else setChildren(view, h("div.page", {}, renderNote("Type a sentence above. It is parsed again whenever you save a file of the grammar.")));
}

function submitForm(event) {
  event.preventDefault();
  const sentence = getElement("sentence").value.normalize().trim().split(/\s+/).join(" ");
  const changes = { sentence, strict: getElement("strict").checked, root: getElement("root").value || null };
  // The same sentence keeps its item and its decisions.
  if (sentence !== address.sentence) Object.assign(changes, { item: null, choices: null });
  if (Object.entries(changes).some(([name, value]) => address[name] !== value)) Object.assign(changes, { reading: null, compare: null });
  navigate({ ...changes, tab: SENTENCE_TABS.has(address.tab) ? address.tab : "readings" });
}

function handleKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "Escape") return isTyping ? event.target.blur() : closePane();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const button = document.querySelector(`[data-key="${CSS.escape(event.key)}"]:enabled`);
  if (!button && event.key !== "/") return;
  event.preventDefault();
  if (button) button.click();
  else getElement("sentence").select();
}

getElement("sentence-form").onsubmit = getElement("strict").onchange = getElement("root").onchange = submitForm;
for (const button of tabButtons) button.onclick = () => navigate({ tab: button.dataset.tab });
addEventListener("keydown", handleKey);
addEventListener("address-change", renderPage);
if (!address.sentence) getElement("sentence").focus();

watchGrammar((state) => {
  // Under another grammar, a rank may name another reading.
  if (grammar.revision !== null && grammar.revision !== state.revision) replaceAddress({ reading: null, compare: null });
  grammar = state;
  renderPage();
  // A phrase is opened again when its new tree is drawn.
  if (!getPaneRequest("structure")) refreshPane();
});
