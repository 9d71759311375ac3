// The open treebank item: its state, its unsaved changes, its neighbours, and saving it.

import { address, formatChoice, openItem, replaceAddress } from "./address.js";
import { formatCount, getElement, h, ignoreRepeatedClick, postRequest, renderError, renderLink, setChildren } from "./common.js";

const STATE_LABELS = { accepted: "gold", rejected: "none is right", unannotated: "to do" };

export const renderState = (state) => h(state === "accepted" ? "mark" : "span", {}, STATE_LABELS[state]);

/**
 * Resolves to the response of the `item` route with `sentence`, or has an `error`. Its `item` is null
 * for a new sentence. `id` selects among the items that have the same sentence.
 */
export const fetchEntry = (sentence, id) =>
  postRequest("item", { sentence, id }).then(
    (entry) => ({ ...entry, sentence }),
    (error) => ({ sentence, item: null, matching_ids: [], error: error.message }),
  );

/** A save changes the version, which discards the draft. */
const getDraftKey = ({ item, sentence }) => JSON.stringify([item?.id, item?.version, sentence]);

/** The unsaved `choices` and `comment` of `entry`, which last as long as the browser's tab. */
export const readDraft = (entry) => JSON.parse(sessionStorage.getItem(getDraftKey(entry))) ?? {};

export const writeDraft = (entry, changes) => sessionStorage.setItem(getDraftKey(entry), JSON.stringify({ ...readDraft(entry), ...changes }));

/** Saves `request` as a new version of `entry.item`, and updates `entry`. */
async function saveItem(entry, request) {
  const item = entry.item && { id: entry.item.id, version: entry.item.version };
  try {
    // This request is never aborted, so that its outcome is always known.
    const response = await postRequest("save", { ...request, item });
    sessionStorage.removeItem(getDraftKey(entry));
    Object.assign(entry, { item: response.item, status: `Saved in ${response.directory}` });
    return true;
  } catch (error) {
    // The banner outlives the view, which may show another sentence by now.
    const banner = h("div.save-error", {}, renderError(`${request.sentence}: ${error.message}`), renderLink("dismiss", () => banner.remove()));
    getElement("save-errors").append(banner);
    entry.status = "Not saved";
    return false;
  }
}

function renderSummary({ item, matching_ids, position, error }) {
  if (error) return renderError(error);
  if (!item) return h("span.item", {}, "New sentence");
  const { id, sentence, state, author, date } = item;
  const duplicates = matching_ids.filter((other) => other !== id);
  const renderDuplicate = (other) => [" ", renderLink(other, () => openItem({ sentence, id: other }))];
  return [
    h("span.item", {}, h("b", {}, `Item ${id}`), " · ", renderState(state)),
    h("small", {}, [position?.join(" of "), author, date].filter(Boolean).join(" · ")),
    duplicates.length > 0 &&
      h("details.note", {}, h("summary", {}, `${formatCount(duplicates.length, "other item")} with this sentence`), duplicates.map(renderDuplicate)),
  ];
}

/** The controls of `entry` under `query`. `getRank` returns the selected reading, and is null if there is none. */
export function renderItemBar(entry, query, getRank) {
  const oninput = () => writeDraft(entry, { comment: comment.value });
  const value = readDraft(entry).comment ?? entry.item?.comment ?? "";
  const comment = h("textarea", { rows: 1, ariaLabel: "Comment", placeholder: "Comment", dir: "auto", value, oninput });
  const isChanged = query.choices.map(formatChoice).join() !== (entry.item?.choices ?? []).map(formatChoice).join();
  const status = h("small.saved", { role: "status" }, entry.status ?? (isChanged && "Unsaved decisions"));
  delete entry.status;

  const save = (getVerdict) =>
    ignoreRepeatedClick(async () => {
      const view = bar.closest("fieldset");
      view.disabled = true;
      setChildren(status, "Saving…");
      const isSaved = await saveItem(entry, { ...query, comment: comment.value, ...getVerdict() });
      const isShown = address.sentence === entry.sentence && [null, entry.item?.id].includes(address.item);
      if (isSaved && isShown) replaceAddress({ item: entry.item.id, reading: null });
      if (isShown) dispatchEvent(new Event("address-change"));
    });
  const renderVerdict = (selector, text, getVerdict, properties) =>
    h(selector, { onclick: save(getVerdict), disabled: Boolean(entry.error), ...properties }, text);
  const renderMove = (text, target, shortcut) =>
    h("button", { onclick: ignoreRepeatedClick(() => openItem(target)), disabled: !target, shortcut }, text);
  const hasNeighbors = entry.previous || entry.next;
  const bar = h(
    "div.item-bar",
    {},
    h(
      "div.tools",
      {},
      renderSummary(entry),
      status,
      hasNeighbors &&
        h("span.tools.moves", {}, renderMove("Previous", entry.previous, "["), renderMove("Next", entry.next, "]"), renderMove("Next unjudged", entry.next_unjudged, "n")),
    ),
    h(
      "div.tools",
      {},
      renderVerdict("button.primary", "Save as gold", () => ({ rank: getRank() }), { shortcut: "s", disabled: !getRank || Boolean(entry.error) }),
      renderVerdict("button", "None is right", () => ({ rank: null }), { shortcut: "r" }),
      renderVerdict("button", "Save for later", () => ({ rank: null, is_unjudged: true }), { title: "Save the decisions and the comment, and mark the item as to do" }),
      comment,
    ),
  );
  return bar;
}
