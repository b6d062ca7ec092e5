// Adds a button to each element with data-copy, which is the button's label. It copies the code in that element.
for (const container of document.querySelectorAll("[data-copy]")) {
  const label = container.dataset.copy;
  const code = container.querySelector("code");
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: label });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // The clipboard is unavailable on plain HTTP, or without permission.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
  container.append(button);
}
