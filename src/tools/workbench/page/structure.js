// A collapsible feature structure whose coreference tags link to their values.

import { h, renderLink, renderNameLink, setChildren } from "./common.js";

/** The maximum number of values that are visible when a structure opens. */
const MAX_INITIAL_VALUES = 45;
const MAX_EXPANDED_LIST_LENGTH = 3;

/** The paths that the user has collapsed or expanded. They persist across structures. */
const expansionByPath = new Map();

const appendStep = (path, step) => (path ? `${path}.${step}` : step);

function listChildren(value, path) {
  if (value.kind === "matrix") return value.features.map(([name, child]) => [child, appendStep(path, name)]);
  if (value.kind !== "list") return [];
  const buildCellPath = (index, ...last) => [...Array(index).fill("REST"), ...last].reduce(appendStep, path);
  const members = value.members.map((member, index) => [member, buildCellPath(index, "FIRST")]);
  return value.rest ? [...members, [value.rest, buildCellPath(members.length)]] : members;
}

/** Every value with its path, shallowest first. */
function flattenStructure(root) {
  const entries = [[root, ""]];
  for (const [value, path] of entries) entries.push(...listChildren(value, path));
  return entries;
}

const listValues = (value) => (value.kind === "matrix" ? value.features.map(([, child]) => child) : []);

/** A long list, such as a phrase's predicates, would push the category out of view. */
const hasLongList = (value) => listValues(value).some((child) => child.members?.length > MAX_EXPANDED_LIST_LENGTH);

const renderString = ({ text }) => h("span.string", {}, JSON.stringify(text));

/** Returns the `container` that shows `root`, and the `tools` that fold and unfold it. */
export function renderMatrix(root) {
  const container = h("div.avm", {});
  const entries = flattenStructure(root);
  const pathByTag = new Map(
    entries.filter(([child]) => child.tag && child.kind !== "elsewhere").map(([child, path]) => [child.tag, path]),
  );
  const initiallyExpanded = new Set();
  let remainingCount = MAX_INITIAL_VALUES;
  (function expandLevel(level) {
    const expanded = level.filter(([value, path]) => {
      const size = listChildren(value, path).length;
      if (path && (size > remainingCount || hasLongList(value))) return false;
      remainingCount -= size;
      return initiallyExpanded.add(path);
    });
    if (expanded.length) expandLevel(expanded.flatMap(([value, path]) => listChildren(value, path)));
  })([[root, ""]]);

  const isOpen = (path) => expansionByPath.get(path) ?? initiallyExpanded.has(path);
  const rerender = () => setChildren(container, renderValue(root, ""));
  const findTagElements = (tag) => container.querySelectorAll(`[data-tag="${tag}"]`);

  function setExpanded(path, open) {
    expansionByPath.set(path, open);
    rerender();
    container.querySelector(`[data-fold="${CSS.escape(path)}"]`)?.focus();
  }

  function navigateToTag(tag) {
    const steps = pathByTag.get(tag).split(".");
    steps.forEach((_, index) => expansionByPath.set(steps.slice(0, index + 1).join("."), true));
    rerender();
    findTagElements(tag).forEach((element) => element.classList.add("followed"));
    const definingTag = container.querySelector(`.defining[data-tag="${tag}"]`);
    definingTag.focus({ preventScroll: true });
    definingTag.scrollIntoView({ block: "center", inline: "center" });
  }

  function renderTag({ tag, kind }) {
    const setHighlight = (isHighlighted) => () => findTagElements(tag).forEach((element) => element.classList.toggle("highlighted", isHighlighted));
    const title = `Shared with ${pathByTag.get(tag)}`;
    const events = { onclick: () => navigateToTag(tag), onmouseenter: setHighlight(true), onmouseleave: setHighlight(false) };
    const button = h(kind === "elsewhere" ? "button.tag" : "button.tag.defining", { title, ...events }, tag);
    button.dataset.tag = tag;
    return button;
  }

  function renderContent(value, path) {
    const parts = listChildren(value, path);
    if (value.kind === "string") return renderString(value);
    if (value.kind === "elided") return "…";
    if (value.kind === "list") {
      const renderRow = ([child, childPath]) => h("div.member", {}, child === value.rest && h("b", {}, "."), renderValue(child, childPath));
      return parts.length ? h("div.list", {}, parts.map(renderRow)) : "⟨ ⟩";
    }
    if (value.kind !== "matrix") return null;
    const type = h("i", {}, renderNameLink("type", value.name));
    if (!parts.length) return type;
    const open = isOpen(path);
    const properties = { onclick: () => setExpanded(path, !open), ariaExpanded: open, ariaLabel: `Fold ${path}` };
    const toggle = h("button.fold", properties, open ? "▾" : "▸");
    toggle.dataset.fold = path;
    const renderRow = ([child, childPath], index) => [h("span.feature", { title: childPath }, value.features[index][0]), renderValue(child, childPath)];
    const hint = !open && listValues(value).find((child) => child.kind === "string");
    return h("div.matrix", {}, h("div.heading", {}, toggle, type, hint && [" ", renderString(hint)]), open && parts.map(renderRow));
  }

  const renderValue = (value, path) => h("div.value", {}, value.tag && renderTag(value), renderContent(value, path));

  const setAllExpanded = (open) => () => {
    entries.forEach(([, path]) => expansionByPath.set(path, open || !path));
    rerender();
  };
  rerender();
  return { container, tools: [renderLink("unfold all", setAllExpanded(true)), renderLink("fold all", setAllExpanded(false))] };
}
