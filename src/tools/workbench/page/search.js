// The Search tab: the matches of an indicator, a rule or a lexical type in the corpus.

import { address, navigate, openItem } from "./address.js";
import { formatCount, formatNumber, getElement, h, loadInto, renderLink, renderNote, renderPager, renderRow, setChildren } from "./common.js";

function renderResults({ corpus, names, paths, summary, groups, matches }, showPage) {
  const hasSeveralNames = names.length > 1;
  const renderGroup = ({ values, counts }) => renderRow("td", [...values, ...counts.map(formatNumber)]);
  const renderMatch = ({ number, name, count, parts: [before, inside, after] }) => {
    const link = renderLink(inside || "(sentence)", () => openItem({ sentence: before + inside + after }), { title: "Open the sentence" });
    const remark = h("small", {}, [hasSeveralNames && name, count > 1 && `×${count}`].filter(Boolean).join(" "));
    return renderRow("td", [h("small", {}, number), h("span", {}, h("bdi", {}, before)), h("b", {}, link), h("span", {}, after), remark]);
  };
  const counts = summary.counts.map((count, index) => `${hasSeveralNames ? names[index] : "count"} ${formatNumber(count)}`);
  return [
    h("p.summary", {}, `${counts.join(", ")}, in ${formatNumber(summary.matching)} of ${formatCount(summary.sentences, "sentence")}`),
    renderNote(corpus, summary.unparsed > 0 && `; ${formatNumber(summary.unparsed)} without a reading`),
    summary.warnings.map((warning) => h("p.error", {}, warning)),
    groups.total > 0 &&
      h(
        "section.card",
        {},
        h("div.groups", {}, h("table", {}, renderRow("th", [...paths, ...(hasSeveralNames ? names : ["count"])]), groups.rows.map(renderGroup))),
        renderPager(groups, (group_offset) => showPage({ group_offset })),
      ),
    renderPager(matches, (offset) => showPage({ offset })),
    h("table.concordance", {}, matches.rows.map(renderMatch)),
  ];
}

export function showSearch() {
  const results = h("div");
  const pattern = h("textarea", { ariaLabel: "Query", rows: 2, spellcheck: false, placeholder: "[ ARG1 #x & predicate, ARG2.ARG1 #x ]", value: address.pattern });
  const group = h("input", { ariaLabel: "Group by", placeholder: "Group by: NAME, ARG2.WORD", value: address.group });
  const once = h("input", { type: "checkbox", checked: Boolean(address.once) });
  const onceLabel = h("label", { title: "Count each match once, and not once for each path to it" }, once, " once");
  const request = { query: address.pattern, once: once.checked, group_by: address.group.split(/[\s,]+/).filter(Boolean) };
  const showPage = (changes) => loadInto(results, "search", Object.assign(request, changes), (response) => renderResults(response, showPage));
  const onsubmit = (event) => {
    event.preventDefault();
    navigate({ pattern: pattern.value, group: group.value, once: once.checked ? "1" : "" });
  };
  const help = renderNote("An indicator, the name of a rule or of a lexical type, or several named definitions. A role may have the value long-distance.");
  setChildren(getElement("view"), h("div.page", {}, h("form.search", { onsubmit }, pattern, group, onceLabel, h("button.primary", {}, "Search")), help, results));
  if (address.pattern.trim()) showPage();
}
