// Makes a button of each heading that has data-sort: "text", "descending" (first), or nothing.
// Each tbody is sorted separately, so tracks and unranked entries stay apart. Empty values go last.
// The order is stored in the history entry, so that Back and Reload restore it.
for (const [tableIndex, table] of document.querySelectorAll("table").entries()) {
  const stateKey = `sort${tableIndex}`;
  const headings = [...table.querySelectorAll("th[data-sort]")];
  for (const [headingIndex, heading] of headings.entries()) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const order = heading.getAttribute("aria-sort");
      const isDescending = order ? order === "ascending" : heading.dataset.sort === "descending";
      sortRows(heading, isDescending);
      history.replaceState({ ...history.state, [stateKey]: { headingIndex, isDescending } }, "");
    });
  }
  const storedSort = history.state?.[stateKey];
  if (storedSort && headings[storedSort.headingIndex]) {
    table.closest("details")?.setAttribute("open", "");
    sortRows(headings[storedSort.headingIndex], storedSort.isDescending);
  }
}

function sortRows(heading, isDescending) {
  const table = heading.closest("table");
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");

  const getValue = (row) => {
    const cell = row.cells[heading.cellIndex];
    return cell.dataset.value ?? cell.textContent;
  };
  const compareValues =
    heading.dataset.sort === "text" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  for (const body of table.tBodies) {
    const rows = [...body.querySelectorAll("tr:not(.divider)")];
    const nonEmptyRows = rows.filter((row) => getValue(row) !== "");
    nonEmptyRows.sort((a, b) => compareValues(getValue(a), getValue(b)) * (isDescending ? -1 : 1));
    body.append(...nonEmptyRows, ...rows.filter((row) => getValue(row) === ""));
  }
  scrollToColumn(heading);
}

// Scrolls to the first row. Scrolls sideways only if the column is hidden, to beside the sticky columns.
function scrollToColumn(heading) {
  const container = heading.closest(".scroll");
  const nameHeading = container.querySelector("thead .text");
  const stickyEdge = nameHeading.getBoundingClientRect().right;
  const { left, right } = heading.getBoundingClientRect();
  const isVisible = left >= stickyEdge - 1 && right <= container.getBoundingClientRect().right + 1;
  if (heading.cellIndex <= nameHeading.cellIndex) container.scrollLeft = 0;
  else if (!isVisible) container.scrollLeft += left - stickyEdge;
  container.scrollTop = 0;
}
