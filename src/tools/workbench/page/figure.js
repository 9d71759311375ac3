// Figures from the server, with their zoom and download controls.

import { h, renderLink } from "./common.js";

const ZOOM_FACTOR = 1.25;
const ZOOM_RANGE = [0.15, 5];
/** Until it is zoomed, a figure shrinks to fit down to this scale, and scrolls after that. */
const MIN_FITTED_SCALE = 0.75;

/** The scale that the user has chosen, by the name of the figure. */
const scales = new Map();

function downloadText(text, fileName, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * The controls of the figure `name`. `getScale` returns its current scale, and `setScale` takes a new
 * one or undefined for the default. `getExport` resolves to its `svg` and `latex`.
 */
export function renderFigureTools(name, getScale, setScale, getExport) {
  const zoom = (factor) => () => {
    scales.set(name, factor && Math.min(Math.max(getScale() * factor, ZOOM_RANGE[0]), ZOOM_RANGE[1]));
    setScale(scales.get(name));
  };
  const download = (format, extension, type) => async () => {
    const figure = await getExport();
    if (figure) downloadText(figure[format], `${name}.${extension}`, type);
  };
  setScale(scales.get(name));
  return h(
    "span.tools.figure-tools",
    {},
    renderLink("−", zoom(1 / ZOOM_FACTOR), { ariaLabel: "Zoom out", title: "Zoom out" }),
    renderLink("+", zoom(ZOOM_FACTOR), { ariaLabel: "Zoom in", title: "Zoom in" }),
    renderLink("reset", zoom(undefined), { ariaLabel: "Reset the zoom" }),
    renderLink("SVG", download("svg", "svg", "image/svg+xml"), { title: "Download" }),
    renderLink("LaTeX", download("latex", "tex", "application/x-tex"), { title: "Download" }),
  );
}

/** Marks the elements of `svg` whose `attribute` indexes one of `keys` that `otherKeys` lacks. Returns their number. */
function markDifferences(svg, attribute, keys = [], otherKeys = []) {
  const unmatched = [...otherKeys];
  // A key may recur, as in a chain of nodes with one label.
  const isDifferent = keys.map((key) => !unmatched.includes(key) || !unmatched.splice(unmatched.indexOf(key), 1));
  for (const element of svg.querySelectorAll(`[${attribute}]`)) {
    element.classList.toggle("different", isDifferent[element.getAttribute(attribute)]);
  }
  return isDifferent.filter(Boolean).length;
}

/** Returns a card with `figure`, in which the parts that `other` lacks are marked, and its `svg` element. */
export function renderFigure(name, heading, figure, other) {
  const svg = document.adoptNode(new DOMParser().parseFromString(figure.svg, "image/svg+xml").documentElement);
  const width = svg.getAttribute("width");
  const setScale = (scale) => {
    svg.style.minWidth = `${width * (scale ?? MIN_FITTED_SCALE)}px`;
    svg.style.width = `${width * (scale ?? 1)}px`;
  };
  const tools = renderFigureTools(name, () => svg.getBoundingClientRect().width / width, setScale, async () => figure);
  const differenceCount = other && markDifferences(svg, "data-node", figure.keys, other.keys) + markDifferences(svg, "data-link", figure.link_keys, other.link_keys);
  const remark = differenceCount === 0 && h("small", {}, "nothing that the other lacks");
  return { card: h(`section.card.${name}`, {}, h("h3", {}, heading, remark, tools), h("div.figure", {}, svg)), svg };
}
