// The lists of entries, rules, types and roots.

import { formatCount, getElement, h, loadInto, renderNameLink, renderNote, renderPager, setChildren } from "./common.js";

/** The latest request of each list, so that it is restored when its tab is. */
const requestsByKind = {};

export function showNames(kind) {
  const request = (requestsByKind[kind] ??= { kind, search: "", offset: 0 });
  const results = h("div");
  const renderRow = ({ name, stem, type, is_root }) =>
    h("li", {}, renderNameLink(kind, name), h("small", { dir: "auto" }, stem, type && [" · ", renderNameLink("type", type)], is_root && "root"));
  const showPage = (offset) =>
    loadInto(results, "names", Object.assign(request, { offset }), (page) => [
      renderPager(page, showPage) ?? renderNote(formatCount(page.total, "name")),
      h("ul.names", {}, page.rows.map(renderRow)),
    ]);
  const oninput = (event) => {
    request.search = event.target.value;
    showPage(0);
  };
  const input = h("input", { type: "search", placeholder: "Search", ariaLabel: "Search", value: request.search, oninput });
  const note = kind === "instance" && renderNote("The roots, and then the other instances, such as labels and mapping rules.");
  setChildren(getElement("view"), h("div.page", {}, input, note, results));
  showPage(request.offset);
}
