// Fills a model's comparison table from the JSON in its page, which holds the formatted cells.
// The selected model is stored in the URL's fragment, so that Back and a shared link restore it.
{
  const section = document.querySelector("#compare");
  const select = section.querySelector("select");
  const { model, units, others } = JSON.parse(section.querySelector("script").textContent);

  const createElement = (tagName, properties, ...children) => {
    const element = Object.assign(document.createElement(tagName), properties);
    element.append(...children);
    return element;
  };
  const createModelLink = (name) => createElement("a", { href: `${name}.html` }, name);

  const createRow = ([task, outcome, ...numbers]) => {
    const [dataset, split] = task.split("/");
    const link = createElement("a", { href: `../${task}/index.html` }, `${dataset}/`, createElement("wbr"), split);
    return createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, link),
      createElement("td", { className: outcome.replace(" ", "-") }, outcome),
      ...numbers.map((text) => createElement("td", {}, text)),
      createElement("td", { className: "muted" }, units[task]),
    );
  };

  const renderComparison = () => {
    const { summary, rows } = others[select.value];
    section.querySelector(".verdicts p").replaceChildren("Against ", createModelLink(select.value), `, ${model} ${summary}`);
    section.querySelector(".other").replaceChildren(createModelLink(select.value));
    section.querySelector("tbody").replaceChildren(...rows.map(createRow));
  };

  const restoreSelection = () => {
    const name = new URLSearchParams(location.hash.slice(1)).get("compare");
    if (Object.hasOwn(others, name)) select.value = name;
    renderComparison();
  };

  select.addEventListener("change", () => {
    history.replaceState(history.state, "", `#${new URLSearchParams({ compare: select.value })}`);
    renderComparison();
  });
  addEventListener("hashchange", restoreSelection);
  restoreSelection();
}
