// The pages work without this. It applies choices without leaving the page, so that focus and scrolling stay.
// The server alone turns an address into controls and content, and this copies both from its answer.
const form = document.getElementById("choices");
const stateOf = (control) => (control.type === "checkbox" ? control.checked : control.value);
let loading = null;
let poll = null;

// `method` says how the new address enters the history, or is null to leave it and the controls alone.
async function show(address, method) {
  loading?.abort();
  clearTimeout(poll);
  const request = (loading = new AbortController());
  const sent = [...form.elements].map(stateOf);
  document.body.toggleAttribute("aria-busy", method !== null);
  let fresh = null;
  try {
    const response = await fetch(address, { signal: request.signal });
    fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    if (request.signal.aborted) return;
  }
  const controls = fresh?.getElementById("choices")?.elements;
  if (fresh?.body.dataset.version !== document.body.dataset.version || controls.length !== form.elements.length) {
    // An error, or another database, has other controls.
    return method === "pushState" ? location.assign(address) : location.reload();
  }
  for (const view of document.querySelectorAll("[data-view]")) {
    const next = fresh.getElementById(view.id);
    if (!view.isEqualNode(next)) view.replaceWith(next);
  }
  if (method) {
    [...form.elements].forEach((control, i) => copy(controls[i], control, stateOf(control) === sent[i]));
    const canonical = fresh.body.dataset.address;
    history[canonical === location.pathname + location.search ? "replaceState" : method](null, "", canonical);
  }
  document.body.removeAttribute("aria-busy");
  pollIfUnfinished();
}

// What the user has typed since the request went out is kept.
function copy(source, control, untouched) {
  const typed = control.value;
  control.disabled = source.disabled;
  if (control.type === "checkbox") {
    control.checked = control.defaultChecked = source.defaultChecked;
  } else if (control.options) {
    if (control.length !== source.length) control.innerHTML = source.innerHTML;
    for (const option of control.options) option.defaultSelected = source[option.index].defaultSelected;
    control.value = source.value;
  } else if (control.tagName === "INPUT") {
    control.defaultValue = source.defaultValue;
    const wanted = untouched || control.type === "hidden" ? source.defaultValue : typed;
    if (control.value !== wanted) control.value = wanted;
  }
}

function pollIfUnfinished() {
  if (document.querySelector("[data-unfinished]")) poll = setTimeout(() => show(location.href, null), 2000);
}

form.addEventListener("change", (event) => {
  if (event.target.matches("select, [type=checkbox]")) form.requestSubmit();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Another search starts at its first page.
  const { label, name, page } = form.elements;
  if (page && (label?.selectedOptions[0].defaultSelected === false || name.value !== name.defaultValue)) page.value = 1;
  show(`${location.pathname}?${new URLSearchParams(new FormData(form, event.submitter))}`, "pushState");
});

addEventListener("popstate", () => show(location.href, "replaceState"));

// After Back, a browser shows a page that it kept, or fills in the controls as they were left. Either may be stale.
addEventListener("pageshow", (event) => {
  const returned = event.persisted || performance.getEntriesByType("navigation")[0].type === "back_forward";
  if (returned) {
    form.reset();
    show(location.href, "replaceState");
  }
});

document.addEventListener("keydown", (event) => {
  const link = document.getElementById({ ArrowLeft: "prev", ArrowRight: "next" }[event.key]);
  const inControl = document.activeElement.matches("input, select");
  if (link && !inControl && !(event.altKey || event.metaKey || event.ctrlKey || event.shiftKey)) link.click();
});

pollIfUnfinished();
