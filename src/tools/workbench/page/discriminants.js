// The decisions that narrow a sentence's forest, and the discriminants that remain.

import { navigate } from "./address.js";
import { formatCount, h, ignoreRepeatedClick, loadInto, renderLink, renderNameLink, renderPager, renderQuote } from "./common.js";

/** The `d-type` of a rule and of a whole unary chain. */
const [RULE, CHAIN] = [3, 7];
const MAX_QUOTED_TOKENS = 7;

/** The tokens within which discriminants are listed, and the sentence that they belong to. */
let focus = { sentence: null, span: null };

const applyChoices = (choices) => navigate({ choices, reading: null, compare: null });

function renderDiscriminant({ kind, key, start, end }, span, tokens) {
  const covered = span ? tokens.slice(...span) : [`${start}:${end}`];
  const shown = covered.length > MAX_QUOTED_TOKENS ? [...covered.slice(0, 3), "…", ...covered.slice(-3)] : covered;
  const names = kind === CHAIN ? key.split("@") : [key];
  const links = names.map((name, index) => [index > 0 && " @ ", renderNameLink(kind === RULE ? "rule" : kind === CHAIN ? null : "type", name)]);
  return h("span.discriminant", { title: covered.join(" ") }, renderQuote(shown.join(" ")), h("small", {}, links));
}

/** The decisions of `query`. `analysis` has their tokens, and the index of one that leaves no reading. */
export function renderChoices({ choices }, { tokens = [], choice_tokens = [], conflict }) {
  const renderChoice = (choice, index) => {
    const onclick = ignoreRepeatedClick(() => applyChoices(choices.toSpliced(index, 1)));
    const undo = renderLink("undo", onclick, { shortcut: index === choices.length - 1 && "u" });
    const mark = h(choice.is_accepted ? "b.positive" : "b.negative", {}, choice.is_accepted ? "✓" : "✗");
    return h(index === conflict ? "li.choice.conflict" : "li.choice", {}, mark, renderDiscriminant(choice, choice_tokens[index], tokens), undo);
  };
  const clear = choices.length > 1 && renderLink("undo all", ignoreRepeatedClick(() => applyChoices([])));
  return choices.length > 0 && [h("h3", {}, "Decisions", clear), h("ul.discriminants.choices", {}, choices.map(renderChoice))];
}

/** Fills `container` with the discriminants of `query`. Those of the reading with `rank` come first. */
export function showDiscriminants(container, query, { tokens, is_exact }, rank, offset = 0) {
  if (focus.sentence !== query.sentence) focus = { sentence: query.sentence, span: null };
  const showPage = (offset) => showDiscriminants(container, query, { tokens, is_exact }, rank, offset);
  const renderRow = ({ discriminant, tokens: span, count, is_selected }, index) => {
    const addChoice = (is_accepted) => ignoreRepeatedClick(() => applyChoices([...query.choices, { ...discriminant, is_accepted }]));
    const amount = formatCount(count, is_exact ? "reading" : "tree");
    return h(
      is_selected ? "li.best" : "li",
      {},
      h("button.positive", { onclick: addChoice(true), ariaLabel: "Accept", title: `Keep ${amount}`, shortcut: index === 0 && "a" }, "✓"),
      h("button.negative", { onclick: addChoice(false), ariaLabel: "Reject", title: `Drop ${amount}`, shortcut: index === 0 && "x" }, "✗"),
      renderDiscriminant(discriminant, span, tokens),
    );
  };
  // One click selects a token, and a click further right extends the selection.
  const selectToken = (index) => () => {
    const [start, end] = focus.span ?? [];
    const isSingle = end === start + 1;
    focus.span = isSingle && index === start ? null : [isSingle && index > start ? start : index, index + 1];
    showPage(0);
  };
  const isSelected = (index) => focus.span !== null && focus.span[0] <= index && index < focus.span[1];
  const clearFocus = () => {
    focus.span = null;
    showPage(0);
  };
  loadInto(container, "discriminants", { ...query, rank, offset, focus: focus.span }, (page) =>
    (page.total > 0 || focus.span) &&
    h(
      "fieldset",
      {},
      h("h3", {}, "Discriminants", focus.span && renderLink("all words", clearFocus)),
      h("p.tokens", { title: "Click a first and a last word" }, tokens.map((token, index) => renderLink(token, selectToken(index), { ariaPressed: isSelected(index) }))),
      h("ul.discriminants", {}, page.rows.map(renderRow)),
      renderPager(page, showPage),
    ),
  );
}
