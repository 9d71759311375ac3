// Renders why a sentence has no parse, or why its best reading outranks the others.

import { buildQuery } from "./address.js";
import { h, loadInto, renderLocation, renderNameLink, renderNote, renderQuote, renderRow } from "./common.js";

const renderPhrase = ({ words, name }) => h("span.phrase", {}, renderQuote(words), h("small", {}, renderNameLink(null, name)));

const formatSigned = (number) => number.toLocaleString("en", { signDisplay: "always", maximumFractionDigits: 2 });

function renderOperand({ name, demands }) {
  const renderConstraintSource = ({ by, definition, line }) => {
    const origin = definition !== by && [", by ", renderNameLink("type", definition)];
    return h("div", {}, h("p", {}, "from ", renderNameLink(null, by), origin, " ", renderLocation(line)), h("pre", {}, line.text));
  };
  return h("div.operand", {}, h("strong", {}, name), demands.length ? demands.map(renderConstraintSource) : renderNote("No single TDL line was traced. The value may come from a token."));
}

function renderRuleFailure({ name, is_root, line, daughters, clashes }) {
  const renderPath = ([daughter, steps]) =>
    h("p", {}, "at ", h("code", {}, steps || "the top"), " of ", renderQuote(daughters[daughter].words));
  const renderClash = ({ paths, sides, gloss }) =>
    h("div.clash", {}, gloss && h("p", {}, h("b", {}, gloss)), paths.map(renderPath), h("div.operands", {}, sides.map(renderOperand)));
  const subject = [is_root ? "The root " : "The rule ", renderNameLink(is_root ? "instance" : "rule", name)];
  return [
    h("p.rule-failure", {}, subject, " fails on ", daughters.map(renderPhrase), line && renderLocation(line)),
    clashes.length ? clashes.map(renderClash) : renderNote("The types fit, but the result would contain itself."),
  ];
}

function renderReorderedRule({ name, line, daughters }) {
  const order = daughters.map((daughter, index) => [index > 0 && "before ", renderPhrase(daughter)]);
  return h("p.rule-failure", {}, "The rule ", renderNameLink("rule", name), " puts ", order, line && renderLocation(line));
}

const NEAR_MISS_RENDERERS = {
  clash: ({ misses, is_partial }) => [is_partial && renderNote("For a part of the sentence only."), misses.map(renderRuleFailure)],
  order: ({ sentence, placements }) => [
    h("p", {}, h("b", {}, "Word order. "), "It parses as ", renderQuote(sentence)),
    placements.map(renderReorderedRule),
  ],
  surplus: ({ words, sentence }) =>
    h("p", {}, "No rule can attach ", renderQuote(words), ". It parses as ", renderQuote(sentence)),
};

function renderFailure({ nearest, pieces }, unknown) {
  const renderCard = (nearMiss, index) =>
    h("section.card", {}, h("h3", {}, `Near miss ${index + 1}`), NEAR_MISS_RENDERERS[nearMiss.kind](nearMiss));
  return [
    unknown.map((text) => h("p.card", {}, text)),
    nearest.map(renderCard),
    !nearest.length && !unknown.length && renderNote("No analysis comes near. Say what you expect, with brackets."),
    pieces.length > 0 && h("section.card", {}, h("h3", {}, "Largest pieces"), pieces.map(renderPhrase)),
  ];
}

function renderContrast({ rank, pieces, differences }) {
  const renderDifference = ({ feature, weight, counts }) =>
    renderRow("td", [formatSigned(weight * (counts[0] - counts[1])), formatSigned(weight), ...counts.map((count) => +count.toFixed(2)), feature]);
  const heading = renderRow("th", ["effect", "weight", "in 1", `in ${rank}`, "feature"]);
  return h(
    "section.card",
    {},
    h("h3", {}, `Reading 1 against reading ${rank}`),
    [1, rank].map((readingRank, index) => h("p", {}, `Only in ${readingRank}: `, pieces[index].map(renderPhrase))),
    differences.length ? h("table.weights", {}, heading, differences.map(renderDifference)) : renderNote("No feature of a model tells them apart."),
  );
}

function renderIndicators(indicators, contrasts) {
  const heading = renderRow("th", ["weight", "in 1", ...contrasts.map(({ rank }) => `in ${rank}`), "indicator"]);
  const rows = indicators.map(({ name, weight, counts }) => renderRow("td", [formatSigned(weight), ...counts, name]));
  return h("section.card", {}, h("h3", {}, "Your own indicators"), h("table.weights", {}, heading, rows));
}

export const renderRuleTrial = ({ summary, trial }) => [
  h("p.summary", {}, summary),
  trial.restriction && h("p", {}, trial.restriction),
  trial.successes.map((daughters) => h("p", {}, "It succeeds on ", daughters.map(renderPhrase))),
  trial.failures.map(renderRuleFailure),
];

/** The brackets that the user expects, and the sentence that they were written for. */
let expected = { sentence: null, brackets: null };

/** Returns an element that loads the explanation of the current sentence. */
export function renderExplanation() {
  const query = buildQuery();
  if (expected.sentence !== query.sentence) expected = { sentence: query.sentence, brackets: null };
  const result = h("div.explanation", {});
  const refresh = () =>
    loadInto(result, "explain", { ...query, brackets: expected.brackets }, (response) => [
      h("p.summary", {}, response.summary),
      response.failure && renderFailure(response.failure, response.unknown),
      response.contrasts.map(renderContrast),
      response.indicators.length > 0 && renderIndicators(response.indicators, response.contrasts),
    ]);
  const input = h("input", { id: "expected", value: expected.brackets ?? query.sentence, dir: "auto" });
  const onsubmit = (event) => {
    event.preventDefault();
    expected.brackets = input.value.trim() === query.sentence ? null : input.value;
    refresh();
  };
  const label = h("label", { htmlFor: "expected" }, "Put [brackets] around what you expect");
  refresh();
  return h("div.page", {}, h("form", { onsubmit }, label, input, h("button", {}, "Explain")), result);
}
