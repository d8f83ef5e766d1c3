// Makes a page's charts live, and says so when a newer decision has replaced the one shown.
// The page is whole without it: each chart is there as an SVG.
(() => {
  const page = document.querySelector(".engine");
  const runtimeUrl = new URL("vega.js", document.currentScript.src);
  const NARROWEST_PLOT = 130;
  const SMALLEST_SCALE = 0.68; // below it text is too small to read, so the chart scrolls instead
  let runtime;

  const loadRuntime = () =>
    (runtime ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: runtimeUrl, onload, onerror })),
    ));

  function fitted(spec, phoneSpec, room, width) {
    if (width <= room) return spec;
    if (spec.usermeta.shrinks) return { ...spec, width: Math.max(NARROWEST_PLOT, spec.width - (width - room)) };
    if (width * SMALLEST_SCALE <= room) return spec;
    return phoneSpec ?? (spec.concat ? { ...spec, columns: 1 } : spec);
  }

  async function draw(holder, ...specs) {
    await loadRuntime();
    const picture = holder.querySelector("img");
    const live = document.createElement("div");
    const options = { actions: false, renderer: "svg", tooltip: { theme: "engine" } };
    await vegaEmbed(live, fitted(...specs, holder.clientWidth, +picture.getAttribute("width")), options);
    const svg = live.querySelector("svg");
    svg.style.minWidth = `${svg.getAttribute("width") * SMALLEST_SCALE}px`;
    live.setAttribute("role", "img");
    live.setAttribute("aria-label", picture.alt);
    picture.replaceWith(live);
  }

  // One at a time, so that the page answers to scrolling while they are drawn.
  let queue = Promise.resolve();
  window.engineChart = (name, ...specs) => {
    const holder = page.querySelector(`[data-chart="${name}"]`);
    if (holder) queue = queue.then(() => new Promise((next) => setTimeout(next))).then(() => draw(holder, ...specs)).catch(console.error);
  };

  window.engineLatest = ({ id, verdict }) => {
    if (id === page.dataset.decision) return;
    const note = Object.assign(document.createElement("p"), { className: "callout superseded" });
    const link = Object.assign(document.createElement("a"), { href: `../${id}/index.html` });
    link.textContent = `The latest is: ${verdict}`;
    note.append("This is an earlier decision of this policy. ", link);
    page.querySelector(".verdict").before(note);
  };

  addEventListener("beforeprint", () => page.querySelectorAll("details.fold").forEach((fold) => (fold.open = true)));
})();
