"use strict";

const VIEWS = {
  Left: { x: -1.5, y: 0, z: 0.05 },
  Right: { x: 1.5, y: 0, z: 0.05 },
  Front: { x: 0, y: 1.6, z: 0.05 },
  Top: { x: 0, y: -0.01, z: 1.75 },
};

// Plotly reads a few HTML tags in any text.
function asText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

async function drawScene(figure) {
  if (!document.createElement("canvas").getContext("webgl")) {
    figure.textContent = "The 3D view needs WebGL, which this browser has turned off.";
    return;
  }
  const stage = figure.querySelector(".stage");
  const { surface, groups } = JSON.parse(figure.querySelector("script").textContent);
  const brain = {
    ...surface,
    type: "mesh3d",
    color: "#aab4c0",
    opacity: 0.11,
    hoverinfo: "skip",
    lighting: { ambient: 0.8, diffuse: 0.5, specular: 0.1 },
  };
  const regions = groups.map(({ name, colour, sizes, labels, ...place }) => ({
    ...place,
    type: "scatter3d",
    mode: "markers",
    name: asText(name),
    text: labels.map((lines) => lines.map(asText).join("<br>")),
    hoverinfo: "text",
    marker: { color: colour, size: sizes, opacity: 1, line: { width: 0 } },
  }));
  const hidden = { visible: false, showspikes: false };
  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    font: { family: getComputedStyle(document.body).fontFamily },
    showlegend: groups.length > 1,
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0, itemsizing: "constant" },
    scene: {
      xaxis: hidden,
      yaxis: hidden,
      zaxis: hidden,
      aspectmode: "data",
    },
  };
  const options = { displayModeBar: false, responsive: true, scrollZoom: false };
  await Plotly.newPlot(stage, [brain, ...regions], layout, options);
  // Plotly has no option to let the pointer through a surface, to the regions inside it.
  const mesh = stage._fullLayout.scene._scene?.glplot?.objects.find((part) => part.triangleVAO);
  if (mesh) mesh.drawPick = () => {};
  await Plotly.relayout(stage, { "scene.camera": { eye: { x: -1.25, y: 0.55, z: 0.55 } } });
  for (const [name, eye] of Object.entries(VIEWS)) {
    const button = Object.assign(document.createElement("button"), { textContent: name });
    button.addEventListener("click", () => Plotly.relayout(stage, { "scene.camera": { eye } }));
    figure.querySelector(".views").append(button);
  }
}

// Starting WebGL can take seconds, so the rest of the page comes first.
for (const figure of document.querySelectorAll(".scene")) {
  new Promise((start) => {
    new IntersectionObserver(([view]) => view.isIntersecting && start()).observe(figure);
    addEventListener("load", () => setTimeout(start, 2000));
  }).then(() => drawScene(figure));
}
