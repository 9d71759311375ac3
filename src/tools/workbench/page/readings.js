// The Readings tab: the ranked readings of a sentence, with the controls of treebanking.

import { address, buildQuery, pushAddress } from "./address.js";
import { formatCount, getElement, h, loadInto, renderError, renderLink, renderNote, setChildren } from "./common.js";
import { renderChoices, showDiscriminants } from "./discriminants.js";
import { renderExplanation } from "./explanation.js";
import { renderItemBar } from "./item.js";
import { closePhrasePane } from "./pane.js";
import { showFigures } from "./reading.js";

function describeReading({ probability, repairs, root }) {
  const probabilityText = probability === null ? "" : probability < 0.001 ? probability.toExponential(0) : probability.toFixed(3);
  return [probabilityText, h("small", {}, repairs.length ? `repaired: ${repairs.join(", ")}` : root)];
}

function renderCount({ count, is_exact, readings, milliseconds }, hasChoices) {
  const text = [is_exact ? "" : "up to ", formatCount(count, "reading"), hasChoices && " left"];
  const title = is_exact ? "" : "The trees of the packed forest. Some may fail to unify; the count is exact once few remain.";
  const remark = String(readings.length) === count ? `${milliseconds.toFixed(0)} ms` : `${readings.length} listed`;
  return h("h3", {}, h("span.count", { title }, text), h("small", {}, remark));
}

function renderAnalysis(analysis, query, entry) {
  const { readings, has_gold, gold_rank, conflict, error } = analysis;
  const [list, figures, discriminants] = [h("ol.readings"), h("div.figures"), h("div")];
  const isGoldMissing = has_gold && gold_rank === null;
  const getValidRank = (rank) => (readings[rank] ? rank : null);
  let rank = getValidRank(address.reading) ?? gold_rank ?? getValidRank(0);
  let otherRank = getValidRank(address.compare);
  let isGoldShown = isGoldMissing && rank === null;

  const selectReadings = (newRank, newOtherRank) => {
    [rank, otherRank, isGoldShown] = [newRank, newOtherRank, false];
    pushAddress({ reading: rank, compare: otherRank });
    closePhrasePane();
    showSelection();
  };
  const toggleGold = () => {
    isGoldShown = !isGoldShown;
    showSelection();
  };
  const renderReadingRow = (reading, index) => {
    const shortcut = { [rank + 1]: "j", [rank - 1]: "k" }[index];
    const label = [h("b", {}, index + 1), describeReading(reading), index === gold_rank && h("mark", {}, "gold")];
    const select = h("button.reading", { onclick: () => selectReadings(index, otherRank), ariaCurrent: index === rank, shortcut }, label);
    const isCompared = index === otherRank;
    const compare = renderLink("compare", () => selectReadings(rank, isCompared ? null : index), { ariaPressed: isCompared });
    return h("li", {}, select, index !== rank && compare);
  };
  function showSelection() {
    setChildren(list, readings.map(renderReadingRow));
    queueMicrotask(() => list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }));
    goldLink.ariaPressed = isGoldShown;
    const ranks = [rank, otherRank !== rank ? otherRank : null].filter((shown) => shown !== null);
    if (isGoldShown || rank !== null) showFigures(figures, query, isGoldShown ? [null, ...ranks.slice(0, 1)] : ranks);
    else setChildren(figures, error ? renderError(error) : conflict === null && renderExplanation());
    if (rank !== null) showDiscriminants(discriminants, query, analysis, rank);
  }

  const goldLink = renderLink("show it", toggleGold);
  const goldProblem = query.choices.length ? "The stored gold is not among the remaining readings." : "The grammar no longer gives the stored gold.";
  if (rank === null) closePhrasePane();
  showSelection();
  const sidebar = h(
    "div.sidebar",
    {},
    !error && renderCount(analysis, query.choices.length > 0),
    list,
    Number.isInteger(conflict) && h("p.error", {}, "No reading is left after the marked decision."),
    isGoldMissing && h("p.note.missing-gold", {}, !error && goldProblem, " ", goldLink),
    readings[0]?.repairs.length > 0 && renderNote("Explain says why a repair was needed."),
    renderChoices(query, analysis),
    discriminants,
  );
  return h("fieldset.readings-tab", {}, renderItemBar(entry, query, rank === null ? null : () => rank), h("div.columns", {}, sidebar, figures));
}

/** Shows the current sentence, whose treebank item is `entry`, under the grammar of `revision`. */
export function showReadings(entry, revision) {
  // An annotation applies to the readings on the screen, whatever has been requested since.
  const query = buildQuery();
  const render = (analysis) => renderAnalysis(analysis, { ...query, revision: analysis.revision }, entry);
  // A sentence that exceeds a limit can still be rejected or skipped.
  const renderFailure = (error) => render({ error, revision, readings: [], has_gold: entry.item?.state === "accepted", gold_rank: null });
  loadInto(getElement("view"), "parse", query, render, renderFailure);
}
