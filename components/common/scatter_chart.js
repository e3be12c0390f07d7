// Reports the width that a chart has, as one of a few steps, so that Python can place its names.
export default function ({ data, parentElement, setStateValue }) {
  const ruler = parentElement.querySelector("div");
  let reported = data.width;
  const observer = new ResizeObserver(() => {
    const width = data.steps.findLast((step) => step <= ruler.clientWidth) ?? data.steps[0];
    if (ruler.clientWidth && width !== reported) setStateValue("width", (reported = width));
  });
  observer.observe(ruler);
  return () => observer.disconnect();
}
