// The long poll for changes of the grammar, and its errors and warnings.

import { formatCount, getElement, h, renderLocation, setChildren } from "./common.js";

const RETRY_MILLISECONDS = 1000;

/** The first line of each warning of the last complete check, without its location. */
let knownWarnings = null;

const getMessage = ({ text, file, line }) => text.split("\n")[0].replace(`${file}:${line}`, "").replace(/:\d+:/, "");

function renderProblems(selector, problems, open, title) {
  const renderProblem = ({ text, file, line }) => [file && renderLocation({ file, number: line }), h("pre", {}, text)];
  return problems.length > 0 && h(selector, { open }, h("summary", {}, title), problems.map(renderProblem));
}

function showState({ name, phase, errors, warnings, has_grammar }) {
  const loadedText = errors.length ? " has errors" : ` · loaded ${new Date().toLocaleTimeString()}`;
  const text = { compiling: " · compiling…", checking: `${loadedText} · checking…`, ready: loadedText }[phase];
  setChildren(getElement("grammar"), h("span", { title: name }, h("bdi", {}, name)), text);
  getElement("grammar").className = phase === "compiling" ? "compiling" : errors.length ? "negative" : "";
  if (phase === "compiling") return;
  // The warnings that an edit adds, such as that an entry is left out, come first and are expanded.
  const isNew = (warning) => knownWarnings?.has(getMessage(warning)) === false;
  const added = warnings.filter(isNew);
  const fallback = has_grammar ? " The last grammar that compiled is still in use." : "";
  setChildren(
    getElement("problems"),
    renderProblems("details.errors", errors, true, `${formatCount(errors.length, "error")}.${fallback}`),
    renderProblems("details.warnings.added", added, true, formatCount(added.length, "new warning")),
    renderProblems("details.warnings", warnings.filter((warning) => !isNew(warning)), false, formatCount(warnings.length - added.length, "warning")),
  );
  if (phase === "ready" && !errors.length) knownWarnings = new Set(warnings.map(getMessage));
}

/** Calls `onLoad` with the state of the grammar at first, and whenever the server has loaded it again. */
export async function watchGrammar(onLoad) {
  let state = { version: "" };
  for (;;) {
    try {
      const previous = state;
      state = await (await fetch(`api/state?version=${previous.version}`)).json();
      if (state.version !== previous.version) showState(state);
      if (state.revision !== previous.revision) onLoad(state);
    } catch {
      setChildren(getElement("grammar"), "The server is not running.");
      getElement("grammar").className = "negative";
      state = { version: "" };
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}
