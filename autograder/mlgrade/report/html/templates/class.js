const table = document.querySelector("#students table");
const rows = [...table.tBodies[0].rows];
const headers = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

headers.forEach((header, column) => header.addEventListener("click", () => {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[column].textContent.trim();
  const number = (row) => parseFloat(text(row));
  // A missing number sorts last in both directions, so that it never passes for a low one.
  const order = header.classList.contains("number")
    ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
    : (a, b) => sign * collator.compare(text(a), text(b));
  table.tBodies[0].append(...rows.sort(order));
}));

const words = new Map(rows.map((row) => [row, plain(row.dataset.words)]));
document.querySelector("#search").addEventListener("input", (event) => {
  const wanted = plain(event.target.value).split(/\s+/);
  rows.forEach((row) => { row.hidden = !wanted.every((word) => words.get(row).includes(word)); });
  const shown = rows.filter((row) => !row.hidden).length;
  document.querySelector("#shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : shown;
});
