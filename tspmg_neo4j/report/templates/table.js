const body = document.querySelector("tbody");
const rows = [...body.rows];
const headings = [...document.querySelectorAll("th")];

// A click on a heading sorts by its column, and a second click turns the order round. Empty cells come last.
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const numeric = heading.classList.contains("number");
  const sorted = heading.getAttribute("aria-sort");
  const sign = (sorted ? sorted === "ascending" : numeric && column > 0) ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = numeric ? (a, b) => a - b : new Intl.Collator().compare;
  const keyed = rows.map((row) => [numeric ? row.cells[column].dataset.value : row.cells[column].textContent, row]);
  keyed.sort(([a], [b]) => (a && b ? sign * compare(a, b) : !a - !b));
  body.replaceChildren();
  keyed.forEach(([, row]) => body.append(row));
}));

document.querySelector("input").addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  rows.forEach((row) => (row.hidden = !row.querySelector(".pattern").textContent.toLowerCase().includes(wanted)));
});
