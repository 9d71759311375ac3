// The figures of the selected reading, alone or beside those of another.

import { address, replaceAddress } from "./address.js";
import { fillElement, h, loadInto, postRequest, renderLink, renderNote } from "./common.js";
import { renderFigure } from "./figure.js";
import { closePhrasePane, getPaneRequest, openPane } from "./pane.js";

function renderGenerationCard(request) {
  const output = h("div");
  const renderGeneration = ({ realizations, problem }) => [
    h("ol", {}, realizations.map(({ text }) => h("li", {}, text))),
    problem && renderNote(problem),
  ];
  const button = h("button", { onclick: () => loadInto(output, "generate", request, renderGeneration) }, "Generate");
  return h("section.card.realizations", {}, h("h3", {}, "Realisations", button), output);
}

/** Makes each node of `svg` open its structure. Returns a function that opens the node with a key. */
function linkNodes(svg, { parts, keys }, request) {
  const openers = [...svg.querySelectorAll("[data-node]")].map((label, index) => {
    if (!Number.isInteger(parts[index])) return null;
    const openNode = () => {
      document.querySelectorAll("svg .selected").forEach((other) => other.classList.remove("selected"));
      label.classList.add("selected");
      // The nodes of a unary chain may have one key, so its occurrence is part of the identity.
      const occurrence = keys.slice(0, index).filter((key) => key === keys[index]).length;
      openPane("structure", { ...request, part: parts[index], node: [keys[index], occurrence] });
      label.scrollIntoView({ block: "nearest", inline: "center" });
    };
    Object.assign(label, { tabIndex: 0, role: "button", onclick: openNode });
    label.onkeydown = (event) => event.key === "Enter" && openNode();
    return openNode;
  });
  return ([key, occurrence]) => (openers.filter((_, index) => keys[index] === key)[occurrence] ?? closePhrasePane)();
}

/**
 * Fills `container` with the figures of the readings of `query` that have `ranks`. A rank of null is
 * the stored gold.
 */
export function showFigures(container, query, ranks) {
  const requests = ranks.map((rank) => ({ ...query, rank, view: address.view === "rules" ? "rules" : "labels" }));
  const load = (signal) => Promise.all(requests.map((request) => postRequest("reading", request, signal)));
  const selectView = (view) => () => {
    replaceAddress({ view });
    showFigures(container, query, ranks);
  };
  const formatTitle = (title, rank) => (rank === null ? `${title} of the stored gold` : ranks.length > 1 ? `${title} of reading ${rank + 1}` : title);
  const renderTree = ({ tree }, index, readings) => {
    const { rank, view } = requests[index];
    const views = rank !== null && ["labels", "rules"].map((name) => renderLink(name, selectView(name), { ariaPressed: name === view }));
    const { card, svg } = renderFigure("tree", [formatTitle("Tree", rank), views], tree, readings[1 - index]?.tree);
    const openNode = linkNodes(svg, tree, requests[index]);
    // After the grammar has changed, the pane follows its node into the new tree.
    const shown = getPaneRequest("structure");
    if (index === 0 && shown && shown.revision !== query.revision) queueMicrotask(() => openNode(shown.node));
    return card;
  };
  const renderGraph = ({ graph, mrs }, index, readings) =>
    graph && renderFigure("graph", formatTitle(mrs ? "DMRS" : "Arguments", ranks[index]), graph, readings[1 - index]?.graph).card;
  const renderMrs = ({ mrs }) => mrs && h("section.card.mrs", {}, h("h3", {}, "MRS"), mrs.split("\n").map((line) => h("p", {}, line)));
  fillElement(container, load, (readings) => [
    readings.map(renderTree),
    readings.map(renderGraph),
    readings.length === 1 && [renderMrs(readings[0]), readings[0].mrs && ranks[0] !== null && renderGenerationCard(requests[0])],
  ]);
}
