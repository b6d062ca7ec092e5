// Marks the tables that overflow their container: site.css then shows a hint and fades the cut edge.
for (const container of document.querySelectorAll(".scroll")) {
  const updateClasses = () => {
    const { classList } = container.parentElement;
    const overflowWidth = container.scrollWidth - container.clientWidth;
    const overflowHeight = container.scrollHeight - container.clientHeight;
    classList.toggle("overflow-x", overflowWidth > 1);
    classList.toggle("overflow-y", overflowHeight > 1);
    classList.toggle("clipped-right", overflowWidth - container.scrollLeft > 1);
  };
  container.addEventListener("scroll", updateClasses, { passive: true });
  const observer = new ResizeObserver(updateClasses);
  observer.observe(container);
  observer.observe(container.firstElementChild);
}
