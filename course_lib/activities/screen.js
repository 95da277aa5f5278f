// Shows the frames that Python draws, and reports dragged points and the screen's density.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function follow(model, trait, update) {
  model.on(`change:${trait}`, update);
  update();
}

// One handle at a time is in the tab order. Space passes the focus on to the next.
function addHandles(model, screen) {
  const handles = model.get("handles").map((_, i) =>
    add(screen, "div", {
      className: "course-handle",
      tabIndex: i ? -1 : 0,
      role: "application",
      ariaLabel: `Point ${i + 1}. Arrow keys move it, and Space picks the next point.`,
    }),
  );
  const move = (i, x, y) => {
    const [left, bottom, right, top] = model.get("limits");
    const inside = [Math.min(Math.max(x, left), right), Math.min(Math.max(y, bottom), top)];
    model.set("handles", model.get("handles").map((old, j) => (j === i ? inside : old)));
    model.save_changes();
  };
  handles.forEach((handle, i) => {
    handle.onfocus = () => handles.forEach((other) => (other.tabIndex = other === handle ? 0 : -1));
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const box = screen.getBoundingClientRect();
      move(i, (event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height);
    };
    handle.onkeydown = (event) => {
      const [x, y] = model.get("handles")[i];
      const arrow = ARROWS[event.key];
      if (arrow) move(i, x + 0.01 * arrow[0], y + 0.025 * arrow[1]);
      else if (event.key === " ") handles.at((i + (event.shiftKey ? -1 : 1)) % handles.length).focus();
      else return;
      event.preventDefault();
    };
  });
  follow(model, "handles", () =>
    model.get("handles").forEach(([x, y], i) =>
      Object.assign(handles[i].style, { left: `${100 * x}%`, bottom: `${100 * y}%` }),
    ),
  );
}

// A plain key belongs to the control: Lab would take Down to leave the cell, and X to cut it.
// Lab still gets Shift+Enter, Ctrl+S and the like. Each slider gets its label for screen readers.
function prepareControls(activity) {
  activity.onkeydown = (event) => {
    const runsCell = event.shiftKey && event.key === "Enter";
    if (!(runsCell || event.ctrlKey || event.metaKey || event.altKey)) event.stopPropagation();
  };
  for (const slider of activity.querySelectorAll(".widget-slider")) {
    slider.querySelector(".noUi-handle").ariaLabel = slider.querySelector("label").textContent;
  }
}

function render({ model, el }) {
  const [width, height] = model.get("size");
  const screen = add(el, "div", { className: "course-screen" });
  const picture = add(screen, "img", { width, height, alt: model.get("alt"), draggable: false });
  const readout = add(el, "p", { className: "course-readout", ariaLive: "polite" });
  add(el, "style", { textContent: `.course-still-${model.get("name")} { display: none }` });

  // The old picture stays on show until the new one has loaded, so nothing flickers.
  let received = 0;
  let shown = 0;
  follow(model, "frame", () => {
    const [frame, number, next] = [model.get("frame"), ++received, new Image()];
    next.src = URL.createObjectURL(new Blob([frame.picture], { type: `image/${frame.kind}` }));
    next.onload = () => {
      URL.revokeObjectURL(number > shown ? picture.src : next.src);
      if (number < shown) return;
      [shown, picture.src, readout.textContent] = [number, next.src, frame.readout];
    };
  });
  addHandles(model, screen);

  // This fires once the picture is on the page, and again when the window or its zoom changes.
  const observer = new ResizeObserver(() => adapt());
  const adapt = () => {
    const activity = el.closest(".course-activity");
    if (activity) prepareControls(activity);
    model.set("density", Math.min(Math.max(window.devicePixelRatio, 1), 3));
    model.save_changes();
  };
  observer.observe(picture);
  window.addEventListener("resize", adapt);
  return () => {
    observer.disconnect();
    window.removeEventListener("resize", adapt);
  };
}

export default { render };
