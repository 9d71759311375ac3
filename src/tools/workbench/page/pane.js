// The side pane: a definition, a phrase, an edge or a source file.

import { abortRequests, getElement, h, loadInto, postRequest, renderError, renderLink, renderLocation, renderNameLink, renderPager, renderQuote, setChildren } from "./common.js";
import { renderFigureTools } from "./figure.js";
import { renderMatrix } from "./structure.js";

const content = getElement("pane-content");
/** The `route` and `request` of what the pane shows, or null. */
let shown = null;
let isComplete = false;

const showPage = (offset) => openPane(shown.route, { ...shown.request, offset });

/** One way to build an edge of the chart of `query`, with links to its daughters. */
export function renderAlternative(query, { kind, name, daughters }) {
  const renderDaughter = (edge) => renderLink(renderQuote(edge.words), () => openPane("edge", { ...query, edge, offset: 0 }));
  return h("p.alternative", {}, h("code", {}, renderNameLink(kind, name)), daughters.map(renderDaughter));
}

function renderDefinition({ sources, parents, children, entries }) {
  const renderNames = (title, kind, names) => names.length > 0 && h("p.names", {}, h("b", {}, title), names.map((name) => renderNameLink(kind, name)));
  return [
    sources.map(({ line, text }) => h("figure", {}, h("figcaption", {}, renderLocation(line)), h("pre", {}, text))),
    renderNames("Parents", "type", parents),
    renderNames("Children", "type", children),
    renderNames("Entries", "entry", entries.rows),
    renderPager(entries, showPage),
  ];
}

function renderStructure(response, route, request) {
  const { container, tools } = renderMatrix(response.matrix);
  const onchange = (event) => {
    isComplete = event.target.checked;
    refreshPane();
  };
  const getExport = () =>
    postRequest(route, { ...request, export: true }).then(
      ({ matrix }) => matrix,
      (error) => container.before(renderError(error.message)),
    );
  const setScale = (scale) => (container.style.zoom = scale ?? 1);
  const { alternatives } = response;
  return [
    h("h2", {}, response.sources ? response.name : [renderNameLink(response.kind, response.name), " ", renderQuote(response.words)]),
    response.sources && renderDefinition(response),
    alternatives?.total > 1 &&
      h("details", { open: alternatives.offset > 0 }, h("summary", {}, `${alternatives.total} derivations`), alternatives.rows.map((row) => renderAlternative(request, row)), renderPager(alternatives, showPage)),
    h(
      "p.tools",
      {},
      tools,
      h("label", {}, h("input", { type: "checkbox", checked: isComplete, onchange }), " unconstrained features"),
      renderFigureTools("structure", () => Number(container.style.zoom), setScale, getExport),
    ),
    container,
  ];
}

function renderSource({ file, line, lines }) {
  const renderLine = (text, index) => {
    const number = lines.offset + index + 1;
    return h(number === line ? "div.current" : "div", {}, h("small", {}, number), text);
  };
  return [h("h2", {}, file), renderPager(lines, showPage), h("pre.source", {}, lines.rows.map(renderLine))];
}

export function openPane(route, request) {
  shown = { route, request };
  getElement("structure").scrollTo(0, 0);
  refreshPane();
}

/** Requests the pane's content again. */
export function refreshPane() {
  getElement("structure").hidden = !shown;
  if (!shown) return;
  const { route } = shown;
  const request = { ...shown.request, detail: isComplete ? "complete" : "informative" };
  loadInto(content, route, request, route === "source" ? renderSource : (response) => renderStructure(response, route, request));
}

/** Returns the request of the pane if it shows a response of `route`. */
export const getPaneRequest = (route) => (shown?.route === route ? shown.request : null);

export function closePane() {
  shown = null;
  abortRequests(content);
  setChildren(content);
  document.querySelector("svg .selected")?.classList.remove("selected");
  refreshPane();
}

/** Closes the pane if it shows a phrase or an edge, which belong to one sentence. */
export function closePhrasePane() {
  if (["structure", "edge"].includes(shown?.route)) closePane();
}

getElement("close-pane").onclick = closePane;
addEventListener("open-pane", ({ detail }) => openPane(detail.route, detail.request));
