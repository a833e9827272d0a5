// Finds the element for a gesture that WebDriver makes, as Playwright would: the first visible match.
({ all }) => {
  const isVisible = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility === "visible";
  };

  /** Where to aim, or else what stands in the way; null if nothing matches. */
  function aim(selector, at) {
    const element = all(selector).find(isVisible);
    if (!element) return all(selector).length ? { obstacle: "is not visible" } : null;
    const point = () => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return at ? [x + element.clientLeft + at[0], y + element.clientTop + at[1]] : [x + width / 2, y + height / 2];
    };
    if (point().some((value, axis) => value < 0 || value >= [innerWidth, innerHeight][axis])) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const top = element.getRootNode().elementFromPoint(...point());
    const covering = top && !element.contains(top) && `is covered by ${top.cloneNode().outerHTML.replace(/<\/[^>]+>$/, "").slice(0, 120)}`;
    return { point: point().map(Math.round), obstacle: element.matches(":disabled") ? "is disabled" : covering || "" };
  }
  return { all, aim, first: (selector) => all(selector).find(isVisible) };
}
