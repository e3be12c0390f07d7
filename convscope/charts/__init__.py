"""The Plotly figures that the app and notebooks share."""
