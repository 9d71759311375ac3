// The Chart tab: the edges over each span, and a rule applied to chosen edges.

import { buildQuery } from "./address.js";
import { formatCount, getElement, h, loadInto, renderLink, renderNote, renderPager, renderQuote } from "./common.js";
import { renderRuleTrial } from "./explanation.js";
import { openPane, renderAlternative } from "./pane.js";

/** The selected cell and page, the rule to try and its daughters, and the sentence that they belong to. */
let selection = { sentence: null };

function renderTrialForm(query, rules) {
  const { daughters } = selection;
  const result = h("div.trial");
  const runTrial = () => loadInto(result, "rule", { ...query, rule: selection.rule, daughters }, renderRuleTrial);
  const renderDaughter = (daughter, index) => {
    const remove = renderLink("✕", () => showChart({ daughters: daughters.toSpliced(index, 1), isTried: false }), { ariaLabel: "Remove" });
    return h("span.phrase", {}, renderQuote(daughter.words), h("small", {}, daughter.name), remove);
  };
  const names = rules.filter(([, arity]) => arity === daughters.length).map(([name]) => h("option", { value: name }));
  const input = h("input", { ariaLabel: "Rule", placeholder: "Rule", value: selection.rule, required: true, oninput: () => (selection.rule = input.value.trim()) });
  input.setAttribute("list", "rule-names");
  const onsubmit = (event) => {
    event.preventDefault();
    selection.isTried = true;
    runTrial();
  };
  if (selection.isTried) runTrial();
  const form = h("form", { onsubmit }, daughters.map(renderDaughter), input, h("datalist", { id: "rule-names" }, names), h("button.primary", {}, "Apply"));
  return h("section.card", {}, h("h3", {}, "Apply a rule to these daughters"), form, result);
}

/** Adds `daughter` in its position, instead of those that it overlaps. */
function pickDaughter(daughter) {
  const others = selection.daughters.filter(({ span }) => span[1] <= daughter.span[0] || daughter.span[1] <= span[0]);
  showChart({ daughters: [...others, daughter].sort((left, right) => left.span[0] - right.span[0]), isTried: false });
}

function renderEdge(query, { span, key, words, label, alternatives, alternative_count }) {
  const openEdge = () => openPane("edge", { ...query, edge: { span, key } });
  const moreCount = alternative_count - alternatives.length;
  return h(
    "li.card",
    {},
    h("h3", {}, renderLink(label ? `edge ${label}` : "edge", openEdge), renderLink("pick as a daughter", () => pickDaughter({ span, key, words, name: alternatives[0].name }))),
    alternatives.map((alternative) => renderAlternative(query, alternative)),
    moreCount > 0 && renderLink(h("small", {}, `${formatCount(moreCount, "more derivation")}`), openEdge),
  );
}

function renderCells(tokens, cells) {
  const counts = new Map(cells.map(([start, end, count]) => [`${start},${end}`, count]));
  const renderCell = (start, end) => {
    const count = counts.get(`${start},${end}`);
    const properties = { title: tokens.slice(start, end).join(" "), ariaPressed: `${selection.cell}` === `${start},${end}` };
    return h(end > start ? "td.span" : "td", {}, count && renderLink(count, () => showChart({ cell: [start, end], offset: 0 }), properties));
  };
  const renderRow = (token, start) => h("tr", {}, h("th", { dir: "auto" }, token), tokens.map((_, last) => renderCell(start, last + 1)));
  const heading = h("tr", {}, h("th"), tokens.map((token) => h("th", { dir: "auto" }, token)));
  return h("div.figure", {}, h("table.chart", {}, heading, tokens.map(renderRow)));
}

export function showChart(changes) {
  const query = buildQuery();
  if (selection.sentence !== query.sentence) selection = { sentence: query.sentence, cell: null, offset: 0, rule: "", daughters: [] };
  const { cell, offset, daughters } = Object.assign(selection, changes);
  loadInto(getElement("view"), "chart", { ...query, cell, offset }, ({ tokens, cells, edges, rules }) => {
    const words = cell && tokens.slice(...cell).join(" ");
    const pickAll = renderLink("pick all as a daughter", () => pickDaughter({ span: cell, words, name: "any edge" }));
    return h(
      "fieldset.page",
      {},
      renderNote("The packed edges from the word of a row to the word of a column. Their signs lack the restricted features. Pick daughters to see why a rule fails on them."),
      renderCells(tokens, cells),
      daughters.length > 0 && renderTrialForm(query, rules),
      edges.total > 0 && h("h3", {}, renderQuote(words), pickAll),
      renderPager(edges, (offset) => showChart({ offset })),
      h("ul.edges", {}, edges.rows.map((edge) => renderEdge(query, edge))),
    );
  });
}
