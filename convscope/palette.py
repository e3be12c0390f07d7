"""Colours, after Okabe and Ito's set, which colour-blind readers can tell apart."""

ACCENT = "#5866DC"
GREY = "#8C8C8C"
SERIES = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    GREY,
    "#B8A800",
    "#7B5EA7",
    "#44AA99",
)
FAMILIES = {
    "Basic": "#0072B2",
    "Pooling and dropout": "#56B4E9",
    "Multi-branch": "#E69F00",
    "Residual and dense": "#009E73",
    "Attention": "#CC79A7",
    "Light": "#D55E00",
    "Joins and heads": GREY,
    "Your own": "#7B5EA7",
}
