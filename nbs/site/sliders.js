// Plotly's sliders ignore the keyboard and screen readers, so the browser's own stand in for them.
function addSliders(plot, sliders) {
  const panel = Object.assign(document.createElement("div"), { className: "sliders" });
  for (const { steps, active = 0, currentvalue } of sliders) {
    const label = document.createElement("label");
    label.innerHTML = `${currentvalue.prefix}<b aria-hidden="true"></b><input type="range" autocomplete="off" max="${steps.length - 1}">`;
    const input = label.querySelector("input"), value = label.querySelector("b");
    const show = () => (value.textContent = input.ariaValueText = steps[input.value].label);
    input.value = active;
    input.oninput = () => {
      show();
      Plotly[steps[input.value].method](plot, ...steps[input.value].args);
    };
    // After Back, the browser may put the thumb where it was, and tells nobody.
    addEventListener("pageshow", () => setTimeout(() => input.value != active && input.oninput()));
    show();
    panel.append(label);
  }
  plot.parentElement.after(panel);
}
