"use strict";

const MOST_PRINTED_WHOLE = 60;
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function toNumber(text) {
  return Number(text.replace(/[,<]/g, "").replace("−", "-").replace("∞", "Infinity"));
}

function enlivenTable(block) {
  const body = block.querySelector("tbody");
  const headers = [...block.querySelectorAll("th")];
  const search = block.querySelector("input");
  const [status, more] = block.querySelector(".pager").children;
  const page = Number(block.dataset.page);
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent.trim());
    return { element, cells, text: cells.join("\n").toLowerCase() };
  });
  let ordered = rows;
  let limit = page;

  function show() {
    const words = (search?.value ?? "").toLowerCase().split(/\s+/);
    const found = ordered.filter((row) => words.every((word) => row.text.includes(word)));
    const shown = found.slice(0, limit).map((row) => row.element);
    for (const element of shown) element.hidden = false;
    body.replaceChildren(...shown);
    more.hidden = found.length <= limit;
    const which = found.length < rows.length ? "matching rows" : "rows";
    const [some, all] = [shown, found].map((list) => list.length.toLocaleString("en"));
    if (!found.length) status.textContent = "No row matches.";
    else status.textContent = shown.length < rows.length ? `${some} of ${all} ${which}` : "";
  }

  function sortBy(header) {
    const column = headers.indexOf(header);
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    const compare = header.classList.contains("n")
      ? (a, b) => toNumber(a) - toNumber(b)
      : collator.compare;
    // Empty cells stay last in either direction.
    ordered = rows.toSorted(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      a && b ? sign * compare(a, b) : !a - !b,
    );
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    show();
  }

  for (const header of headers) header.addEventListener("click", () => sortBy(header));
  search?.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit *= 5;
    show();
  });
  addEventListener("beforeprint", () => {
    if (rows.length <= MOST_PRINTED_WHOLE) limit = Math.max(limit, rows.length);
    show();
  });
  show();
}

function markPlace() {
  const links = [...document.querySelectorAll("nav a")];
  const reached = links.findLast(
    (link) => document.getElementById(link.hash.slice(1)).getBoundingClientRect().top < 160,
  );
  for (const link of links) link.ariaCurrent = link === (reached ?? links[0]) ? "true" : null;
}

document.querySelectorAll(".table").forEach(enlivenTable);
for (const image of document.images) {
  image.addEventListener("click", () => image.classList.toggle("zoomed"));
}
addEventListener("scroll", markPlace, { passive: true });
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("#record details")) fold.open = true;
});
markPlace();
