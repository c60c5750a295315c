"""Writes models.json: the state that ipywidgets gives the controls of the tests."""

import json
from pathlib import Path

import ipywidgets as w  # type: ignore[import-untyped]

shown = [
    w.FloatSlider(description="a", min=0, max=1, step=0.01, value=0.5),
    w.FloatLogSlider(description="b", min=-2, max=2, step=0.01, value=1),
    w.IntSlider(description="c", min=1, max=9, value=1),
    w.Dropdown(description="d", options=["x", "y"]),
    w.Checkbox(description="e"),
    w.Button(description="f"),
]
parts = [w.VBox(), w.HTML(), w.Output(), w.Layout()] + [c.style for c in shown]
lines = {}
for widget in shown + parts:
    state = widget.get_state()
    for name in {"layout", "style"} & state.keys():
        state[name] = getattr(widget, name)._model_name
    lines[state["_model_name"]] = f'"{state["_model_name"]}": {json.dumps(state)}'
text = "{\n" + ",\n".join(lines.values()) + "\n}\n"
Path(__file__).with_name("models.json").write_text(text)
