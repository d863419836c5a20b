const filters = document.getElementById("filters");
const query = document.getElementById("query");
const boxes = [...filters.querySelectorAll("[type=checkbox]")];
const results = [...document.querySelectorAll(".result")];

function filter() {
  const words = query.value.toLowerCase().split(/\s+/);
  const verdicts = boxes.filter((box) => box.checked).map((box) => box.value);
  for (const result of results) {
    const names = result.dataset.names.toLowerCase();
    result.hidden =
      !verdicts.includes(result.dataset.verdict) || !words.every((word) => names.includes(word));
  }
  const shown = results.filter((result) => !result.hidden).length;
  document.getElementById("shown").value = `${shown} of ${results.length}`;
}

// A link may lead to a result that is folded or filtered out.
function reveal(hash) {
  const result = results.find((result) => `#${result.id}` === hash);
  if (!result) return;
  if (result.hidden) {
    filters.reset();
    filter();
  }
  result.open = true;
  result.scrollIntoView();
  result.firstElementChild.focus();
}

function step(by) {
  const shown = results.filter((result) => !result.hidden);
  const current = shown.indexOf(document.activeElement.closest(".result"));
  shown[current < 0 ? 0 : current + by]?.firstElementChild.focus();
}

filters.hidden = false;
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.hash;
  // After the browser has followed the link, which takes the focus away.
  if (hash) setTimeout(reveal, 0, hash);
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const keys =
    event.target === query
      ? { Enter: () => step(1) }
      : { "/": () => query.select(), j: () => step(1), k: () => step(-1) };
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});
filter();
reveal(location.hash);
