// Conveniences only: the pages work without this.
const form = document.getElementById("choices");
const typing = () => document.activeElement.matches("input:not([type=checkbox]), select");

form.addEventListener("change", (event) => {
  if (event.target.matches("select, [type=checkbox]")) form.requestSubmit();
});

// Another search starts at its first page.
form.addEventListener("submit", () => {
  const { label, name, page } = form.elements;
  const otherClass = label?.selectedOptions && label.value && !label.selectedOptions[0].defaultSelected;
  const allClasses = label?.selectedOptions && !label.value && label.querySelector("[selected]");
  if (page && (otherClass || allClasses || name.value !== name.defaultValue)) page.value = 1;
});

document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (direction && !typing() && !event.altKey && !event.metaKey) document.querySelector(`a[rel=${direction}]`).click();
});

if (document.querySelector("[data-unfinished]")) {
  const timer = setInterval(() => {
    if (typing()) return;
    clearInterval(timer);
    location.reload();
  }, 2000);
}
