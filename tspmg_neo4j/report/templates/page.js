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

// Pointing at a band or a box fades the parts of the picture that share no row with it.
const ranks = (element) => element.dataset?.ranks?.split(" ").filter(Boolean) ?? [];
const parts = [...document.querySelectorAll("svg [data-ranks]")].filter((part) => ranks(part).length);
document.addEventListener("pointerover", ({ target }) => {
  const chosen = ranks(target);
  parts.forEach((part) => {
    part.classList.toggle("faded", chosen.length > 0 && !ranks(part).some((rank) => chosen.includes(rank)));
  });
});
