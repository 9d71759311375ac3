// The Treebank tab: the list of the profile's items.

import { openItem } from "./address.js";
import { formatCount, formatNumber, getElement, h, loadInto, renderLink, renderNote, renderPager, renderRow } from "./common.js";
import { renderState } from "./item.js";

const FILTERS = { all: null, unjudged: "unannotated", gold: "accepted", rejected: "rejected" };

const listRequest = { state: null, offset: 0 };

function renderItemRow(item) {
  const link = renderLink(item.sentence, () => openItem(item), { dir: "auto" });
  return renderRow("td", [item.id, renderState(item.state), [link, item.comment && h("p.note", { dir: "auto" }, item.comment)]]);
}

export function showTreebank(changes) {
  Object.assign(listRequest, changes);
  const renderFilter = ([name, state]) => renderLink(name, () => showTreebank({ state, offset: 0 }), { ariaPressed: state === listRequest.state });
  loadInto(getElement("view"), "treebank", listRequest, ({ directory, item_count, judged_count, items }) =>
    h(
      "div.page",
      {},
      h("p.summary", {}, `${directory}: ${formatNumber(judged_count)} of ${formatCount(item_count, "item")} judged.`),
      item_count === 0 && renderNote("Choose a reading and save it as gold. To learn from this profile, give it to headward train."),
      h("p.tools", {}, "Show", Object.entries(FILTERS).map(renderFilter)),
      renderPager(items, (offset) => showTreebank({ offset })),
      h("table.items", {}, items.rows.map(renderItemRow)),
    ),
  );
}
